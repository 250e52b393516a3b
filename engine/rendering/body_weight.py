"""The warp for a change of body weight. It is analytic, as no training dataset labels weight."""

import torch
from torch import Tensor

from engine.faces.alignment import EXTENDED_FRAME_PX, EYE_MIDPOINT, MARGIN_PX, transform_points
from engine.faces.face import Face
from engine.rendering.edit import FLOW_GRID_SIZE

_AMPLITUDE_PX = 5.5
_JAW_Y_PX = 178.0
_JAW_HALF_WIDTH_PX = 56.0
_JAW_HALF_HEIGHT_PX = 46.0


def compute_body_weight_flow(face: Face, device: torch.device) -> Tensor:
    """Return an `Edit.flow` that widens the cheeks, jaw and neck, but not the facial features."""
    nose_x = transform_points(face.to_frame, face.landmarks)[2, 0]
    # Under yaw, the jaw's center and the nose are on opposite sides of the eyes' midpoint.
    jaw_center_x = EYE_MIDPOINT[0] - 0.6 * (nose_x - EYE_MIDPOINT[0])
    indices = torch.arange(FLOW_GRID_SIZE, device=device)
    centers_px = (indices + 0.5) * EXTENDED_FRAME_PX / FLOW_GRID_SIZE - MARGIN_PX - 0.5
    x = (centers_px - jaw_center_x) / _JAW_HALF_WIDTH_PX
    y = (centers_px[:, None] - _JAW_Y_PX) / _JAW_HALF_HEIGHT_PX
    cheek_dx = x**3 * torch.exp(1.5 * (1 - x**2) - y**2)
    chin_dy = 0.5 * torch.exp(-(x**2) - (2.5 * (y - 0.85)) ** 2)
    flow = -_AMPLITUDE_PX * torch.stack([cheek_dx, chin_dy])[None]
    return flow * (flow.abs() > 0.01)
