"""The cranium as a sheared half ellipse, and the canonical coordinates of the scalp on it."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.faces.alignment import EXTENDED_FRAME_PX
from engine.faces.landmarks import BROWS, NOSE_BRIDGE
from engine.models.attributes.head import EXTENDED_BOX, Head
from engine.rendering.overlay import Box
from engine.rendering.tensor_ops import create_pixel_grid, normalize_points, sample_maps

BASE_Y_PX = 99.5
"""The frame y of the ellipse's center, which is the mean height of the brows."""
MAP_SIZE = 32
_MAP_EXTENT = 1.2
_MAP_CENTER_V = 0.4
_MAP_HALF_HEIGHT = 0.7


class Skull(NamedTuple):
    """Lengths are in frame pixels."""

    center_x: float
    half_width: float
    height: float
    top_offset_x: float

    def normalize_points(self, points: Tensor) -> Tensor:
        """Return frame `points` (1, 2, H, W) as u and v (up), where the skull is the unit disk."""
        v = (BASE_Y_PX - points[:, 1:]) / self.height
        u = (points[:, :1] - self.center_x - self.top_offset_x * v) / self.half_width
        return torch.cat([u, v], dim=1)


def measure_outline(head: Head) -> Skull:
    """Return the half ellipse with the moments of the head above the brows, including its hair."""
    weights = head.skin_mask + head.hair_mask
    stride_px = EXTENDED_FRAME_PX / weights.shape[3]
    x, y = create_box_grid(EXTENDED_BOX, 1 / stride_px, weights.device)[0]
    v = BASE_Y_PX - y
    weights = ((2 * weights[0, 0] - 0.5).clamp(0, 1) + 1e-6) * (v > 0)
    moments = (torch.stack([x, v, x * x, x * v, v * v]) * weights).sum(dim=(1, 2)) / weights.sum()
    mean_x, mean_v, mean_xx, mean_xv, mean_vv = moments.tolist()
    shear = (mean_xv - mean_x * mean_v) / (mean_vv - mean_v**2 + 1e-3)
    half_width = 2 * math.sqrt(max(mean_xx - mean_x**2 - shear**2 * (mean_vv - mean_v**2), 1))
    height = 2 * float(weights.sum()) * stride_px**2 / (math.pi * half_width)
    return Skull(mean_x - shear * mean_v, half_width, height, shear * height)


def predict_skull(head: Head, coefficients: Tensor) -> Skull:
    """Return the regression of a bald man's outline on the landmarks, limited by this outline."""
    skull = Skull(*(create_shape_features(head.dense_landmarks) @ coefficients).tolist())
    outline = measure_outline(head)
    hair_volume = min(max(1.5 - 2.5 * head.attributes.hairline, 0), 1)

    def adjust_extent(predicted_px: float, outline_px: float) -> float:
        # Chosen by eye: a head that is larger with its hair also has a somewhat larger skull.
        excess_px = outline_px - predicted_px
        inner_px = min(excess_px - 2, 0.3 * excess_px, 0.08 * predicted_px)
        return predicted_px + max(hair_volume * inner_px + (1 - hair_volume) * (excess_px - 2), -10)

    offset_px = outline.center_x - skull.center_x
    left = skull.center_x - adjust_extent(skull.half_width, outline.half_width - offset_px)
    right = skull.center_x + adjust_extent(skull.half_width, outline.half_width + offset_px)
    return Skull(
        center_x=(left + right) / 2,
        half_width=(right - left) / 2,
        height=adjust_extent(skull.height, outline.height),
        top_offset_x=(skull.top_offset_x + outline.top_offset_x) / 2,
    )


def create_shape_features(dense_landmarks: Tensor) -> Tensor:
    """Return the regression's input: 1, and the landmarks' offsets from the frame's center."""
    return F.pad(normalize_points(dense_landmarks).flatten(), (1, 0), value=1)


def estimate_yaw(head: Head, skull: Skull) -> float:
    """Return the u of the face's midline, which is about the yaw in radians."""
    return (float(head.dense_landmarks[NOSE_BRIDGE, 0]) - skull.center_x) / skull.half_width


def to_map_grid(points: Tensor, yaw: float) -> Tensor:
    """Return the sampling grid of the scalp maps at normalized `points`.

    The maps show a frontal head. Points outside the skull map to its outline.
    """
    radii = points.square().sum(dim=1, keepdim=True).sqrt()
    u, v = (points / radii.clamp(min=1)).unbind(1)
    u = u - yaw * (1.1 - radii[:, 0].clamp(max=1).square()).sqrt()
    return torch.stack([u / _MAP_EXTENT, (_MAP_CENTER_V - v) / _MAP_HALF_HEIGHT], dim=1)


def from_map_grid(map_grid: Tensor) -> Tensor:
    """Return the normalized points of a frontal head: the inverse of `to_map_grid`."""
    x, y = map_grid.unbind(1)
    return torch.stack([x * _MAP_EXTENT, _MAP_CENTER_V - y * _MAP_HALF_HEIGHT], dim=1)


def sample_scalp_maps(maps: Tensor, map_grid: Tensor) -> Tensor:
    return F.grid_sample(maps, map_grid.permute(0, 2, 3, 1), "bilinear", "border", False)


def sample_masks(head: Head, points: Tensor) -> Tensor:
    """Return the skin and hair masks at frame `points`, (1, 2, H, W)."""
    masks = torch.cat([head.skin_mask, head.hair_mask], dim=1)
    return sample_maps(masks, normalize_points(points, EXTENDED_FRAME_PX))


def compute_height_above_brows(head: Head, points: Tensor) -> Tensor:
    """Return the height of frame `points` above the top of the brows, in frame pixels."""
    brows = head.dense_landmarks[BROWS]
    weights = (-(((points[:, :1, :1] - brows[:, :1, None]) / 16) ** 2)).softmax(dim=1)
    return (weights * brows[:, 1:, None]).sum(dim=1, keepdim=True) - points[:, 1:]


def create_box_grid(box: Box, scale: float, device: torch.device) -> Tensor:
    """Return the frame coordinates of the pixels of a crop of `box`, (1, 2, H, W)."""
    width, height = round(scale * (box.right - box.left)), round(scale * (box.bottom - box.top))
    grid = create_pixel_grid(range(height), range(width), device)
    return (grid + 0.5) / scale - 0.5 + grid.new_tensor([box.left, box.top])[:, None, None]
