"""The pixels and scalp coordinates that both overlays use. Constants were chosen by eye."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from engine.faces.alignment import MARGIN_PX
from engine.models.attributes.hairline.skull import (
    Skull,
    compute_height_above_brows,
    create_box_grid,
    estimate_yaw,
    from_map_grid,
    sample_masks,
    sample_scalp_maps,
    to_map_grid,
)
from engine.models.attributes.head import EXTENDED_BOX, Crop, Head
from engine.models.attributes.head_analyzer import MASK_STRIDE_PX
from engine.models.attributes.weights import load_tables
from engine.rendering.overlay import Box, Overlay
from engine.rendering.sampling import resize_maps
from engine.rendering.tensor_ops import (
    apply_smoothstep,
    blur_binomial,
    compute_luma,
    create_coordinate_channels,
)

CELL_PX = 2
_SKULL_RADIUS_PX = 72
_CROWN_BOX = Box(48, 16, 208, 96)
_BOX_STEP_PX = 16
_BOX_BOTTOM_PX = 128
_BOX_PADDING_PX = 16


class Transition(NamedTuple):
    """An overlay that appears pixel by pixel, as a threshold passes each pixel's onset."""

    maps: Tensor
    """`Overlay.maps` at full opacity."""
    onsets: Tensor
    slopes: Tensor
    """The opacity's rate of change with the threshold."""
    box: Box

    def create_overlay(self, threshold: float, opacity: float) -> Overlay:
        alpha = apply_smoothstep((threshold - self.onsets).mul_(self.slopes).add_(0.5))
        return Overlay(self.maps * alpha.mul_(opacity), self.box)


@dataclass(frozen=True, eq=False)
class Region:
    """The top of the head. All maps but `crop` have cells of `CELL_PX` frame pixels."""

    head: Head
    box: Box
    scale: int
    yaw: float
    crop: Crop
    colors: Tensor
    skin: Tensor
    hair: Tensor
    valid_mask: Tensor
    points: Tensor
    """The skull's normalized coordinates."""
    radii: Tensor
    """1 on the skull's outline."""
    map_grid: Tensor
    heights: Tensor
    """Above the brows, in frame pixels."""
    hairline_order: Tensor
    """Its contours are the mean hairlines, from 0 on the forehead to 0.8 on the crown."""
    loss_order: Tensor
    """The hairline value at which each point becomes bare. It exceeds 1 at the sides."""

    @property
    def excess_px(self) -> Tensor:
        """The signed distance beyond the skull's outline."""
        return (self.radii - 1) * _SKULL_RADIUS_PX

    def upsample(self, maps: Tensor) -> Tensor:
        return resize_maps(maps, self.crop.image.shape[2:])

    def extract_detail(self) -> Tensor:
        """Return the high-pass luma of `crop`, relative to the local mean."""
        local_mean = self.upsample(blur_binomial(compute_luma(self.colors)))
        return (compute_luma(self.crop.image) - local_mean) / (local_mean + 0.1)

    def create_noise(self, seed: int, width_px: float, height_px: float) -> Tensor:
        """Return noise of about unit variance over `crop`, no sharper than the photo."""
        left, top, right, bottom = self.box
        min_size_px = max(2 * self.head.blur_px, 1.3 / self.scale)
        rows = round((bottom - top) / max(height_px, min_size_px))
        columns = round((right - left) / max(width_px, min_size_px))
        values = np.random.RandomState(seed).uniform(-2.5, 2.5, (1, 1, rows, columns))
        return self.upsample(torch.from_numpy(values).to(self.colors))

    def create_strands(self, seed: int) -> Tensor:
        """Return noise that is elongated along the scalp's meridians."""
        noise = self.create_noise(seed, 0.7, 6)
        u, v = self.points.unbind(1)
        grid = torch.stack([torch.atan2(u, v + 0.9) * 1.1, 1 - 0.9 * torch.hypot(u, v + 0.9)], 1)
        sampling_grid = self.upsample(grid).permute(0, 2, 3, 1)
        return F.grid_sample(noise, sampling_grid, "bilinear", "reflection", align_corners=False)


