"""The head's pose, and the lens outline in head coordinates.

Head coordinates have their origin between the eyes and the interocular distance as their unit.
x points to the image's right, y points down and z points out of the face.
"""

from typing import NamedTuple, Self

import torch
from torch import Tensor

from engine.faces.landmarks import LEFT_EYE, RIGHT_EYE
from engine.rendering.overlay import Box

GLASSES_BOX = Box(16, 72, 240, 168)
TEMPLE_LANDMARKS = [15, 3]
"""The left and right outline landmarks in front of the top of the ears."""
OUTLINE_POINT_COUNT = 48
# Both are anatomical approximations.
_TEMPLE_OFFSET_Y = -0.04
_TEMPLE_DEPTH = 0.9
# The following were chosen by eye.
_FRONT_CURVATURE = 0.11
_FRONT_TILT = 0.12
_MAX_PARALLAX = 0.17
_MIN_RIM_CLEARANCE = 0.17


class LensShape(NamedTuple):
    """The right lens: a superellipse in head coordinates. The left lens is its mirror image."""

    center_x: float
    center_y: float
    half_width: float
    half_height: float
    upper_exponent: float
    lower_exponent: float
    nasal_taper: float
    """The outward shift of the inner edge from the lens's center to its bottom."""
    temporal_taper: float
    """The inward shift of the outer edge from the lens's center to its bottom."""
    slant: float
    """The downward shift from the lens's center to its outer edge."""
    depth: float
    """The z of the bridge."""


class HeadPose(NamedTuple):
    """A weak-perspective projection from head coordinates to frame pixels."""

    origin: Tensor
    """(..., 1, 2)."""
    axes: Tensor
    """The projections of the unit x, y and z vectors, (..., 3, 2)."""

    @classmethod
    def from_landmarks(cls, landmarks: Tensor) -> Self:
        """Return the pose of the dense `landmarks` (..., 75, 2)."""
        left_eye, right_eye = (landmarks[..., eye, :].mean(-2) for eye in (LEFT_EYE, RIGHT_EYE))
        origin, x_axis = (left_eye + right_eye) / 2, right_eye - left_eye
        normal = torch.stack([-x_axis[..., 1], x_axis[..., 0]], dim=-1)
        temple_midpoint = landmarks[..., TEMPLE_LANDMARKS, :].mean(dim=-2)
        z_axis = (origin + _TEMPLE_OFFSET_Y * normal - temple_midpoint) / _TEMPLE_DEPTH
        # Yaw foreshortens `x_axis`, but not the y axis.
        yaw_tangent = (z_axis * x_axis).sum(-1, keepdim=True) / x_axis.square().sum(-1, True)
        y_axis = normal * (1 + yaw_tangent.square()).sqrt()
        return cls(origin[..., None, :], torch.stack([x_axis, y_axis, z_axis], dim=-2))

    def project_points(self, points: Tensor) -> Tensor:
        """Return `points` (..., N, 3) in frame pixels, (..., N, 2)."""
        return self.origin + points @ self.axes


def compute_plane_coordinates(landmarks: Tensor, scale: int = 1) -> Tensor:
    """Return the head's x and y at z = 0 for each pixel of `GLASSES_BOX`, (1, 2, H, W)."""
    origin, axes = HeadPose.from_landmarks(landmarks)
    left, top, right, bottom = GLASSES_BOX
    columns, rows = (
        (torch.arange(scale * start, scale * stop, device=origin.device) + 0.5) / scale - 0.5
        for start, stop in ((left, right), (top, bottom))
    )
    x_step, y_step = axes[:2].inverse()[None, :, :, None, None].unbind(dim=1)
    return (columns - origin[0, 0]) * x_step + (rows[:, None] - origin[0, 1]) * y_step


def keep_eyes_visible(lens: LensShape, landmarks: Tensor) -> LensShape:
    """Return `lens` moved so that yaw and pitch do not project its rim onto an iris."""
    axes = HeadPose.from_landmarks(landmarks).axes
    parallax_x, parallax_y = (axes[2] @ axes[:2].inverse()).tolist()
    depth = lens.depth / max(1, lens.depth * abs(parallax_x) / _MAX_PARALLAX)
    max_offset = lens.half_height - _MIN_RIM_CLEARANCE
    offset = lens.center_y + depth * parallax_y
    center_y = lens.center_y + min(max(offset, -max_offset), max_offset) - offset
    return lens._replace(center_y=center_y, depth=depth)


def compute_lens_outline(shapes: Tensor) -> Tensor:
    """Return the right lens's outline (..., N, 3) for the `LensShape` values `shapes` (..., 10).

    The outline starts at the outer edge and continues along the bottom.
    """
    center_x, center_y, half_width, half_height, upper, lower, nasal, temporal, slant, depth = (
        shapes[..., None].unbind(-2)
    )
    indices = torch.arange(OUTLINE_POINT_COUNT, device=shapes.device)
    angles = (indices + 0.5) * 2 * torch.pi / OUTLINE_POINT_COUNT
    cos, sin = angles.cos(), angles.sin()
    exponent = upper.where(sin < 0, lower)
    radius = (cos.abs() ** exponent + sin.abs() ** exponent) ** (-1 / exponent)
    unit_x, unit_y = radius * cos, radius * sin
    taper = (nasal * (1 - unit_x) - temporal * (1 + unit_x)) / 2
    x = center_x + half_width * unit_x + taper * unit_y
    y = center_y + half_height * unit_y + slant * unit_x
    return torch.stack([x, y, depth - _FRONT_CURVATURE * x * x - _FRONT_TILT * y], dim=-1)


def mirror_points(points: Tensor) -> Tensor:
    """Return `points` (..., 3) with x negated."""
    return points * points.new_tensor([-1, 1, 1])
