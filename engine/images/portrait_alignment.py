"""Crops that show several portraits with their eyes on one line and at one scale.

Head coordinates have their origin between the eyes, which are level and EYE_DISTANCE_PX apart.
A box is an array of the left, top, right and bottom edges in them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import (
    EYE_DISTANCE_PX,
    EYE_TO_MOUTH_PX,
    compose_affine,
    create_resize_matrix,
    create_translation_matrix,
    create_valid_mask,
    get_corners,
    transform_points,
    warp_image,
)
from engine.rendering.outpainting import outpaint_image

_HEAD_HALF_WIDTH = 86
_HEAD_TOP = -126
_CHIN_TO_MOUTH_RATIO = 1.8  # Of their distances from the eyes, with the mouth open.
_CHIN_MARGIN = 14
_MAX_BOX = np.array([-190, -146, 190, 200])
_MAX_EYE_TO_MOUTH = 1.3 * EYE_TO_MOUTH_PX  # Beyond this, yaw has foreshortened the eye distance.
_MIN_ASPECT_RATIO = 0.85  # Height over width.
_MAX_ASPECT_RATIO = 1.65
_EDGE_TOLERANCE = 14
"""The width of hair that a crop may lose, and of an image's border that it may outpaint."""
_MAX_REPLICATED_WIDTH = 1  # A wider replicated border shows as streaks.
_PADDING_LEVEL = 232
_OUTWARD = np.array([-1, -1, 1, 1])
"""A box times this increases in every element as the box grows."""


@dataclass(frozen=True, eq=False)
class FaceImage:
    pixels: ImageArray
    landmarks: FloatArray
    """In pixels, shape (5, 2)."""

    @cached_property
    def to_head(self) -> FloatArray:
        """The similarity transform from pixels to head coordinates. It has no reflection."""
        eye_midpoint = self.landmarks[:2].mean(axis=0)
        eye_axis = self.landmarks[1] - self.landmarks[0]
        eye_distance = np.hypot(*eye_axis)
        mouth_distance = np.hypot(*(self.landmarks[3:].mean(axis=0) - eye_midpoint))
        scale = min(EYE_DISTANCE_PX / eye_distance, _MAX_EYE_TO_MOUTH / mouth_distance)
        cos, sin = eye_axis / eye_distance * scale
        linear = np.array([[cos, sin], [-sin, cos]])
        return np.column_stack([linear, -linear @ eye_midpoint])

    @cached_property
    def image_box(self) -> FloatArray:
        """A box inside the image."""
        corners = transform_points(self.to_head, get_corners(*self.pixels.shape[1::-1]))
        return np.sort(corners, axis=0)[1:3].ravel()

    @cached_property
    def head_box(self) -> FloatArray:
        """The head from the hair to below the chin. It may extend beyond the image."""
        points = transform_points(self.to_head, self.landmarks)
        center_x = -0.8 * points[2, 0]  # The skull of a turned head is behind the nose.
        mouth_y = max(float(points[3:, 1].mean()), 0.9 * EYE_TO_MOUTH_PX)
        bottom = _CHIN_TO_MOUTH_RATIO * mouth_y + _CHIN_MARGIN
        return np.array(
            [center_x - _HEAD_HALF_WIDTH, _HEAD_TOP, center_x + _HEAD_HALF_WIDTH, bottom]
        )


@dataclass(frozen=True, eq=False)
class CropRange:
    """The smallest and the largest box that suit every portrait of a set."""

    min_box: FloatArray
    max_box: FloatArray

    def fit_size(self, max_width: float, max_height: float) -> tuple[float, float, float]:
        """Return the width, height and scale of the largest crop with the largest heads."""
        scale = float(min((max_width, max_height) / _get_size(self.min_box)))
        width, height = np.minimum((max_width, max_height), scale * _get_size(self.max_box))
        min_width, min_height = scale * _get_size(self.min_box)
        height = min(height, max(min_height, _MAX_ASPECT_RATIO * width))
        width = min(width, max(min_width, height / _MIN_ASPECT_RATIO))
        return float(width), float(height), scale

    def select_box(self, width: float, height: float) -> FloatArray:
        """Return the box for a size from `fit_size`. Excess height goes mostly to the shoulders."""
        *_, scale = self.fit_size(width, height)
        size = np.array([width, height]) / scale
        start = self.min_box[:2] - (size - _get_size(self.min_box)) * (0.5, 0.3)
        min_start = np.maximum(self.max_box[:2], self.min_box[2:] - size)
        start = start.clip(min_start, np.minimum(self.min_box[:2], self.max_box[2:] - size))
        return np.r_[start, start + size]


def compute_crop_range(images: Sequence[FaceImage]) -> CropRange:
    """Return the crops that cut no chin, and that every image covers as far as possible."""
    image_extents = np.array([image.image_box for image in images]) * _OUTWARD
    head_extents = np.array([image.head_box for image in images]) * _OUTWARD
    common_extent = image_extents.min(axis=0)
    tolerances = np.array([_EDGE_TOLERANCE] * 3 + [0])
    required_extents = np.minimum(
        head_extents, np.maximum(common_extent, image_extents - tolerances)
    )
    # The lower bound keeps the box nonempty even if the eyes lie outside an image.
    min_extent = required_extents.max(axis=0).clip(min=EYE_DISTANCE_PX / 2)
    max_extent = np.maximum(min_extent, np.minimum(common_extent, _MAX_BOX * _OUTWARD))
    return CropRange(min_extent * _OUTWARD, max_extent * _OUTWARD)


def render_crop(
    image: FaceImage,
    box: FloatArray,
    size: tuple[int, int],
    *,
    padding_level: int = _PADDING_LEVEL,
    tolerance: float = _EDGE_TOLERANCE,
) -> ImageArray:
    """Return `box` of `image` at `size`, padded where the image ends over `tolerance` inside it."""
    scale = size / _get_size(box)
    head_to_output = compose_affine(
        create_resize_matrix(*scale), create_translation_matrix(*(-0.5 - box[:2]))
    )
    to_output = compose_affine(head_to_output, image.to_head)
    pixels = warp_image(image.pixels, to_output, size)
    gaps = (box - image.image_box) * _OUTWARD
    is_padded = gaps > tolerance
    if (gaps[~is_padded] > _MAX_REPLICATED_WIDTH).any():
        corners = transform_points(to_output, get_corners(*image.pixels.shape[1::-1]))
        pixels = outpaint_image(pixels, create_valid_mask(corners, size) > 0, 1 / scale[0])
    visible_box = np.where(is_padded, image.image_box, box).reshape(2, 2)
    (left, top), (right, bottom) = ((visible_box - box[:2]) * scale).round().clip(min=0).astype(int)
    output = np.full_like(pixels, padding_level)
    output[top:bottom, left:right] = pixels[top:bottom, left:right]
    return output


def _get_size(box: FloatArray) -> FloatArray:
    return box[2:] - box[:2]
