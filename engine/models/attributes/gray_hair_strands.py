"""The texture of hair: its measurement, and strands synthesized by line integral convolution.

The constants were chosen by eye.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from engine.arrays import FloatArray
from engine.faces.alignment import EXTENDED_FRAME_PX
from engine.models.attributes.hair_matte import compute_local_mean
from engine.rendering.overlay import Box
from engine.rendering.sampling import sample_rectangle
from engine.rendering.tensor_ops import (
    apply_smoothstep,
    blur_binomial,
    compute_weighted_mean,
    create_pixel_grid,
    downsample_2x,
    upsample_2x,
)

_STEPS_PX = (5.4, 2.7, 1.3, 0.6)
_NOISE_WIDTHS_PX = (1.0, 0.7, 0.45, 0.3)


class HairTexture(NamedTuple):
    """Maps with one cell for 2×2 frame pixels."""

    orientation: Tensor
    """The gradient's direction as a double-angle vector, whose length is its coherence."""
    contrast: Tensor
    """The mean magnitude of the gradient of log luma, per frame pixel."""


class StrandField(NamedTuple):
    """Maps with one cell for 2×2 frame pixels."""

    step: Tensor
    """The strands' tangent. Its length is from near 0 for coils to 1 for straight hair."""
    noise_amplitude: Tensor
    evidence: Tensor
    """From 0 where the photo shows no strands, to 1 where it clearly does."""
    sharpness: float
    """From 0 for a soft print to 1 for a sharp photo."""


def measure_texture(log_luma: Tensor, weights: Tensor) -> HairTexture:
    """Return the texture of `log_luma`, at scale 1. `weights` have half its resolution."""
    # The band-pass filter removes film grain, shading and most of the outline's gradient.
    smoothed = blur_binomial(log_luma - log_luma.mean())
    low_pass = upsample_2x(blur_binomial(downsample_2x(smoothed)))
    dy, dx = torch.gradient(smoothed - low_pass, dim=(2, 3))
    magnitude = torch.hypot(dx, dy) + 1e-4
    # In the double-angle representation, opposite gradients add instead of canceling.
    moments = torch.cat([(dx * dx - dy * dy) / magnitude, 2 * dx * dy / magnitude, magnitude], 1)
    moments = compute_local_mean(downsample_2x(moments), blur_binomial(weights) ** 4 + 1e-9)
    return HairTexture(moments[:, :2] / (moments[:, 2:] + 0.002), moments[:, 2:])


def plan_strands(
    texture: HairTexture, typical_contrast: Tensor, weights: Tensor, blur_px: float
) -> StrandField:
    """Return strands that follow `texture` where it has a direction, or else a default flow."""
    coherence = texture.orientation.norm(dim=1, keepdim=True)
    evidence = apply_smoothstep(coherence / 0.3 - 0.4)
    relative_contrast = texture.contrast / typical_contrast
    sharpness = min(1, max(0, 2 - 2 * blur_px))
    # Contrast without a direction means coils in a sharp photo, but film grain in a soft one.
    coil_weight = sharpness**4 * apply_smoothstep(2 * relative_contrast - 0.5) * (1 - evidence)
    coil_weight = (coil_weight + compute_weighted_mean(coil_weight, weights)).mul(0.7).clamp(max=1)
    density = compute_local_mean(weights.sqrt(), torch.ones_like(weights))
    fullness = (4 * compute_weighted_mean(density, weights) - 1.5).clamp(0.15, 1)
    length = (1 - 0.85 * coil_weight) * fullness.lerp(evidence, 0.5 * evidence)

    orientation = texture.orientation * (0.3 + evidence) + 0.12 * _create_default_flow(weights)
    angle = torch.atan2(orientation[:, 1:], orientation[:, :1]) / 2
    deficit = (1 - relative_contrast.square()).clamp(min=0.25).sqrt()
    return StrandField(
        step=(1.7 - 0.8 * sharpness) * length * torch.cat([-angle.sin(), angle.cos()], dim=1),
        noise_amplitude=(0.115 + 0.07 * sharpness) * deficit * (1.5 + 7 * length).sqrt(),
        evidence=evidence,
        sharpness=sharpness,
    )


def synthesize_strands(detail: Tensor, field: StrandField) -> Tensor:
    """Return `detail` plus noise, both averaged along the strands. This also removes film grain."""
    height, width = detail.shape[2:]
    scale = height // (2 * field.step.shape[2])
    # Rounding the sharpness keeps the cache small.
    noise = _create_noise(scale, _NOISE_WIDTHS_PX[round(3 * field.sharpness)])
    noise = noise.to(detail.device)[..., :height, :width]
    strands = torch.addcmul(detail, F.interpolate(field.noise_amplitude, (height, width)), noise)
    # It is not bilinear, because the tangent's sign is arbitrary.
    step = F.interpolate(scale * field.step, (height, width))
    grid = create_pixel_grid(range(height), range(width), detail.device)
    bounds, points = Box(0, 0, width, height).get_bounds(), torch.empty_like(grid)
    for step_px in _STEPS_PX:
        forward, backward = (
            sample_rectangle(strands, bounds, torch.add(grid, step, alpha=alpha, out=points))
            for alpha in (step_px, -step_px)
        )
        strands = forward.add_(backward)
    strands /= 2 ** len(_STEPS_PX)
    strands.sub_(strands.relu().square(), alpha=0.6)  # Gaps are deeper than highlights are bright.
    return strands.add_(detail - blur_binomial(detail), alpha=0.9 * field.sharpness**2)


def _create_default_flow(weights: Tensor) -> Tensor:
    """Return the unit orientation of wavy hair from a parting at the top of `weights`."""
    height, width = weights.shape[2:]
    points = 2 * create_pixel_grid(range(height), range(width), weights.device)
    top_weights = weights * (-points[:, 1:] / 8).exp()
    dx, dy = torch.split(points - compute_weighted_mean(points, top_weights), 1, dim=1)
    dx = dx + 10  # Most partings are off center.
    wave = 0.2 * torch.sin(dy / 9 + 2 * torch.sin(dx / 11))
    angle = 2 * (wave - torch.atan2(dx, dy.abs() + 8 + dx.square() / 110))
    return torch.cat([angle.cos(), angle.sin()], dim=1)


@cache
def _create_noise(scale: int, width_px: float) -> Tensor:
    """Return seeded noise of strands and locks, which is the same pattern at every scale."""
    noise = _create_white_noise()
    strands, locks = (cv2.GaussianBlur(noise, (0, 0), 2 * width_px * k) for k in (1, 3))
    noise = cv2.resize(
        strands + 1.5 * locks, (scale * EXTENDED_FRAME_PX,) * 2, interpolation=cv2.INTER_CUBIC
    )
    std = cv2.meanStdDev(noise)[1].item()
    with torch.inference_mode(False):  # The cached tensor must also be usable under autograd.
        return torch.from_numpy(noise).div_(std)[None, None]


@cache
def _create_white_noise() -> FloatArray:
    noise = np.random.RandomState(0).standard_normal((2 * EXTENDED_FRAME_PX,) * 2)
    return noise.astype(np.float32)
