"""Image operations on tensors of shape (N, C, H, W). RGB values are in [0, 1]."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import FRAME_PX
from engine.faces.subject import LUMA_WEIGHTS
from engine.rendering.sampling import (
    NORMALIZED_BOUNDS,
    Bounds,
    has_opencv_planes,
    resize_maps,
    sample_rectangle,
    transform_planes,
)
from engine.transfers import get_constant, upload_array


def to_image_batch(images: Sequence[ImageArray], device: torch.device) -> Tensor:
    """Return 8-bit `images` (H, W, 3) as a float32 batch in [0, 1]."""
    planes = np.array([cv2.split(image) for image in images])
    return upload_array(planes, device, torch.uint8).float().div_(255)


def to_mask_batch(masks: Sequence[ImageArray], device: torch.device) -> Tensor:
    """Return `masks` (H, W) as an unscaled float32 batch with one channel."""
    return upload_array(np.stack(masks), device)[:, None]


def mask_invalid_pixels(frames: Tensor, valid_mask: Tensor) -> Tensor:
    """Return `frames` with 0.5 where `valid_mask` is 0, as all networks require."""
    return torch.addcmul((1 - valid_mask) / 2, frames, valid_mask)


def pad_channels(maps: Tensor, before: int = 0, after: int = 0) -> Tensor:
    """Return `maps` with `before` zero channels prepended and `after` zero channels appended."""
    return F.pad(maps, (0, 0, 0, 0, before, after))


def downsample_2x(maps: Tensor) -> Tensor:
    """Return each 2×2 mean. For few channels, this is much faster than `avg_pool2d`."""
    even_rows, odd_rows = torch.unflatten(maps, 2, (-1, 2)).unbind(3)
    even_columns, odd_columns = torch.unflatten(even_rows + odd_rows, 3, (-1, 2)).unbind(4)
    return (even_columns + odd_columns).mul_(0.25)


def downsample_4x(maps: Tensor) -> Tensor:
    return downsample_2x(downsample_2x(maps))


def upsample_2x(maps: Tensor) -> Tensor:
    return upsample_by(maps, 2)


def upsample_by(maps: Tensor, factor: int) -> Tensor:
    return resize_maps(maps, (factor * maps.shape[2], factor * maps.shape[3]))


def blur_binomial(maps: Tensor) -> Tensor:
    """Return `maps` convolved with [1, 2, 1] / 4 along both axes, with zero padding."""
    if has_opencv_planes(maps):
        blur_plane = partial(
            cv2.GaussianBlur, ksize=(3, 3), sigmaX=0, borderType=cv2.BORDER_CONSTANT
        )
        return transform_planes(maps, maps.shape[2:], lambda plane, out: blur_plane(plane, dst=out))
    sums = F.pad(maps, (1, 1, 1, 1))
    sums = sums[:, :, 1:] + sums[:, :, :-1]
    sums = sums[:, :, 1:] + sums[:, :, :-1]
    sums = sums[..., 1:] + sums[..., :-1]
    return (sums[..., 1:] + sums[..., :-1]) / 16


def compute_weighted_mean(maps: Tensor, weights: Tensor) -> Tensor:
    """Return the spatial mean of `maps` under `weights` (N, 1, H, W), shape (N, C, 1, 1)."""
    return (maps * weights).sum(dim=(2, 3), keepdim=True) / weights.sum(dim=(2, 3), keepdim=True)


def compute_luma(images: Tensor) -> Tensor:
    red, green, blue = torch.split(images, 1, dim=1)
    red_weight, green_weight, blue_weight = LUMA_WEIGHTS
    return (red * red_weight).add_(green, alpha=green_weight).add_(blue, alpha=blue_weight)


def project_onto_hue(colors: Tensor, luma: Tensor, hue: Tensor) -> Tensor:
    """Return each pixel's chroma along `hue`: 0 for `luma`, and about 1 for `luma * (1 + hue)`."""
    dot_product = ((colors - luma) * hue).sum(dim=1, keepdim=True)
    return dot_product / (luma * hue.square().sum(dim=1, keepdim=True) + 1e-3)


