"""Warnings about inputs that make a result less reliable. This module imports no torch."""

import cv2
import numpy as np

from engine.arrays import ImageArray
from engine.faces.alignment import (
    EYE_DISTANCE_PX,
    EYE_MIDPOINT,
    create_valid_mask,
    transform_points,
)
from engine.faces.face import Face
from engine.faces.subject import Subject

_MIN_EYE_DISTANCE_PX = 45
_MIN_SHARPNESS = 0.075
_MAX_YAW_DEGREES = 25
_MIN_VALID_FRACTION = 0.93
_MIN_RELIABLE_SOURCE_AGE = 3
_MAX_RELIABLE_AGE_GAP = 25
_NOSE_DEPTH = 0.55  # In eye distances. Converts the nose's horizontal offset to a yaw angle.
# Rows and columns of the aligned frame.
_SHARPNESS_REGION = np.s_[90:200, 80:176]
_FACE_REGION = np.s_[60:220, 70:186]


def get_photo_warnings(subject: Subject) -> list[str]:
    face = subject.face
    warnings = []
    if face.eye_distance_px < _MIN_EYE_DISTANCE_PX:
        warnings.append(
            f"The face is small: {face.eye_distance_px:.0f} pixels between the eyes. The result "
            "will be soft. Scan the print again at 600 dpi or more, or use a closer photo."
        )
    elif _estimate_sharpness(subject.frame.pixels) < _MIN_SHARPNESS:
        warnings.append("The face is blurred, so fine lines will not show. Use a sharper photo.")
    if (yaw_degrees := abs(estimate_yaw_degrees(face))) > _MAX_YAW_DEGREES:
        warnings.append(
            f"The head is turned by about {5 * round(yaw_degrees / 5)} degrees. "
            "A photo from the front gives a truer result."
        )
    if create_valid_mask(subject.frame.corners)[_FACE_REGION].mean() < _MIN_VALID_FRACTION:
        warnings.append("The photo's edge cuts the face. Use a photo of the whole head.")
    return warnings


def get_age_warnings(from_age: float, to_age: float) -> list[str]:
    warnings = []
    if from_age < _MIN_RELIABLE_SOURCE_AGE < to_age:
        warnings.append(
            "A very young child's face says little about the adult. Use the latest photo that "
            "there is, and compare with photos of relatives."
        )
    if (age_gap := abs(to_age - from_age)) > _MAX_RELIABLE_AGE_GAP:
        warnings.append(
            f"The gap is {age_gap:.0f} years, over which weight, health and hair "
            "matter as much as age. Consider showing more than one look."
        )
    return warnings


def estimate_yaw_degrees(face: Face) -> float:
    """Return the yaw, positive towards the image's right, from the nose's offset in the frame."""
    nose_x = transform_points(face.to_frame, face.landmarks)[2, 0]
    nose_offset = (nose_x - EYE_MIDPOINT[0]) / EYE_DISTANCE_PX
    yaw_radians = np.arctan(nose_offset / _NOSE_DEPTH)
    return float(np.degrees(yaw_radians))


def _estimate_sharpness(frame: ImageArray) -> float:
    """Return the ratio of high-pass amplitudes at Gaussian sigmas of 0.8 px and 6 px."""
    gray = cv2.cvtColor(frame[_SHARPNESS_REGION], cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine_std, coarse_std = (
        np.std(gray - cv2.GaussianBlur(gray, (0, 0), sigma)) for sigma in (0.8, 6)
    )
    return float(fine_std / (coarse_std + 1e-3))
