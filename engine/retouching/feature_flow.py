"""The warp of the feature sliders, from the dense landmarks. This module imports no torch.

Each feature moves some control points and holds others, and Gaussian radial basis functions
interpolate between them. All lengths are in frame pixels, and were chosen by eye.
"""

from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.arrays import FloatArray
from engine.faces import landmarks as indices
from engine.faces.face import Points
from engine.retouching.grid import GRID_ORIGIN, GRID_SIZE, create_empty_maps
from engine.retouching.parameters import FEATURE_LABELS, FeatureShapes
from engine.retouching.strokes import round_points

_REGULARIZATION = 0.02  # Prevents oscillation between close control points.
_SUPPORT_SIGMAS = 4
_RIGHT_JAW = [5, 6, 7, 8]
_JAW_OFFSETS_PX = (2.6, 4.4, 4.4, 2.6)
_CHIN_OUTLINE = [7, 8, 9, 10, 11]
_CHIN_OFFSETS_PX = (2.0, 5.2, 6.5, 5.2, 2.0)
_NOSE_GAINS = (0.2, 0.12)  # Of the width and of the height.
_UPPER_LIP = [19, 20, 21, 22, 23]
_LOWER_LIP = [29, 28, 27, 26, 25]
_LIP_PROFILE = (0.6, 0.95, 1.0, 0.95, 0.6)  # The thickness at each point, relative to the middle.
_LIP_GAIN = 0.33
_BROW_OFFSET_PX = 2.6
_BROW_THICKNESS_PX = 5
_EAR_GAIN = 0.27
_EAR_POINTS = ((8, -20), (13, -12), (12, 2), (5, 18))  # Outward and downward from the cheek.


class _ControlPoints(NamedTuple):
    points: FloatArray
    """Shape (N, 2)."""
    offsets: FloatArray
    """The motion of `points` at a slider value of 1."""
    anchors: FloatArray
    """The points that do not move, shape (M, 2)."""
    sigma_px: float


def compute_feature_flow(landmarks: FloatArray, shapes: FeatureShapes) -> FloatArray:
    """Return the maps of `shapes` for the dense `landmarks` (75, 2), with zero opacities."""
    maps = create_empty_maps()
    for name, value in asdict(shapes).items():
        if value:
            box, flow = _compute_flow(round_points(landmarks), name, value)
            maps[box] += flow
    return maps


@lru_cache(maxsize=2 * len(FEATURE_LABELS))
def _compute_flow(
    landmarks: Points, name: str, value: float
) -> tuple[tuple[slice, slice], FloatArray]:
    """Return the rows and columns that one feature moves, and its maps there."""
    controls = _CONTROL_FACTORIES[name](np.array(landmarks))
    # A backward warp is defined at the destinations.
    offsets = value * controls.offsets
    centers = np.vstack([controls.points + offsets, controls.anchors]) - GRID_ORIGIN
    flows = np.vstack([-offsets, np.zeros_like(controls.anchors)])
    distances = np.linalg.norm(centers - centers[:, None], axis=2) / controls.sigma_px
    kernel = np.exp(-(distances**2) / 2) + _REGULARIZATION * np.eye(len(centers))
    weights = np.linalg.solve(kernel, flows)
    # A Gaussian is separable, so the sum over the control points is a matrix product.
    x_basis, y_basis = (
        _evaluate_gaussians(side, centers[:, axis], controls.sigma_px)
        for axis, side in enumerate(GRID_SIZE)
    )
    columns, rows = (slice(*np.flatnonzero(b.any(axis=1))[[0, -1]]) for b in (x_basis, y_basis))
    flow = np.zeros((rows.stop - rows.start, columns.stop - columns.start, 4), np.float32)
    for axis in range(2):
        flow[..., axis] = (y_basis[rows] * weights[:, axis]) @ x_basis[columns].T
    return (rows, columns), flow


def _evaluate_gaussians(sample_count: int, centers: FloatArray, sigma_px: float) -> FloatArray:
    """Return shape (sample_count, len(centers)). The tails are 0, so distant pixels are exact."""
    distances = (np.arange(sample_count)[:, None] - centers) / sigma_px
    return np.asarray(np.exp(-(distances**2) / 2) - np.exp(-(_SUPPORT_SIGMAS**2) / 2)).clip(min=0)


