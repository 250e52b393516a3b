"""The fit of the clean-shaven skin model."""

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models.attributes.beard.skin_model import compute_relative_colors
from engine.models.attributes.filters import blur_weighted
from engine.models.canonical_face import symmetrize_maps
from engine.rendering.tensor_ops import (
    apply_smoothstep,
    compute_luma,
    create_coordinate_channels,
    downsample_2x,
)
from training.attributes.beard.faces import CanonicalFaces

_COMPONENT_COUNT = 32
_SHARPENING = 0.6  # Chosen by eye.


def fit_skin_model(faces: CanonicalFaces) -> dict[str, Tensor]:
    """Return the mean and the principal components of the clean-shaven faces."""
    colors, weights = [], []
    for indices in (faces.beard_values == 0).nonzero()[:, 0].split(64):
        images, valid_mask = faces.get_images(indices)
        colors.append(compute_relative_colors(images)[0])
        weights.append(_compute_skin_weights(colors[-1]) * downsample_2x(valid_mask) ** 8)
    all_colors, all_weights = torch.cat(colors), torch.cat(weights)
    color_sum = symmetrize_maps((all_colors * all_weights).mean(dim=0, keepdim=True))
    weight_sum = symmetrize_maps(all_weights.mean(dim=0, keepdim=True)) + 1e-6
    mean = _extrapolate(color_sum / weight_sum, (20 * weight_sum).clamp(max=1))
    coarse_weights = downsample_2x(all_weights)
    residuals = downsample_2x((all_colors - mean) * all_weights) / (coarse_weights + 1e-6)
    residuals = _extrapolate(residuals, coarse_weights)
    rows = torch.cat([residuals, residuals.flip(3)]).flatten(1)
    _, singular_values, vectors = torch.svd_lowrank(rows, min(_COMPONENT_COUNT, len(rows)), 3)
    components = (vectors * singular_values).T / len(rows) ** 0.5
    return {
        # Unsharp masking restores the creases, which averaging softens.
        "skin_mean": mean + _SHARPENING * (mean - blur_weighted(mean, weight_sum, 3)),
        "skin_components": components.unflatten(1, residuals.shape[1:]),
        "skin_probability": weight_sum,
    }


def _compute_skin_weights(relative_colors: Tensor) -> Tensor:
    """Return a mask, chosen by eye, of the skin-colored pixels in the lower face and neck."""
    x, y = create_coordinate_channels(relative_colors[:1]).split(1, dim=1)
    face = apply_smoothstep((1 - torch.hypot(x / 0.77, (y + 0.45).clamp(min=0) / 0.97)) / 0.06)
    neck = apply_smoothstep((0.52 - x.abs()) / 0.1)
    luma = compute_luma(relative_colors)
    chroma_distance = (relative_colors - luma).norm(dim=1, keepdim=True)
    similarity = torch.clamp(2 - chroma_distance / 0.15, 0, 1) * (3 + 2 * luma).clamp(0, 1)
    # On the neck, anything brighter than the cheeks is a collar.
    region = face.maximum(neck * F.hardsigmoid(-30 * luma))
    return region * similarity * apply_smoothstep((y + 0.68) / 0.08)


def _extrapolate(maps: Tensor, weights: Tensor) -> Tensor:
    return torch.lerp(blur_weighted(maps, weights, 2), maps, weights)
