"""Refinement of the face analyzer's hair segmentation into an alpha matte."""

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models.face_analyzer import OTHER_CLASS
from engine.rendering.sampling import resize_maps
from engine.rendering.tensor_ops import (
    blur_binomial,
    create_feather_mask,
    downsample_2x,
    downsample_4x,
    upsample_2x,
)

_MAX_HAIR_RADIUS = 1.75  # As a multiple of the radius of short hair.
# As a fraction of the maximum local contrast, so that it also applies to a faded print.
_FLAT_CONTRAST_FRACTION = 0.03
_FLOOD_FILL_ITERATIONS = 40  # Each extends the background by 4 frame pixels.


def compute_hair_matte(frames: Tensor, valid_mask: Tensor, segmentation: Tensor) -> Tensor:
    """Return the hair's alpha at half the resolution of `frames`.

    Near the segmentation's boundary, each pixel is classified by its distance from the local mean
    color of each class.
    """
    colors = downsample_2x(frames)
    coarse_colors = downsample_2x(colors)
    coarse_mask = valid_mask[:, :, 2::4, 2::4]
    other_probability, skin_probability, hair_probability = segmentation.contiguous().split(1, 1)
    hair_color, skin_color, other_color = (
        _compute_local_mean_color(coarse_colors, probability**3 * coarse_mask + 1e-6)
        for probability in (hair_probability, skin_probability, other_probability)
    )
    hair_distance = _compute_color_distance(colors, hair_color)
    non_hair_distance = torch.minimum(
        _compute_color_distance(colors, skin_color), _compute_color_distance(colors, other_color)
    )
    color_logit = (
        3 * (non_hair_distance - hair_distance) / (non_hair_distance + hair_distance + 0.12)
    )
    # Where hair and background have similar colors, bias against hair, to avoid a grey halo.
    ambiguity = torch.exp(-_compute_color_distance(hair_color, other_color) / 0.12)
    segmentation_logit = upsample_2x(blur_binomial(hair_probability).logit(0.001))
    logit = segmentation_logit + color_logit - 0.6 - ambiguity
    matte = blur_binomial(torch.sigmoid((1.5 - 0.5 * ambiguity) * logit))
    size = colors.shape[-1]
    radius = _create_head_radius_map(size, colors.device)
    matte = matte * (1 - (1.6 * ambiguity).clamp(max=1) * torch.sigmoid(14 * (radius - 1)))
    matte = (1.05 * matte - 0.05).clamp(min=0) * (5 * (_MAX_HAIR_RADIUS - radius)).clamp(0, 1)
    return matte * create_feather_mask(size, 16, colors.device) * valid_mask[:, :, ::2, ::2]


def compute_background_mask(frames: Tensor, valid_mask: Tensor, segmentation: Tensor) -> Tensor:
    """Return a flood fill of the background through flat regions, at half resolution.

    The face analyzer misclassifies a dark background above the head as hair. Real hair has an
    outline or highlights, which stop the fill.
    """
    colors = downsample_4x(frames)
    coarse_mask = valid_mask[:, :, 2::4, 2::4]
    contrast = (_dilate_3x3(colors) + _dilate_3x3(-colors)).amax(dim=1, keepdim=True)
    is_interior = _dilate_3x3(1 - coarse_mask) == 0
    max_contrast = contrast.where(is_interior, 0).amax(dim=(2, 3), keepdim=True)
    contrast_threshold = _FLAT_CONTRAST_FRACTION * max_contrast
    flat_mask = (2 - contrast / (contrast_threshold + 1e-4)).clamp(0, 1) * coarse_mask
    filled_mask = (4 * segmentation[:, OTHER_CLASS, None] - 1.6).clamp(0, 1).minimum(flat_mask)
    for _ in range(_FLOOD_FILL_ITERATIONS):
        filled_mask = _dilate_3x3(filled_mask).minimum(flat_mask)
    return upsample_2x(blur_binomial((1.5 * _dilate_3x3(filled_mask)).clamp(max=1)))


def blur_and_downsample_4x(maps: Tensor) -> Tensor:
    """Return `maps` downsampled and blurred: over about 1/10 of the frame for 64 px input."""
    return blur_binomial(blur_binomial(downsample_4x(maps)))


def _compute_local_mean_color(colors: Tensor, weights: Tensor) -> Tensor:
    """Return the weighted local mean of `colors`, at twice their resolution."""
    sums = blur_and_downsample_4x(torch.cat([colors * weights, weights], dim=1))
    sums = sums + 0.02 * sums.mean(dim=(2, 3), keepdim=True)  # The global mean is the fallback.
    height, width = colors.shape[2:]
    return resize_maps(sums[:, :3] / sums[:, 3:], (2 * height, 2 * width))


def _create_head_radius_map(size: int, device: torch.device) -> Tensor:
    """Return an elliptical radius: 0 at the head's center, 1 at the typical edge of short hair."""
    offsets_px = 2 * torch.arange(size, device=device) - size
    return torch.hypot(offsets_px / 80, (offsets_px[:, None] + 10) / 112)


def _dilate_3x3(maps: Tensor) -> Tensor:
    """Return each 3×3 maximum. For few channels, this is much faster than `max_pool2d`."""
    padded = F.pad(maps, (1, 1, 1, 1), mode="replicate")
    rows = padded[:, :, 2:].maximum(padded[:, :, 1:-1]).maximum(padded[:, :, :-2])
    return rows[..., 2:].maximum(rows[..., 1:-1]).maximum(rows[..., :-2])


def _compute_color_distance(first: Tensor, second: Tensor) -> Tensor:
    return (first - second).square().sum(dim=1, keepdim=True).sqrt()
