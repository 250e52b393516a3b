"""Indices of the 75 dense landmarks, a subset of MediaPipe's face mesh.

Left and right are in image coordinates, not from the subject's point of view.
"""

DENSE_LANDMARK_COUNT = 75
OUTLINE = slice(0, 18)
LIPS = slice(18, 30)
LEFT_EYE = slice(32, 40)
RIGHT_EYE = slice(40, 48)
BROWS = slice(48, 58)
NOSE_BASE = slice(60, 69)

RIGHT_CHEEK = 4
CHIN = 9
LEFT_CHEEK = 14
MOUTH_LEFT = 18
MOUTH_RIGHT = 24
UPPER_LIP_INNER = 30
LOWER_LIP_INNER = 31
NOSE_BRIDGE = 58
NOSE_TIP = 61
# Each iris center is followed by two landmarks on the iris boundary.
LEFT_IRIS = 69
RIGHT_IRIS = 72

_OUTLINE_PAIRS = {index: 18 - index for index in range(1, 9)}
_LIP_PAIRS = {18: 24, 19: 23, 20: 22, 25: 29, 26: 28}
_EYE_PAIRS = {32: 44, 33: 43, 34: 42, 35: 41, 36: 40, 37: 47, 38: 46, 39: 45}
_BROW_PAIRS = {48 + index: 57 - index for index in range(5)}
_NOSE_PAIRS = {63: 64, 65: 66, 67: 68}
_IRIS_PAIRS = {69: 72, 70: 74, 71: 73}
_MIRROR_PAIRS = _OUTLINE_PAIRS | _LIP_PAIRS | _EYE_PAIRS | _BROW_PAIRS | _NOSE_PAIRS | _IRIS_PAIRS
_MIRROR_MAP = _MIRROR_PAIRS | {second: first for first, second in _MIRROR_PAIRS.items()}
MIRRORED_INDICES = [_MIRROR_MAP.get(index, index) for index in range(DENSE_LANDMARK_COUNT)]
"""The permutation of the landmarks under a horizontal flip."""
