"""Measures of pose and expression from the dense landmarks. This module imports no torch."""

import numpy as np

from engine.arrays import FloatArray
from engine.faces import landmarks


def compute_pose_covariates(dense_landmarks: FloatArray) -> FloatArray:
    """Return yaw, yaw squared, pitch, mouth opening and smile, in frame pixels, shape (N, 5)."""
    x = dense_landmarks[..., 0]
    y = dense_landmarks[..., 1]
    cheeks = [landmarks.LEFT_CHEEK, landmarks.RIGHT_CHEEK]
    irises = [landmarks.LEFT_IRIS, landmarks.RIGHT_IRIS]
    mouth_corners = [landmarks.MOUTH_LEFT, landmarks.MOUTH_RIGHT]
    yaw = x[:, landmarks.NOSE_TIP] - x[:, cheeks].mean(axis=1)
    pitch = y[:, irises].mean(axis=1) - y[:, cheeks].mean(axis=1)
    mouth_opening = y[:, landmarks.LOWER_LIP_INNER] - y[:, landmarks.UPPER_LIP_INNER]
    smile = y[:, landmarks.UPPER_LIP_INNER] - y[:, mouth_corners].mean(axis=1)
    return np.column_stack([yaw, yaw**2, pitch, mouth_opening, smile])
