"""Binary masks of the strokes on a source photo. This module imports no torch."""

from collections.abc import Sequence

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import get_affine_scale, transform_points
from engine.retouching.strokes import Stroke

_FRACTIONAL_BITS = 4


def draw_stroke_mask(
    strokes: Sequence[Stroke], to_mask: FloatArray, size: tuple[int, int]
) -> ImageArray:
    """Return a uint8 mask of `size` that is 1 under `strokes`, transformed by `to_mask`."""
    mask = np.zeros(size[::-1], np.uint8)
    for stroke in strokes:
        # The repeated first point makes a click a segment of length 0.
        points = transform_points(to_mask, np.array((stroke.points[0], *stroke.points)))
        fixed_points = np.round(points * 2**_FRACTIONAL_BITS).astype(np.int32)
        thickness = max(1, round(2 * stroke.radius * get_affine_scale(to_mask)))
        cv2.polylines(mask, [fixed_points], False, (1,), thickness, shift=_FRACTIONAL_BITS)
    return mask


def compute_stroke_box(stroke: Stroke, padding_px: float, photo: ImageArray) -> tuple[slice, slice]:
    """Return the rows and columns of `photo` within `padding_px` of the bounds of `stroke`."""
    points = np.array(stroke.points)
    margin_px = stroke.radius + padding_px
    corners = np.array([points.min(axis=0) - margin_px, points.max(axis=0) + margin_px + 2])
    (left, top), (right, bottom) = corners.clip(0, photo.shape[1::-1]).astype(int).tolist()
    return slice(top, bottom), slice(left, right)
