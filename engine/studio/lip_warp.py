"""The warp that brings the lips together. Lengths are in frame pixels, and were chosen by eye."""

import cv2
import numpy as np

from engine.arrays import FloatArray
from engine.studio.lip_contours import POSITIONS, LipContours
from engine.templates.maps import blend_maps, ramp_values

UPPER_REACH_PX = 20
LOWER_REACH_PX = 52
"""The distances from the lips at which the warp ends: at the nose, and below the chin."""
SIDE_REACH_PX = 22
_UPPER_LIP_SHARE = 0.38  # Of the closure. The lower lip and the chin move by the remainder.
_MAX_UPPER_SHIFT_PX = 5
_SPREAD_DISTANCE_PX = 14  # Beyond it, the skin moves as a whole instead of following the contour.
_LIP_THICKENING = 0.15
_THICKENING_REACH_PX = 18
_SEAM_SIGMA_PX = 0.45
_SHADOW_SIGMA_PX = 1.6


def narrow_opening(contours: LipContours, max_gaps_px: FloatArray | float) -> LipContours:
    """Return `contours` with the gap at each point limited to `max_gaps_px`."""
    closure = ((contours.lower - contours.upper)[:, 1] - max_gaps_px).clip(min=0)
    upper_share = min(_UPPER_LIP_SHARE, _MAX_UPPER_SHIFT_PX / (float(closure.max()) + 1e-6))
    shifts = np.outer(closure, (0, 1))
    return LipContours(
        contours.upper + upper_share * shifts, contours.lower - (1 - upper_share) * shifts
    )


def compute_lip_flow(
    x: FloatArray, y: FloatArray, source: LipContours, target: LipContours
) -> FloatArray:
    """Return the vertical offset from each point to its source. Each lip moves to `target`."""
    upper_y, lower_y = target.interpolate_edges(x)
    center_x = target.upper[len(POSITIONS) // 2, 0]
    bell = ramp_values(abs(x - center_x), target.width_px / 2 + SIDE_REACH_PX / 2, 0)
    flows = []
    for source_points, target_points, distance, reach_px in (
        (source.upper, target.upper, upper_y - y, UPPER_REACH_PX),
        (source.lower, target.lower, y - lower_y, LOWER_REACH_PX),
    ):
        shifts = cv2.GaussianBlur((source_points - target_points)[:, 1], (0, 0), 1).ravel()
        edge_flow = np.interp(x, target_points[:, 0], shifts, left=0, right=0)
        spread = ramp_values(distance, 0, _SPREAD_DISTANCE_PX)
        flow = blend_maps(edge_flow, shifts[len(shifts) // 2] * bell, spread)
        # A smile stretches the lips thin, so closing them also thickens them.
        depth = distance.clip(0, reach_px)
        thickening = _LIP_THICKENING * depth * ramp_values(depth, _THICKENING_REACH_PX, 3)
        flows.append(flow * (1 - depth / reach_px) ** 1.3 - np.tanh(flow / 3) * thickening)
    return np.where(y < (upper_y + lower_y) / 2, *flows).astype(np.float32)


def compute_seam_alpha(
    x: FloatArray, y: FloatArray, contours: LipContours, blur_px: float
) -> FloatArray:
    """Return the opacity of the shadow between closed lips, in a photo blurred by `blur_px`."""
    distance = y - contours.interpolate_edges(x)[0]
    position = abs(np.interp(x, contours.upper[:, 0], POSITIONS))
    sigma_px = np.hypot(_SEAM_SIGMA_PX, blur_px)
    line = min(0.7, 0.5 / sigma_px) * np.exp(-np.square(distance / sigma_px) / 2)
    # The upper lip faces away from the light.
    shadow = 0.22 * np.exp(-np.square((distance + 0.7) / np.hypot(_SHADOW_SIGMA_PX, blur_px)) / 2)
    return np.asarray((line + shadow - line * shadow) * ramp_values(position, 1, 0.8), np.float32)
