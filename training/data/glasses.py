"""A heuristic eyeglasses detector. Glasses correlate with age, so training controls for them."""

import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import EYE_MIDPOINT
from engine.faces.landmarks import NOSE_BRIDGE

_NOSE_BRIDGE_ROWS = slice(98, 130)
_MIN_EDGE_CONTRAST = 0.28  # In log intensity. Deep wrinkles can give false positives.


def detect_glasses(frame: ImageArray, dense_landmarks: FloatArray) -> bool:
    """Return whether two horizontal edges of opposite sign cross the bridge of the nose."""
    bridge_x = np.nan_to_num(dense_landmarks[NOSE_BRIDGE, 0], nan=EYE_MIDPOINT[0])
    column = int(bridge_x.clip(100, 155))
    log_intensity = np.log(frame[_NOSE_BRIDGE_ROWS, column - 5 : column + 7].mean(axis=2) + 12)
    vertical_gradient = np.median(np.diff(log_intensity, axis=0), axis=1)
    edge_response = np.convolve(vertical_gradient, [1, 1], "valid")
    weaker_edge, stronger_edge = sorted((edge_response.max(), -edge_response.min()))
    return bool(weaker_edge + stronger_edge / 2 > _MIN_EDGE_CONTRAST)
