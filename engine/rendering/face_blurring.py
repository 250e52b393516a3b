"""Anonymization of the other faces in a photo, so that a poster shows only the subject."""

from collections.abc import Iterable

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import (
    EYE_DISTANCE_PX,
    compose_affine,
    compute_covered_box,
    create_translation_matrix,
    get_affine_scale,
    invert_affine,
)
from engine.faces.face import Face

# The blurred ellipse, in the frame pixels of the blurred face.
_ELLIPSE_CENTER = (127.5, 137.0)
_ELLIPSE_RADII_PX = (100, 122)
_FEATHER_FRACTION = 0.15  # Of the radii.
_SIGMA_PX = EYE_DISTANCE_PX / 2
_THUMBNAIL_SIGMA_PX = 4  # The blur is computed at the resolution that gives this sigma.


def _create_ellipse_alpha() -> FloatArray:
    """Return the feathered ellipse in its bounding box, with one sample per frame pixel."""
    x, y = (np.linspace(-1, 1, 2 * radius + 1, dtype=np.float32) for radius in _ELLIPSE_RADII_PX)
    return np.asarray((1 - np.hypot(x, y[:, None])) / _FEATHER_FRACTION).clip(0, 1)


_ELLIPSE_ALPHA = _create_ellipse_alpha()


def compute_blur_alpha(face: Face, to_image: FloatArray, size: tuple[int, int]) -> FloatArray:
    """Return the opacity of the blur of `face` in an image of `size`, shape (height, width)."""
    alpha = cv2.warpAffine(_ELLIPSE_ALPHA, _get_ellipse_matrix(face, to_image), size)
    return np.asarray(alpha, np.float32)


def blur_faces(
    image: ImageArray, to_image: FloatArray, faces: Iterable[Face], subject_alpha: FloatArray
) -> ImageArray:
    """Return a copy of `image` with `faces` blurred, except where `subject_alpha` (H, W) is 1.

    `to_image` maps photo pixels to `image`.
    """
    result = image.copy()
    for face in faces:
        ellipse_to_image = _get_ellipse_matrix(face, to_image)
        ellipse_height, ellipse_width = _ELLIPSE_ALPHA.shape
        rows, columns = compute_covered_box(
            ellipse_to_image, (ellipse_width, ellipse_height), image
        )
        crop = result[rows, columns]
        to_crop = compose_affine(create_translation_matrix(-columns.start, -rows.start), to_image)
        weights = 1 - subject_alpha[rows, columns]
        alpha = compute_blur_alpha(face, to_crop, (crop.shape[1], crop.shape[0])) * weights
        blurred = blur_weighted_image(crop, weights, _SIGMA_PX * get_affine_scale(ellipse_to_image))
        crop[:] = cv2.blendLinear(blurred, crop, alpha, 1 - alpha)
    return result


def _get_ellipse_matrix(face: Face, to_image: FloatArray) -> FloatArray:
    """Return the matrix from `_ELLIPSE_ALPHA` to the image that `to_image` maps the photo to."""
    to_frame = create_translation_matrix(*np.subtract(_ELLIPSE_CENTER, _ELLIPSE_RADII_PX))
    return compose_affine(to_image, compose_affine(invert_affine(face.to_frame), to_frame))


def blur_weighted_image(image: ImageArray, weights: FloatArray, sigma_px: float) -> ImageArray:
    """Return a normalized convolution, so that pixels with a weight of 0 do not tint the others."""
    height, width = weights.shape
    scale = min(1.0, _THUMBNAIL_SIGMA_PX / sigma_px)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    colors, coarse_weights = (
        np.atleast_3d(cv2.resize(maps, size, interpolation=cv2.INTER_AREA))
        for maps in (image, weights + 1e-3)
    )
    sums = cv2.GaussianBlur(
        np.dstack([colors * coarse_weights, coarse_weights]), (0, 0), sigma_px * scale
    )
    thumbnail = cv2.convertScaleAbs(sums[..., :3] / sums[..., 3:])
    return cv2.resize(thumbnail, (width, height), interpolation=cv2.INTER_CUBIC)
