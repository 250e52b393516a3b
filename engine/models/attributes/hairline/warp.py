"""Flows that move the hairline and reduce the hair's volume. Constants were chosen by eye.

All are piecewise linear along rays from the skull's center. Each may be scaled by 0 to 1.
"""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.faces.alignment import EXTENDED_FRAME_PX
from engine.models.attributes.hairline.skull import (
    BASE_Y_PX,
    Skull,
    compute_height_above_brows,
    create_box_grid,
    estimate_yaw,
    sample_masks,
)
from engine.models.attributes.head import EXTENDED_BOX, Head
from engine.rendering.edit import FLOW_GRID_SIZE
from engine.rendering.tensor_ops import apply_smoothstep

_RAY_COUNT = 49
_RAY_STEP_PX = 2
_RAY_LENGTH_PX = 144
_ORIGIN_DEPTH_PX = 16
_BROW_MARGIN_PX = 4
_FRONT_SHIFT_PX = 9
_TEMPLE_SHIFT_PX = 17
_MAX_SHRINKAGE_PX = 8
_BACKGROUND_FALLOFF_PX = 36


class Flows(NamedTuple):
    """Each has the shape of `Edit.flow`."""

    recession: Tensor
    advance: Tensor
    shrinkage: Tensor


def compute_flows(head: Head, skull: Skull) -> Flows:
    device = head.skin_mask.device
    yaw = estimate_yaw(head, skull)
    origin_x = skull.center_x + 0.7 * yaw * skull.half_width
    origin = torch.tensor([origin_x, BASE_Y_PX + _ORIGIN_DEPTH_PX], device=device)[:, None, None]
    angles = torch.linspace(-math.pi / 2, math.pi / 2, _RAY_COUNT, device=device)
    steps = torch.arange(_RAY_STEP_PX / 2, _RAY_LENGTH_PX, _RAY_STEP_PX, device=device)
    directions = torch.stack([angles.sin(), -angles.cos()])[None, :, None]
    rays = origin + directions * steps[:, None]

    masks = sample_masks(head, rays)[0]
    skin, hair = apply_smoothstep(2 * masks - 0.5)
    is_on_head = apply_smoothstep(2 * masks.sum(dim=0) - 0.5)
    is_in_skull = apply_smoothstep(20.5 - 20 * skull.normalize_points(rays)[0].norm(dim=0))
    lengths = _RAY_STEP_PX * torch.stack([skin, hair, is_on_head, is_in_skull]).sum(dim=1)
    hairline, thickness, outline, skull_radius = _blur_angles(lengths, 2)
    # A warp must not stretch the forehead or compress the hair by more than about a half.
    forehead = (hairline - (_ORIGIN_DEPTH_PX + _BROW_MARGIN_PX) / angles.cos().clamp(0.2)).clamp(0)
    temple_weights = torch.exp(-(((angles.abs() - 0.56) / 0.27) ** 2))
    window = apply_smoothstep((1.15 - angles.abs()) / 0.45)
    shift = window * (_FRONT_SHIFT_PX + (_TEMPLE_SHIFT_PX - _FRONT_SHIFT_PX) * temple_weights)
    recession = shift.minimum(0.45 * thickness).minimum(0.7 * forehead)
    advance = shift.minimum(0.8 * thickness).minimum(0.3 * forehead)
    shrinkage = (
        (0.5 * (outline - skull_radius)).minimum(0.3 * thickness).clamp(0, _MAX_SHRINKAGE_PX)
    )
    shrinkage = _blur_angles(shrinkage[None], 5)[0] * apply_smoothstep(1.5 * angles.cos())
    shifts = _blur_angles(torch.stack([recession, advance]), 1)
    profiles = torch.cat([shifts, torch.stack([shrinkage, hairline, outline])])

    points = create_box_grid(EXTENDED_BOX, FLOW_GRID_SIZE / EXTENDED_FRAME_PX, device)
    offsets = points - origin
    radii = offsets.square().sum(dim=1, keepdim=True).sqrt() + 1e-3
    positions = (torch.atan2(offsets[0, 0], -offsets[0, 1]) / math.pi + 0.5).clamp(0, 1)
    indices = positions * (_RAY_COUNT - 1.001)
    values = profiles[:, indices.long()].lerp(profiles[:, indices.long() + 1], indices.frac())
    recession, advance, shrinkage, hairline, outline = values
    heights = (compute_height_above_brows(head, points) - _BROW_MARGIN_PX).clamp(min=0)
    # The distance along the ray from the top of the brows.
    distances = heights * radii / (-offsets[:, 1:]).clamp(min=1)

    def create_flow(shift: Tensor, peak_radius: Tensor, end_radius: Tensor) -> Tensor:
        rise = distances / (distances + (peak_radius - radii).clamp(min=0) + 2)
        fall = ((end_radius - radii) / (end_radius - peak_radius).clamp(min=4)).clamp(0, 1)
        return -shift * rise * fall * offsets / radii

    return Flows(
        create_flow(recession, hairline + recession, outline + 2),
        create_flow(-advance, hairline - advance, outline),
        create_flow(-shrinkage, outline - shrinkage, outline + _BACKGROUND_FALLOFF_PX),
    )


def _blur_angles(profiles: Tensor, sigma: int) -> Tensor:
    """Return `profiles` (C, _RAY_COUNT) under a Gaussian of `sigma` rays."""
    indices = torch.arange(_RAY_COUNT, device=profiles.device)
    return profiles @ F.softmax(-0.5 * ((indices[:, None] - indices) / sigma) ** 2, dim=0)
