"""Supervision targets for the eight components of a `tuned` MUNIT style vector.

Without supervision the decoder encodes the style in patterns that no real face has, and a
reference photo has no effect. Each component is therefore tied to the brightness or saturation of
a face region that varies within each sex. `_REGIONS` has the order of `StyleComponents`.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from engine.models.canonical_face import get_frame_coordinates

_BRIGHTNESS = 0
_SATURATION = 1
# The standard deviations that a style value of 1 represents. Lighting causes the other variance.
_STYLE_SCALE = 0.7


class _Region(NamedTuple):
    """A Gaussian window, mirrored about the midline. Lengths are in frame pixels."""

    channel: int
    midline_distance: float
    center_y: float
    radius_x: float
    radius_y: float


_REGIONS = {
    "eyebrows": _Region(_BRIGHTNESS, 30, 99, 17, 5),
    "eyelids": _Region(_BRIGHTNESS, 30, 109, 14, 4),
    "eyeshadow": _Region(_SATURATION, 30, 108, 14, 5),
    "mustache": _Region(_BRIGHTNESS, 0, 165, 24, 4),
    "lips": _Region(_BRIGHTNESS, 0, 179, 20, 6),
    "lipstick": _Region(_SATURATION, 0, 179, 20, 6),
    "chin": _Region(_BRIGHTNESS, 0, 199, 22, 8),
    "jaw": _Region(_BRIGHTNESS, 36, 184, 9, 15),
}


class StyleEstimator:
    """Computes style vectors as region means that are standardized within each sex."""

    def __init__(self, reference_inputs: Tensor) -> None:
        """`reference_inputs` are encoder inputs of real faces: half female, then half male."""
        x, y = get_frame_coordinates(reference_inputs.shape[-1])
        kernels = torch.zeros(len(_REGIONS), *reference_inputs.shape[1:])
        for kernel, region in zip(kernels, _REGIONS.values(), strict=True):
            dx = (abs(x - x.mean()) - region.midline_distance) / region.radius_x
            dy = (y[:, None] - region.center_y) / region.radius_y
            window = torch.exp(-(dx**2 + dy**2))
            kernel[region.channel] = window / window.sum()
        self._kernels = kernels.to(reference_inputs.device)
        std, self._mean = torch.std_mean(
            self._compute_region_means(reference_inputs), dim=1, keepdim=True, correction=0
        )
        self._scale = _STYLE_SCALE * std.clamp(min=0.1)

    def estimate_styles(self, inputs: Tensor, *, is_translated: bool = False) -> Tensor:
        """Return (N, 8). The first half of `inputs` is female, or male if `is_translated`."""
        mean = self._mean.flip(0) if is_translated else self._mean
        scale = self._scale.flip(0) if is_translated else self._scale
        return ((self._compute_region_means(inputs) - mean) / scale).flatten(0, 1)

    def _compute_region_means(self, inputs: Tensor) -> Tensor:
        """Return (2, N / 2, 8), where the first dimension is the half of the batch."""
        region_means = inputs.float().flatten(1) @ self._kernels.flatten(1).T
        return torch.unflatten(region_means, 0, (2, -1))
