"""Identification of the pin that an externally edited image derives from. It imports no torch.

It compares fine texture, which survives color grading, resizing and local retouching.
"""

from collections.abc import Iterable
from itertools import product

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.cases.case import Pin
from engine.cases.pin_geometry import locate_pin_landmarks
from engine.cases.pins import decode_pin_images
from engine.faces.alignment import (
    FRAME_PX,
    compose_affine,
    create_resize_matrix,
    create_translation_matrix,
    warp_image,
)
from engine.faces.face import Face
from engine.io.hashing import FileContents

# In frame pixels.
_MARGIN_PX = 88  # The frame with this margin contains every portrait.
_BAND_PASS_SIGMAS_PX = (0.8, 2.5)
_PATCH_PX = 24
_PATCH_CORNERS = np.array([*product(range(80, 153, 12), range(92, 177, 12))]) + _MARGIN_PX
"""The left and top edges of patches that cover the face from the brows to the mouth."""
_SEARCH_RADIUS_PX = 6  # It allows for liquifying.

_PATCH_QUANTILE = 0.75  # This fraction of the face may be repainted.
_MIN_CORRELATION = 0.82  # On FFHQ, strangers reach 0.74, and heavy retouching stays above 0.84.
_NOISE_VARIANCE = 0.05  # In squared 8-bit levels.
_MIN_LOCAL_ERROR = 0.01
_MAX_LOCAL_ERROR = 0.05
_MIN_ERROR_RATIO = 3
_MIN_AREA_PX = 1200  # More than liquifying aligns by chance.
_MIN_AREA_RATIO = 4
_ASPECT_RATIO_TOLERANCE = 0.005


def find_origin_pin(
    edited_pin: Pin, base: Pin, pins: Iterable[Pin], files: FileContents
) -> Pin | None:
    """Return the pin that `edited_pin` derives from, or None if it is another face or mirrored.

    It is one of `pins` only if that explains the image clearly better than `base` does.
    """
    image = decode_pin_images(edited_pin, files)[1]
    height, width = image.shape[:2]
    to_frame = Face(locate_pin_landmarks(base, files).result).to_frame
    texture = _extract_texture(image, to_frame)
    origin: tuple[Pin, FloatArray] | None = None
    for pin in (base, *(pin for pin in pins if pin.result_digest != base.result_digest)):
        candidate = decode_pin_images(pin, files)[1]
        scale_x, scale_y = width / candidate.shape[1], height / candidate.shape[0]
        if abs(scale_x / scale_y - 1) > _ASPECT_RATIO_TOLERANCE:
            continue
        matrix = compose_affine(to_frame, create_resize_matrix(scale_x, scale_y))
        pin_texture = _extract_texture(candidate, matrix)
        if _correlate_faces(texture, pin_texture) >= _MIN_CORRELATION and (
            origin is None or _is_closer(texture, pin_texture, origin[1])
        ):
            origin = pin, pin_texture
    # A face is symmetric enough to match its mirror image, in which a scar is on the wrong side.
    if origin is None or _is_closer(origin[1], _extract_texture(image[:, ::-1], to_frame), texture):
        return None
    return base if origin[0].rendered_digest == base.rendered_digest else origin[0]


def _extract_texture(image: ImageArray, to_frame: FloatArray) -> FloatArray:
    """Return the band-passed luma of the frame with its margin."""
    matrix = compose_affine(create_translation_matrix(_MARGIN_PX, _MARGIN_PX), to_frame)
    side_px = FRAME_PX + 2 * _MARGIN_PX
    frame = warp_image(image, matrix, (side_px, side_px))
    luma = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine, coarse = (cv2.GaussianBlur(luma, (0, 0), sigma) for sigma in _BAND_PASS_SIGMAS_PX)
    return np.asarray(fine - coarse, np.float32)


def _correlate_faces(texture: FloatArray, reference: FloatArray) -> float:
    """Return a high quantile of the patches' normalized correlations, each at its best offset."""
    correlations = []
    for left, top in _PATCH_CORNERS.tolist():
        window = texture[
            top - _SEARCH_RADIUS_PX : top + _PATCH_PX + _SEARCH_RADIUS_PX,
            left - _SEARCH_RADIUS_PX : left + _PATCH_PX + _SEARCH_RADIUS_PX,
        ]
        patch = reference[top : top + _PATCH_PX, left : left + _PATCH_PX]
        correlations.append(cv2.matchTemplate(window, patch, cv2.TM_CCORR_NORMED).max())
    return float(np.quantile(correlations, _PATCH_QUANTILE))


def _is_closer(texture: FloatArray, candidate: FloatArray, incumbent: FloatArray) -> bool:
    """Return whether `texture` has much more area in common only with `candidate`."""
    errors = [_compute_local_error(texture, each) for each in (candidate, incumbent)]
    candidate_area, incumbent_area = (
        int(((error < _MAX_LOCAL_ERROR) & (other_error > _MIN_ERROR_RATIO * error)).sum())
        for error, other_error in (errors, errors[::-1])
    )
    return candidate_area > max(_MIN_AREA_PX, _MIN_AREA_RATIO * incumbent_area)


def _compute_local_error(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return 1 minus the normalized correlation around each pixel. It is 1 in a flat area."""
    covariance, first_variance, second_variance = (
        cv2.blur(products, (_PATCH_PX, _PATCH_PX))
        for products in (first * second, first**2, second**2)
    )
    norm = np.sqrt(np.abs(first_variance * second_variance)) + _NOISE_VARIANCE
    return np.asarray(1 - covariance / norm).clip(min=_MIN_LOCAL_ERROR)