def extract_region(head: Head, skull: Skull, scale: int) -> Region:
    box = _find_box(head, skull)
    crop = head.extract_crop(box, scale)
    frame_points = create_box_grid(box, 1 / CELL_PX, crop.image.device)
    skin, hair = sample_masks(head, frame_points).split(1, dim=1)
    colors, valid_mask = (F.avg_pool2d(maps, CELL_PX * scale) for maps in crop)
    points = skull.normalize_points(frame_points)
    # A head is slightly squarer than an ellipse.
    radii = 1.02 * points.norm(p=2.15, dim=1, keepdim=True)
    yaw = estimate_yaw(head, skull)
    map_grid = to_map_grid(points, yaw)
    hairline_order, loss_order = sample_scalp_maps(_compute_orders(colors.device), map_grid)[0]
    return Region(
        head=head,
        box=box,
        scale=scale,
        yaw=yaw,
        crop=crop,
        colors=colors,
        skin=skin,
        hair=hair,
        valid_mask=valid_mask,
        points=points,
        radii=radii,
        map_grid=map_grid,
        heights=compute_height_above_brows(head, frame_points),
        hairline_order=hairline_order[None, None],
        loss_order=loss_order[None, None],
    )


def is_scalp_editable(head: Head, skull: Skull) -> bool:
    """Return False if the photo crops most of the crown, or a hat covers it."""
    _, valid_mask = head.extract_crop(_CROWN_BOX)
    points = create_box_grid(_CROWN_BOX, 1, valid_mask.device)
    u, v = skull.normalize_points(points).unbind(1)
    is_crown = (torch.hypot(u, v) < 0.9) & (v > 0.4)
    is_visible = is_crown * valid_mask[:, 0]
    is_covered = is_visible * (sample_masks(head, points).sum(dim=1) < 0.5)
    return bool(
        is_visible.sum() > 0.4 * is_crown.sum() and is_covered.sum() < 0.15 * is_visible.sum()
    )


def _find_box(head: Head, skull: Skull) -> Box:
    """Return the bounding box of the skull and of the hair above the ears, with padding."""
    row_count = (_BOX_BOTTOM_PX + MARGIN_PX) // MASK_STRIDE_PX
    points = create_box_grid(EXTENDED_BOX, 1 / MASK_STRIDE_PX, head.hair_mask.device)
    is_inside = (skull.normalize_points(points).square().sum(1) < 1) | (head.hair_mask[:, 0] > 0.3)
    x, y = points[0, :, :row_count][:, is_inside[0, :row_count]]
    edges = torch.stack([x.min(), y.min(), -x.max()]) - _BOX_PADDING_PX
    left, top, right = ((edges // _BOX_STEP_PX) * _BOX_STEP_PX).int().tolist()
    return Box(left, top, -right, _BOX_BOTTOM_PX)


def _compute_orders(device: torch.device) -> Tensor:
    """Return the scalp maps of `Region.hairline_order` and `Region.loss_order`.

    Averaging over men blurs the temples, and shaved heads dilute the sides, so both are corrected.
    """
    probability = load_tables("hairline", device)["hair_probability"]
    u, v = from_map_grid(create_coordinate_channels(probability)).split(1, dim=1)
    u = u.abs()
    temples = torch.exp(-(((u - 0.52) / 0.25) ** 2) - ((v - 0.64) / 0.22) ** 2)
    sides = ((u - 0.68) / 0.3).clamp(0, 1) * ((0.85 - v) / 0.4).clamp(min=0)
    order = 0.5 + probability.clamp(0.002, 0.88).logit() / 7
    return torch.cat([order, order - 0.3 * temples + 0.6 * sides], dim=1)
