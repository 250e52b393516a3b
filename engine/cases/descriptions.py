"""The wording that the log and the method report share."""

import re

from engine.faces.face import Points
from engine.render_parameters import Style, create_seeded_style

ATTRIBUTE_LABELS = {
    "grey": "Grey hair",
    "hairline": "Hairline",
    "beard": "Beard",
    "glasses": "Glasses",
}
LANDMARKS_LABEL = "Five points (x, y)"
STYLE_NAMES = {
    create_seeded_style(seed): f"Style {seed}" if seed else "Average" for seed in range(8)
}
"""Seed 0 gives the mean style. The other numbers are those of `age --style`."""
_LANDMARK_LABELS = ("Left eye", "Right eye", "Nose", "Mouth, left", "Mouth, right")
_DTYPE_PATTERN = re.compile(r"\b(?:b?float|int)(8|16|32)\b")


def describe_landmarks(points: Points) -> str:
    landmarks = zip(_LANDMARK_LABELS, points, strict=False)
    return "; ".join(f"{label}: {x:.2f}, {y:.2f}" for label, (x, y) in landmarks)


def describe_style(style: Style) -> str:
    code = ", ".join(f"{value:zg}" for value in style)
    return STYLE_NAMES.get(style) or f"Code {code}"


def replace_dtype_names(text: str) -> str:
    """Return `text` with "32-bit numbers" for "float32". The device implies the 16-bit dtype."""
    return _DTYPE_PATTERN.sub(r"\1-bit numbers", text).replace("-bit numbers and ", "-bit and ")
