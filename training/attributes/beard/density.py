"""The density of facial hair on the mean shape, from bearded against clean-shaven men."""

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.errors import UserError
from engine.models.attributes.beard.registration import CANONICAL_BOX, CHEEK_REGION
from engine.models.attributes.filters import blur_gaussian
from engine.models.canonical_face import symmetrize_maps
from engine.rendering.tensor_ops import (
    apply_smoothstep,
    blur_binomial,
    compute_luma,
    create_coordinate_channels,
    create_pixel_grid,
    downsample_2x,
)
from training.attributes.beard.faces import CanonicalFaces

_MIN_FULL_BEARD_VALUE = 0.7
# Chosen by eye: the weight of texture against darkness, and the noise floor of the difference.
_TEXTURE_WEIGHT = 30
_NOISE_FLOOR = 0.06


def fit_density_maps(faces: CanonicalFaces) -> Tensor:
    """Return the density of short and of full beards, from 0 to 1, shape (1, 2, 160, 160)."""
    values = faces.beard_values
    is_full = values >= _MIN_FULL_BEARD_VALUE
    groups = {
        "of 0": values == 0,
        f"between 0 and {_MIN_FULL_BEARD_VALUE}": (values > 0) & ~is_full,
        f"of {_MIN_FULL_BEARD_VALUE} or more": is_full,
    }
    means = []
    for description, is_member in groups.items():
        indices = (is_member & faces.is_adult_male).nonzero()[:, 0]
        if not len(indices):
            raise UserError(f"No readable photo of a man has a `beard` label {description}.")
        means.append(_compute_mean_evidence(faces, indices))
    excess = blur_gaussian(symmetrize_maps(torch.cat(means[1:], dim=1) - means[0]), 0.9)
    excess = excess * _create_support_mask(excess.device)
    peaks = excess.flatten(2).quantile(0.975, dim=2)[..., None, None].clamp(min=1e-3)
    density = ((excess / peaks - _NOISE_FLOOR) / (1 - _NOISE_FLOOR)).clamp(0, 1)
    # A mean of outlines that differ is wider and fainter than each of them.
    density = density * (1.5 - 0.5 * density)
    # The full beards include goatees, whose bare cheeks would lower the mean there.
    return density.cummax(dim=1).values


def dilate_density(density: Tensor) -> Tensor:
    """Return the region that can be bearded, (1, 1, 80, 80), from the canonical density maps."""
    region = downsample_2x(6 * density[:, 1:]).clamp(max=1)
    # High cheek lines are rare, so the density lacks them. The nose stays excluded.
    is_cheek = create_coordinate_channels(region)[:, :1].abs() > 0.33
    region = region.maximum(F.pad(region[:, :, 4:], (0, 0, 0, 4)) * is_cheek)
    # The padding extends the region mostly downward, for long beards.
    region = F.max_pool2d(F.pad(region, (2, 2, 9, 1)), (11, 5), stride=1)
    return F.avg_pool2d(region, 3, stride=1, padding=1)


def _compute_mean_evidence(faces: CanonicalFaces, indices: Tensor) -> Tensor:
    """Return the mean of texture energy plus darkness relative to the cheeks, (1, 1, 160, 160)."""
    sums = []
    for batch_indices in indices.split(32):
        images, valid_mask = faces.get_images(batch_indices)
        log_luma = (compute_luma(images) + 0.04).log()
        darkness = log_luma[:, :, *CHEEK_REGION].mean(dim=(2, 3), keepdim=True) - log_luma
        texture = (log_luma - blur_binomial(log_luma)).abs().clamp(max=0.1)
        weights = blur_binomial(valid_mask) > 0.99
        evidence = (darkness + _TEXTURE_WEIGHT * texture) * weights
        sums.append(torch.cat([evidence, weights], dim=1).sum(dim=0, keepdim=True))
    evidence_sum, weight_sum = torch.stack(sums).sum(dim=0).split(1, dim=1)
    return torch.div(evidence_sum, weight_sum + 1e-3)


def _create_support_mask(device: torch.device) -> Tensor:
    """Return a mask, chosen by eye, that excludes the eyes, nose, ears, collar and background."""
    left, top, right, bottom = CANONICAL_BOX
    x, y = create_pixel_grid(range(top, bottom), range(left, right), device).split(1, dim=1)
    offset_x = (x - 127.5).abs()
    outer_radius = torch.hypot(offset_x / 69, (y - 145).clamp(min=0) / 92)
    inner_radius = torch.hypot(offset_x / 60, (y - 118).clamp(min=0) / 39)
    outline_mask = apply_smoothstep((1 - outer_radius) / 0.12) * apply_smoothstep((y - 108) / 16)
    return outline_mask * apply_smoothstep((inner_radius - 0.92) / 0.12)
