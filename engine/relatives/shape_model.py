"""A linear model of face shape that separates a person's own features from the other causes.

A shape is regressed on age, sex, pose and expression. The difference between the residuals of two
faces is their difference at one age and sex, seen from the front with one expression.
This module imports no torch.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from safetensors.numpy import load_file

from engine.ages import SEXES, Sex, encode_age
from engine.arrays import FloatArray
from engine.faces import landmarks
from engine.faces.pose_covariates import compute_pose_covariates
from engine.paths import SHAPE_MODEL_PATH
from engine.relatives.parameters import Feature

FEATURE_SLICES: dict[Feature, slice] = {
    "eyes": slice(landmarks.LEFT_EYE.start, landmarks.RIGHT_EYE.stop),
    "brows": landmarks.BROWS,
    "nose": landmarks.NOSE_BASE,
    "mouth": landmarks.LIPS,
    "jaw": slice(landmarks.RIGHT_CHEEK, landmarks.LEFT_CHEEK + 1),
}
_SHAPE_RADIUS_PX = 46.0  # The typical RMS radius of the landmarks in the frame.
_MAX_SCORE = 2.0  # In standard deviations. Larger scores are mostly grimaces or landmark errors.


@dataclass(frozen=True, eq=False)
class MeasuredFace:
    dense_landmarks: FloatArray
    """In frame pixels, shape (75, 2)."""
    age: float
    sex: Sex


def locate_eye_centers(dense_landmarks: FloatArray) -> FloatArray:
    """Return the centers of the eye contours, (2, 2). Unlike the irises, they ignore the gaze."""
    contours = landmarks.LEFT_EYE, landmarks.RIGHT_EYE
    return np.stack([dense_landmarks[contour].mean(axis=0) for contour in contours])


def create_regression_sample(face: MeasuredFace) -> tuple[FloatArray, FloatArray]:
    """Return the predictors (P,), and the symmetric, scale-normalized shape (75, 2), of `face`."""
    left_eye, right_eye = locate_eye_centers(face.dense_landmarks)
    cos, sin = (right_eye - left_eye) / np.hypot(*(right_eye - left_eye))
    upright = (face.dense_landmarks - (left_eye + right_eye) / 2) @ [[cos, -sin], [sin, cos]]
    # Averaging with the mirror image cancels yaw to first order.
    shape = (upright + upright[landmarks.MIRRORED_INDICES] * (-1, 1)) / 2
    scale = _SHAPE_RADIUS_PX / np.sqrt(shape.var(axis=0).sum())
    _, squared_yaw, pitch, opening, smile = compute_pose_covariates(upright[None] * scale)[0]
    age_code = np.outer(np.eye(len(SEXES))[SEXES.index(face.sex)], encode_age(face.age))
    covariates = [squared_yaw, pitch, pitch**2, opening, np.sqrt(max(opening, 0) + 1), smile]
    return np.concatenate([age_code.ravel(), covariates]), shape * scale


def compute_displacements(
    person: MeasuredFace, relative: MeasuredFace, features: tuple[Feature, ...]
) -> FloatArray:
    """Return the offsets (75, 2), in frame pixels, that give `person` the relative's `features`."""
    tables = _load_tables()
    person_residual, relative_residual = map(_compute_residual, (person, relative))
    displacements = np.zeros_like(person_residual)
    for feature in features:
        indices = FEATURE_SLICES[feature]
        # The rows are principal components, each scaled by its standard deviation.
        components = tables[f"components.{feature}"]
        residuals = np.stack([person_residual[indices], relative_residual[indices]]).reshape(2, -1)
        scores = (residuals @ np.linalg.pinv(components)).clip(-_MAX_SCORE, _MAX_SCORE)
        displacements[indices] = ((scores[1] - scores[0]) @ components).reshape(-1, 2)
    _propagate_displacements(displacements)
    return displacements


def _compute_residual(face: MeasuredFace) -> FloatArray:
    predictors, shape = create_regression_sample(face)
    return np.asarray(shape - np.tensordot(predictors, _load_tables()["coefficients"], axes=1))


def _propagate_displacements(displacements: FloatArray) -> None:
    """Set, in place, the offsets of the landmarks that only follow a feature."""
    # An iris is translated with its eye, so that it keeps its size and its gaze.
    irises = landmarks.LEFT_IRIS, landmarks.RIGHT_IRIS
    for iris, offset in zip(irises, locate_eye_centers(displacements), strict=True):
        displacements[iris : iris + 3] = offset
    # The inner lips share one offset, so that the mouth neither opens nor closes.
    corner_offset = displacements[[landmarks.MOUTH_LEFT, landmarks.MOUTH_RIGHT]].mean(axis=0)
    displacements[[landmarks.UPPER_LIP_INNER, landmarks.LOWER_LIP_INNER]] = corner_offset


@cache
def _load_tables() -> dict[str, FloatArray]:
    return {name: table.astype(np.float64) for name, table in load_file(SHAPE_MODEL_PATH).items()}
