"""The blur brush, which hides a bystander in the source photo. This module imports no torch."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from engine.arrays import ImageArray
from engine.faces.alignment import create_resize_matrix
from engine.rendering.face_blurring import blur_weighted_image
from engine.retouching.stroke_masks import draw_stroke_mask
from engine.retouching.strokes import Stroke

_MAX_MASK_SIDE_PX = 2000
# Of the square root of a region's area. On a whole face, the sigma is half of the eye distance.
_SIGMA_FRACTION = 0.2
_FEATHER_FRACTION = 0.025
_MIN_SIGMA_PX = 3


def blur_strokes(photo: ImageArray, strokes: Sequence[Stroke]) -> ImageArray:
    """Return `photo` blurred under `strokes`, with a feather outside them.

    The sigma follows the size of each connected region, and not of the brush, so a face that is
    painted with many narrow strokes is hidden as well.
    """
    if not strokes:
        return photo
    step_px = math.ceil(max(photo.shape) / _MAX_MASK_SIDE_PX)
    height, width = (math.ceil(side / step_px) for side in photo.shape[:2])
    mask = draw_stroke_mask(
        strokes, create_resize_matrix(1 / step_px, 1 / step_px), (width, height)
    )
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask)
    result = photo.copy()
    for label, (left, top, box_width, box_height, area) in enumerate(statistics[1:].tolist(), 1):
        feather = 1.5 + _FEATHER_FRACTION * math.sqrt(area)
        padding = math.ceil(2 * feather)
        rows = slice(max(top - padding, 0), top + box_height + padding)
        columns = slice(max(left - padding, 0), left + box_width + padding)
        is_outside = (labels[rows, columns] != label).astype(np.uint8)
        distance = cv2.distanceTransform(is_outside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        coarse_alpha = (1 + np.cos(np.pi * (distance / (2 * feather)).clip(max=1))) / 2
        crop = result[
            step_px * rows.start : step_px * rows.stop,
            step_px * columns.start : step_px * columns.stop,
        ]
        alpha = cv2.resize(coarse_alpha, crop.shape[1::-1]).astype(np.float32)
        sigma_px = max(_SIGMA_FRACTION * math.sqrt(area) * step_px, _MIN_SIGMA_PX)
        blurred = blur_weighted_image(crop, alpha, sigma_px)
        crop[:] = cv2.blendLinear(blurred, crop, alpha, 1 - alpha)
    return result
