"""The scars on a forehead, which must outlast the removal of the hair beside them.

A dark mark cannot be told from a strand, so only pale and red ones are found. Constants were chosen
by eye.
"""

import cv2
import numpy as np

from engine.arrays import FloatArray
from engine.templates.maps import (
    average_map,
    blur_map,
    measure_signed_distance,
    ramp_values,
    select_connected,
    to_log,
    to_luma,
)
from engine.templates.portrait import Portrait

_BACKGROUND_FILTER_PX = 13  # More than twice the width of a scar.
_MIN_CONTRAST = 0.07  # In log RGB.
_MIN_CONTRAST_TO_NOISE = 4
_MAX_SHADOW = 0.3  # In log luma.
_MIN_AREA_PX = 8
_MIN_CLEARANCE_PX = 5


def extract_marks(face: Portrait, skin: FloatArray, hair_color: FloatArray) -> FloatArray:
    """Return the log RGB gain of the marks on the forehead of `face`, (H, W, 3).

    `skin` is the RGB that the forehead would have without marks, hair or shadows.
    """
    regions, image = face.regions, blur_map(face.image, 0.5)
    median = cv2.medianBlur(cv2.convertScaleAbs(image, alpha=255), _BACKGROUND_FILTER_PX)
    log_image, log_skin = to_log(image), to_log(skin)
    residual = log_image - to_log(np.asarray(median, np.float32) / 255)
    hair_contrast = to_log(hair_color) - to_log(face.measure_skin_color())
    # The gap between two strands also differs from its background, but not from the bare skin.
    scores = np.minimum(_score_marks(residual), _score_marks(log_image - log_skin))
    is_unlike_hair = _score_marks(hair_contrast / (np.abs(hair_contrast).max() + 0.1)) < 0.1
    noise = average_map(np.abs(to_luma(residual)), regions.cheeks * face.valid)[..., None]
    threshold = np.maximum(_MIN_CONTRAST, _MIN_CONTRAST_TO_NOISE * noise)
    alpha = ramp_values(scores / threshold, 0.6, 1.2) @ is_unlike_hair.astype(np.float32)
    alpha *= regions.upper * ramp_values(regions.outline_distance, 2, 6) * face.valid
    alpha *= ramp_values(np.maximum(regions.brow_distance + 2, regions.eye_zone_distance), 0, -4)
    # A mark has bare skin on both sides, also if it runs up into the hairline.
    is_bare = (to_luma(log_image - log_skin) + alpha > -_MAX_SHADOW) & (face.skin > 0.5)
    is_flanked = cv2.erode(is_bare.astype(np.uint8), np.ones((1, _BACKGROUND_FILTER_PX))) > 0
    alpha *= is_flanked
    # An invented mark is worse than a lost one, so part of each must be distinct and clear of hair.
    is_distinct = cv2.blur(alpha, (7, 7)) * 49 > _MIN_AREA_PX
    is_distinct &= measure_signed_distance(is_bare) > _MIN_CLEARANCE_PX
    alpha *= select_connected(alpha > 0.1, is_distinct)
    return np.asarray(residual * (1.5 * blur_map(alpha, 0.8)).clip(max=1)[..., None])


def _score_marks(difference: FloatArray) -> FloatArray:
    """Return how pale and how red each log RGB `difference` (..., 3) is, (..., 2)."""
    luma = to_luma(difference)
    # A shadow on skin is also red, in proportion to its depth.
    redness = difference[..., 0] - difference[..., 1] + 0.5 * luma.clip(max=0)
    return np.stack([luma, redness], axis=-1)
