"""The downscaled and rotated copies of a photo that face detection searches."""

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import (
    PADDING_LEVEL,
    compose_affine,
    create_resize_matrix,
    create_translation_matrix,
    get_corners,
    transform_points,
)


def create_search_image(photo: ImageArray, max_side_px: int) -> ImageArray:
    scale = min(1.0, max_side_px / max(photo.shape[:2]))
    width, height = (max(1, round(length * scale)) for length in photo.shape[1::-1])
    if scale < 0.25:  # Area interpolation over all of a large photo is slower than MTCNN itself.
        photo = cv2.resize(photo, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    return stretch_contrast(cv2.resize(photo, (width, height), interpolation=cv2.INTER_AREA))


def stretch_contrast(image: ImageArray) -> ImageArray:
    """Return `image` min-max normalized to 0 to 255, with the gain capped at 255 / 40."""
    black_level = int(image.min())
    white_level = int(image.max())
    gain = 255 / max(white_level - black_level, 40)
    lookup_table = ((np.arange(256) - black_level) * gain).clip(0, 255).astype(np.uint8)
    return cv2.LUT(image, lookup_table)


def get_resize_matrix(source: ImageArray, resized: ImageArray) -> FloatArray:
    """Return the matrix from the pixels of `source` to those of its `resized` copy."""
    return create_resize_matrix(
        resized.shape[1] / source.shape[1], resized.shape[0] / source.shape[0]
    )


def rotate_image(
    image: ImageArray, degrees: float, padding_px: float
) -> tuple[ImageArray, FloatArray]:
    """Return all of `image` rotated counterclockwise and padded, and the matrix from `image`."""
    rotation: FloatArray = cv2.getRotationMatrix2D((0, 0), degrees, 1).astype(np.float64)
    corners = transform_points(rotation, get_corners(*image.shape[1::-1]))
    offset = np.round(padding_px - corners.min(axis=0))
    to_rotated = compose_affine(create_translation_matrix(*offset), rotation)
    size = np.ceil(np.ptp(corners, axis=0) + 2 * padding_px).astype(int).tolist()
    return cv2.warpAffine(image, to_rotated, size, borderValue=(PADDING_LEVEL,) * 3), to_rotated
