"""Random affine jitter, horizontal flip and degradation of a cached frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import (
    EYE_MIDPOINT,
    FRAME_PX,
    compose_affine,
    create_resize_matrix,
    create_valid_mask,
    transform_points,
)
from training.data.cache import AlignedFaces
from training.data.degradation import degrade_image

_HORIZONTAL_FLIP_MATRIX = np.array([[-1.0, 0, FRAME_PX - 1], [0, 1, 0]])


@dataclass(frozen=True)
class AugmentedFrame:
    pixels: ImageArray
    valid_mask: ImageArray
    matrix: FloatArray
    """The transform from the cached frame to the augmented frame before its resize."""
    is_mirrored: bool


def augment_frame(
    faces: AlignedFaces,
    index: int,
    rng: np.random.Generator,
    *,
    side_px: int,
    jitter_scale: float,
    degradation_probability: float,
) -> AugmentedFrame:
    """Return face `index`, augmented and resized to `side_px` pixels.

    `jitter_scale` multiplies the affine jitter's standard deviations: 4 px, 4% and 4 degrees.
    `degradation_probability` is the probability of each degradation.
    """
    offset_x, offset_y, zoom_percent, degrees = (
        rng.standard_normal(4).clip(-2, 2) * jitter_scale * 4
    )
    rotation = cv2.getRotationMatrix2D(EYE_MIDPOINT, degrees, 1 + zoom_percent / 100)
    matrix: FloatArray = rotation.astype(np.float64)
    matrix[:, 2] += offset_x, offset_y
    if is_mirrored := rng.random() < 0.5:
        matrix = compose_affine(matrix, _HORIZONTAL_FLIP_MATRIX)
    frame = faces.get_frame(index)
    image = np.asarray(frame.pixels)
    if jitter_scale:
        image = cv2.warpAffine(
            image, matrix, image.shape[:2], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
        )
    elif is_mirrored:
        image = cv2.flip(image, 1)
    size = (side_px, side_px)
    image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    to_output = compose_affine(create_resize_matrix(side_px / FRAME_PX, side_px / FRAME_PX), matrix)
    valid_mask = create_valid_mask(transform_points(to_output, frame.corners), size)
    return AugmentedFrame(
        degrade_image(image, rng, degradation_probability), valid_mask, matrix, is_mirrored
    )
