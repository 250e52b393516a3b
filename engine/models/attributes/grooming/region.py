"""A crop around a facial feature, with the coordinates that its masks are computed on."""

import numpy as np
import torch
from torch import Tensor

from engine.models.attributes.filters import blur_gaussian
from engine.models.attributes.head import Head
from engine.rendering.overlay import Box, Overlay
from engine.rendering.tensor_ops import apply_smoothstep, compute_luma

_MARGIN_PX = 14


class Region:
    """Maps have the shape (1, C, H, W) and cover `box`. Lengths are in frame pixels."""

    def __init__(self, head: Head, scale: int, landmarks: Tensor) -> None:
        left, top = (landmarks.amin(dim=0) - _MARGIN_PX).int().tolist()
        right, bottom = (landmarks.amax(dim=0) + _MARGIN_PX).int().tolist()
        self.box = Box(left, top, right, bottom)
        self.image, self.valid_mask = head.extract_crop(self.box, scale)
        self.log_luma = (compute_luma(self.image) + 0.03).log()
        rows, columns = (torch.arange(size).to(self.image) for size in self.image.shape[2:])
        self.x = left + (columns + 0.5) / scale - 0.5
        self.y = top + (rows[:, None] + 0.5) / scale - 0.5
        self.edge_width_px = max(1.2, 2.5 * head.blur_px)
        self._scale = scale

    def fit_curve(self, points: Tensor, degree: int) -> Tensor:
        """Return the y, for each column, of a polynomial fitted to `points` (N, 2)."""
        x, y = points.double().cpu().numpy().T
        columns = self.x.cpu().numpy().clip(x.min(), x.max())
        curve: Tensor = self.x.new_tensor(np.polynomial.Polynomial.fit(x, y, degree)(columns))
        return curve

    def compute_step(self, distance_px: Tensor) -> Tensor:
        """Return 1 for positive distances and 0 for negative ones, with the photo's edge width."""
        return apply_smoothstep(0.5 + distance_px / (2 * self.edge_width_px))

    def blur_maps(self, maps: Tensor, sigma_px: float) -> Tensor:
        return blur_gaussian(maps, sigma_px * self._scale)

    def create_overlay(self, pigments: list[tuple[Tensor, tuple[float, float, float]]]) -> Overlay:
        """Return the overlay for pairs of a density map and the log RGB gain at density 1.

        A gain preserves the photo's texture, shading and color cast.
        """
        densities = torch.cat([density for density, _ in pigments], dim=1) * self.valid_mask
        log_gains = densities.new_tensor([log_gain for _, log_gain in pigments])
        gain = torch.einsum("nphw,pc->nchw", densities, log_gains).exp()
        luma_gain = compute_luma(gain - 1)
        offset = self.image * (gain - 1 - luma_gain)
        return Overlay(torch.cat([luma_gain, luma_gain, offset], dim=1), self.box)
