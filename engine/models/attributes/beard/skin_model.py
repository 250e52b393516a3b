"""A probabilistic PCA of clean-shaven skin, which predicts the skin under a beard.

It models canonical log colors relative to the cheeks, so it is independent of skin tone.
"""

import torch
from torch import Tensor

from engine.models.attributes.beard.registration import CHEEK_REGION
from engine.rendering.tensor_ops import downsample_2x, upsample_2x

LOG_OFFSET = 0.06
"""Added to colors before their logarithm, to limit the noise of dark pixels."""
_NOISE_VARIANCE = 0.25
"""Chosen by eye. It far exceeds a pixel's residual, since neighboring residuals correlate."""


def compute_relative_colors(images: Tensor) -> tuple[Tensor, Tensor]:
    """Return the log colors (N, 3, 80, 80) of canonical `images` less the cheeks', and those."""
    log_colors = (downsample_2x(images) + LOG_OFFSET).log()
    cheeks = images[:, :, *CHEEK_REGION].flatten(2)[..., ::3].median(dim=2).values
    log_cheeks = (cheeks[..., None, None] + LOG_OFFSET).log()
    return log_colors - log_cheeks, log_cheeks


def predict_skin(relative_colors: Tensor, weights: Tensor, tables: dict[str, Tensor]) -> Tensor:
    """Return the posterior mean of the skin, given the pixels under `weights` (N, 1, 80, 80)."""
    mean, components = tables["skin_mean"], tables["skin_components"]
    basis = components.flatten(1)  # (components, 3 × 40 × 40), scaled by the standard deviations.
    residuals = downsample_2x((relative_colors - mean).clamp(-1.2, 0.7) * weights).flatten(1)
    weighted_basis = basis * downsample_2x(weights).expand(-1, 3, -1, -1).flatten(1)[:, None]
    precision = weighted_basis @ basis.T + _NOISE_VARIANCE * torch.eye(len(basis)).to(basis)
    coefficients = torch.linalg.solve(precision, (residuals @ basis.T)[..., None])[..., 0]
    deviations = (coefficients @ basis).unflatten(1, components.shape[1:])
    return mean + upsample_2x(deviations)


def get_bare_weights(tables: dict[str, Tensor]) -> Tensor:
    """Return the weights of the pixels that are usually skin and never beard, (1, 1, 80, 80)."""
    return tables["skin_probability"] ** 2 * (1 - tables["beard_region"])
