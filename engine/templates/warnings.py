"""Checks of how well a template suits a face, from landmarks. This module imports no torch."""

from dataclasses import replace

import numpy as np

from engine.faces.alignment import invert_affine, transform_points
from engine.faces.face import Face
from engine.faces.quality import estimate_yaw_degrees
from engine.templates.parameters import Template

_MAX_POSE_DIFFERENCE_DEGREES = 18
_MIN_MIRRORING_GAIN_DEGREES = 8
# The nose's height also varies with age, so this understates the pitch.
_PITCH_DEGREES_PER_NOSE_HEIGHT = 80
_MIN_EYE_DISTANCE_PX = 45
_MIN_SIZE_RATIO = 0.5  # To the subject's eye distance.
_SUFFICIENT_EYE_DISTANCE_PX = 120
_MAX_SAME_FACE_DISTANCE_PX = 0.25
# The frame points that a template must contain: the crown, each side of the hair, and the neck.
_REQUIRED_POINTS = {
    "the top of the head": [(128, 12)],
    "the side of the head": [(36, 110), (220, 110)],
    "the neck": [(128, 250)],
}


def get_template_warnings(face: Face, template: Template | None) -> list[str]:
    if template is None:
        return []
    template_face = template.reference.face
    if np.abs(template_face.landmarks - face.landmarks).max() < _MAX_SAME_FACE_DISTANCE_PX:
        return ["The template is the face that is being aged. Choose a photo of an adult."]
    warnings = []
    difference = get_pose_difference_degrees(face, template)
    if difference > _MAX_POSE_DIFFERENCE_DEGREES:
        remedy = "Choose a template whose head is turned the same way."
        if is_closer_when_mirrored(face, template):
            verb = "Stop mirroring" if template.is_mirrored else "Mirror"
            remedy = f"{verb} the template to bring them closer."
        warnings.append(
            f"The poses of the face and the template differ by about {5 * round(difference / 5)} "
            f"degrees. {remedy}"
        )
    min_eye_distance_px = np.clip(
        _MIN_SIZE_RATIO * face.eye_distance_px, _MIN_EYE_DISTANCE_PX, _SUFFICIENT_EYE_DISTANCE_PX
    )
    if template_face.eye_distance_px < min_eye_distance_px:
        warnings.append(
            f"The template is small: {template_face.eye_distance_px:.0f} pixels between the eyes. "
            "Its hair and clothes will be soft. Use a larger photo."
        )
    if cropped_parts := _find_cropped_parts(template):
        warnings.append(
            f"The template's edge cuts {' and '.join(cropped_parts)}. "
            "Use a photo of the head and shoulders."
        )
    return warnings


def get_pose_difference_degrees(face: Face, template: Template) -> float:
    """Return the angle between the directions of `face` and of the template, as it is mirrored."""
    template_face = template.reference.face
    template_yaw = estimate_yaw_degrees(template_face) * (-1 if template.is_mirrored else 1)
    nose_height_difference = _measure_nose_height(face) - _measure_nose_height(template_face)
    pitch_difference = _PITCH_DEGREES_PER_NOSE_HEIGHT * nose_height_difference
    return float(np.hypot(estimate_yaw_degrees(face) - template_yaw, pitch_difference))


def is_closer_when_mirrored(face: Face, template: Template) -> bool:
    """Return whether the opposite of `template.is_mirrored` clearly suits the pose of `face`."""
    opposite = replace(template, is_mirrored=not template.is_mirrored)
    gain = get_pose_difference_degrees(face, template) - get_pose_difference_degrees(face, opposite)
    return gain > _MIN_MIRRORING_GAIN_DEGREES


def _measure_nose_height(face: Face) -> float:
    """Return the position of the nose's tip, from 0 at the eyes to 1 at the mouth."""
    y = transform_points(face.to_frame, face.landmarks)[:, 1]
    return float((y[2] - y[:2].mean()) / (y[3:].mean() - y[:2].mean()))


def _find_cropped_parts(template: Template) -> list[str]:
    to_photo = invert_affine(template.reference.face.to_frame)
    parts = []
    for name, frame_points in _REQUIRED_POINTS.items():
        points = transform_points(to_photo, np.array(frame_points, float))
        if (points < 0).any() or (points > template.reference.size).any():
            parts.append(name)
    return parts