def extract_detail(luma: Tensor) -> Tensor:
    """Return high-pass `luma` in [-1, 1], divided by the local mean to equalize skin tones."""
    local_mean = upsample_by(downsample_4x(luma), 4)
    return torch.tanh(12 * (luma - local_mean) / (local_mean.abs() + 0.15))


def estimate_sharpness(luma: Tensor) -> Tensor:
    """Return the sharpness of the face in `luma` (N, 1, 256, 256), from 0.3 (blurred) to 1."""
    face_luma = luma[:, :, 96:192, 88:168]
    fine_energy, coarse_energy = (
        maps.diff(n=2, dim=2).abs().mean(dim=(2, 3), keepdim=True)
        for maps in (face_luma, downsample_4x(face_luma))
    )
    return (4 * fine_energy / (coarse_energy + 1e-4)).clamp(0.3, 1)


def apply_smoothstep(values: Tensor) -> Tensor:
    """Return 3t² - 2t³, where t is `values` clamped to [0, 1]."""
    clamped = values.clamp(0, 1)
    return clamped * clamped * (3 - 2 * clamped)


def create_feather_mask(size: int, border_px: float, device: torch.device) -> Tensor:
    """Return a (size, size) mask of the frame that tapers to 0 over `border_px` frame pixels."""
    centers_px = (torch.arange(size, device=device) + 0.5) * FRAME_PX / size
    ramp = apply_smoothstep((torch.minimum(centers_px, FRAME_PX - centers_px) - 1) / border_px)
    return ramp[:, None] * ramp


def create_pixel_grid(rows: range, columns: range, device: torch.device) -> Tensor:
    """Return the x and y of each pixel, shape (1, 2, len(rows), len(columns))."""
    x = torch.arange(columns.start, columns.stop, columns.step, device=device).float()
    y = torch.arange(rows.start, rows.stop, rows.step, device=device).float()
    return torch.stack(torch.meshgrid(x, y, indexing="xy"))[None]


def create_affine_grid(matrix: FloatArray, x: Tensor, y: Tensor) -> Tensor:
    """Return the grid of `x` (W,) and `y` (H,) under the affine `matrix` (2, 3), (1, 2, H, W)."""
    x_axis, y_axis, translation = get_constant(tuple(matrix.T.flat), x.device).view(3, 1, 2, 1, 1)
    return torch.addcmul(translation, x, x_axis).add(y[:, None] * y_axis)


def create_coordinate_channels(reference: Tensor) -> Tensor:
    """Return the x and y in [-1, 1] of each pixel center of `reference`, shape (N, 2, H, W)."""
    batch_size, _, height, width = reference.shape
    identity = torch.eye(2, 3, device=reference.device)[None]
    with torch.autocast(reference.device.type, enabled=False):
        grid = F.affine_grid(identity, [1, 1, height, width], align_corners=False)
    return grid.to(reference.dtype).expand(batch_size, -1, -1, -1).permute(0, 3, 1, 2)


def get_frame_bounds(extent_px: int = FRAME_PX) -> Bounds:
    """Return the outer pixel edges of a centered square of side `extent_px`, in frame pixels."""
    low, high = (FRAME_PX - 1 - extent_px) / 2, (FRAME_PX - 1 + extent_px) / 2
    return Bounds(low, low, high, high)


def normalize_points(points: Tensor, extent_px: int = FRAME_PX) -> Tensor:
    """Return frame coordinates mapped to [-1, 1] over a centered square of side `extent_px`."""
    return (points - (FRAME_PX - 1) / 2) * (2 / extent_px)


def sample_maps(maps: Tensor, sampling_grid: Tensor, *, is_photo: bool = False) -> Tensor:
    """Return `sample_rectangle` of `sampling_grid` (N, 2, H, W), whose x and y are in [-1, 1]."""
    return sample_rectangle(maps, NORMALIZED_BOUNDS, sampling_grid, is_photo=is_photo)