def _get_eye_points(landmarks: FloatArray) -> FloatArray:
    return landmarks[
        np.r_[indices.LEFT_EYE, indices.RIGHT_EYE, indices.LEFT_IRIS, indices.RIGHT_IRIS]
    ]


def _create_jaw_controls(landmarks: FloatArray) -> _ControlPoints:
    left_jaw = [indices.MIRRORED_INDICES[index] for index in _RIGHT_JAW]
    offsets = np.outer(_JAW_OFFSETS_PX, (1, 0.2))
    anchor_indices = np.r_[
        indices.LIPS, indices.NOSE_BASE, indices.CHIN, indices.LEFT_CHEEK, indices.RIGHT_CHEEK
    ]
    return _ControlPoints(
        landmarks[_RIGHT_JAW + left_jaw],
        np.vstack([offsets, offsets * (-1, 1)]),
        np.vstack([landmarks[anchor_indices], _get_eye_points(landmarks)]),
        sigma_px=22,
    )


def _create_chin_controls(landmarks: FloatArray) -> _ControlPoints:
    offsets = np.outer(_CHIN_OFFSETS_PX, (0, 1))
    return _ControlPoints(landmarks[_CHIN_OUTLINE], offsets, landmarks[indices.LIPS], sigma_px=17)


def _create_nose_controls(landmarks: FloatArray) -> _ControlPoints:
    points = landmarks[indices.NOSE_BASE]
    center = (3 * landmarks[indices.NOSE_TIP] + landmarks[indices.NOSE_BRIDGE]) / 4
    anchors = np.vstack([_get_eye_points(landmarks), landmarks[[indices.NOSE_BRIDGE, *_UPPER_LIP]]])
    return _ControlPoints(points, (points - center) * _NOSE_GAINS, anchors, sigma_px=11)


def _create_lip_controls(landmarks: FloatArray) -> _ControlPoints:
    """The lips' inner edges are anchors, so that the teeth keep their size."""
    points = landmarks[_UPPER_LIP + _LOWER_LIP]
    thicknesses = np.vstack(
        [
            np.outer(_LIP_PROFILE, landmarks[lip[2]] - landmarks[inner_index])
            for lip, inner_index in (
                (_UPPER_LIP, indices.UPPER_LIP_INNER),
                (_LOWER_LIP, indices.LOWER_LIP_INNER),
            )
        ]
    )
    fixed_indices = np.r_[indices.MOUTH_LEFT, indices.MOUTH_RIGHT, indices.NOSE_BASE]
    anchors = np.vstack([points - thicknesses, landmarks[fixed_indices]])
    return _ControlPoints(points, _LIP_GAIN * thicknesses, anchors, sigma_px=6)


def _create_brow_controls(landmarks: FloatArray) -> _ControlPoints:
    upper_edges = landmarks[indices.BROWS]
    points = np.vstack([upper_edges, upper_edges + np.array([0, _BROW_THICKNESS_PX])])
    offsets = np.tile((0.0, -_BROW_OFFSET_PX), (len(points), 1))
    return _ControlPoints(points, offsets, _get_eye_points(landmarks), sigma_px=7)


def _create_ear_controls(landmarks: FloatArray) -> _ControlPoints:
    """The ears have no landmarks, so this scales the region beside each cheek."""
    radii = np.vstack([np.multiply(_EAR_POINTS, (side, 1)) for side in (-1, 1)])
    cheeks = landmarks[[indices.LEFT_CHEEK, indices.RIGHT_CHEEK]].repeat(len(_EAR_POINTS), axis=0)
    outline = landmarks[indices.OUTLINE]
    dense_outline = np.vstack([outline, (outline + np.roll(outline, 1, axis=0)) / 2])
    inner_outline = 0.88 * dense_outline + 0.12 * outline.mean(axis=0)
    anchors = np.vstack([dense_outline, inner_outline])
    return _ControlPoints(cheeks + radii, _EAR_GAIN * radii, anchors, sigma_px=9)


_CONTROL_FACTORIES: dict[str, Callable[[FloatArray], _ControlPoints]] = {
    "jaw": _create_jaw_controls,
    "chin": _create_chin_controls,
    "nose": _create_nose_controls,
    "lips": _create_lip_controls,
    "brows": _create_brow_controls,
    "ears": _create_ear_controls,
}
