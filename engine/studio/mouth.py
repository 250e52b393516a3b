"""The measurements of a mouth in a photo: its contours, colors and sharpness."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import FloatArray
from engine.faces import landmarks
from engine.faces.subject import Subject
from engine.models.attributes.head import Head
from engine.studio.lip_contours import LipContours, locate_lip_contours
from engine.studio.patches import sample_frame
from engine.templates.maps import to_luma

# A toothless mouth has no sample of the teeth's color. These are its widths in frame pixels, and
# the minimum luma of teeth over that of lips at each. Without a smile, teeth lie in shadow.
_TOOTH_TO_LIP_CURVE = ((40, 52), (0.8, 1.2))


@dataclass(frozen=True, eq=False)
class MouthAnalysis:
    """Colors are RGB, in 8-bit levels."""

    subject: Subject
    contours: LipContours
    blur_px: float
    shadow_color: FloatArray
    lip_color: FloatArray
    tooth_color: FloatArray


def analyze_mouth(head: Head) -> MouthAnalysis:
    subject = head.subject
    dense_landmarks = head.dense_landmarks.double().cpu().numpy()
    contours = locate_lip_contours(subject, dense_landmarks)
    opening = _sample_between(subject, contours.upper, contours.lower)
    lower_lip = contours.lower[8:-8, None] + np.array([[0, 2.5], [0, 5.5]])
    lip_color = np.median(_sample_between(subject, lower_lip[:, 0], lower_lip[:, 1]), axis=0)
    eyes = [
        _sample_between(subject, np.tile(outline.mean(axis=0), (len(outline), 1)), outline)
        for outline in (dense_landmarks[landmarks.LEFT_EYE], dense_landmarks[landmarks.RIGHT_EYE])
    ]
    colors = np.concatenate([opening, *eyes])
    # The pupils give the photo's black level, and the mouth the hue and depth of its shadows.
    black, mouth_shadow = (
        _average_highest(each, -to_luma(each), 0.03) for each in (colors, opening)
    )
    shadow_color = 0.4 * black + 0.6 * mouth_shadow
    # Teeth differ from gums and the tongue mostly in green.
    tooth_color = _average_highest(opening, opening[:, 1] - 0.3 * opening[:, 0], 0.06)
    min_luma = np.interp(contours.width_px, *_TOOTH_TO_LIP_CURVE) * to_luma(lip_color)
    tooth_color = tooth_color + max(0, float(min_luma - to_luma(tooth_color)))
    return MouthAnalysis(subject, contours, head.blur_px, shadow_color, lip_color, tooth_color)


def _sample_between(subject: Subject, starts: FloatArray, ends: FloatArray) -> FloatArray:
    """Return the colors along the segments from `starts` to `ends` (N, 2), shape (M, 3)."""
    points = np.linspace(starts, ends, 14)[1:-1]
    return sample_frame(subject, points[..., 0], points[..., 1]).reshape(-1, 3)


def _average_highest(colors: FloatArray, scores: FloatArray, fraction: float) -> FloatArray:
    return np.asarray(colors[scores >= np.quantile(scores, 1 - fraction)].mean(axis=0))
