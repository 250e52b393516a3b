"""The shading of a bare scalp, from the fitted tables and the subject's own skin."""

import torch
from torch import Tensor

from engine.models.attributes.hairline.filters import (
    inpaint_maps,
)
from engine.models.attributes.hairline.lighting import (
    from_log_colors,
    measure_lighting,
    to_log_colors,
)
from engine.models.attributes.hairline.region import Region
from engine.models.attributes.hairline.skull import sample_scalp_maps
from engine.models.attributes.weights import load_tables
from engine.rendering.tensor_ops import compute_luma, compute_weighted_mean

# Chosen by eye. The mean over many heads has less contrast than any one of them.
_RIM_DARKENING = 0.22
_DESATURATION = 0.08
_PRIOR_WEIGHT = 0.006
_PRIOR_CELL_COUNT = 75


def shade_scalp(region: Region, forehead: Tensor) -> Tensor:
    """Return the RGB of a scalp that continues the skin under the weights `forehead`."""
    lighting = measure_lighting(region.head)
    shading = load_tables("hairline", forehead.device)["shading"]
    shading = (shading * lighting.features[:, None, None, None]).sum(dim=0, keepdim=True)
    shading = sample_scalp_maps(shading, region.map_grid)
    shading = shading - _RIM_DARKENING * region.radii.clamp(max=1) ** 5
    predicted = lighting.log_color + shading * lighting.color_slope
    residual = to_log_colors(region.colors) - predicted
    # Stray strands are darker than the skin, so bright pixels get more weight.
    luma_residual = compute_luma(residual)
    deviation = luma_residual - inpaint_maps(luma_residual, 0.05 * forehead + 1e-6)
    forehead = forehead * torch.sigmoid(20 * deviation + 2)
    # With distance from the forehead, the residual decays to its mean.
    mean = (residual * forehead).sum((2, 3), keepdim=True) / (forehead.sum() + _PRIOR_CELL_COUNT)
    weights = forehead + _PRIOR_WEIGHT
    residual = inpaint_maps((residual * forehead + _PRIOR_WEIGHT * mean) / weights, 0.3 * weights)
    scalp = from_log_colors(predicted + residual)
    scalp = scalp.lerp(compute_luma(scalp), _DESATURATION * (region.heights / 40).clamp(0, 1))
    return (scalp + _compute_sheen(region, lighting.features, scalp, forehead)).clamp(0, 1)


def _compute_sheen(region: Region, features: Tensor, scalp: Tensor, forehead: Tensor) -> Tensor:
    """Return a highlight that is as strong as the nose's, on the side that faces the light."""
    _, _, highlight, inner_asymmetry, outer_asymmetry = features
    u, v = region.points.split(1, dim=1)
    u = u - (0.4 * (inner_asymmetry + outer_asymmetry)).clamp(-0.4, 0.4) - 0.4 * region.yaw
    shape = torch.exp(-((u / 0.3) ** 2) - ((v - 0.66) / 0.17) ** 2)
    luma = compute_luma(scalp)
    strength = (0.14 + 0.5 * highlight).clamp(0.08, 0.3)
    mean_luma = compute_weighted_mean(luma, shape)
    sheen: Tensor = shape * (1 - forehead) * strength * 2.5 * mean_luma * (1 - luma).clamp(min=0)
    return sheen
