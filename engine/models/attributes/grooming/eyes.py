"""Eyeliner, eyeshadow and eyebrow density for one eye."""

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.grooming import Grooming
from engine.models.attributes.grooming.region import Region
from engine.models.attributes.head import Head, resample_maps
from engine.rendering.overlay import Overlay
from engine.rendering.tensor_ops import apply_smoothstep, compute_weighted_mean

_EYELINER_LOG_GAIN = (-0.95, -0.92, -0.86)
_BRONZE_LOG_GAIN = (-0.18, -0.38, -0.46)
_GRAY_LOG_GAIN = (-0.55, -0.52, -0.42)
_FILLED_BROW_LOG_GAIN = (-0.48, -0.49, -0.48)
_THINNED_BROW_LOG_GAIN = (0.42, 0.42, 0.43)


class Eye:
    def __init__(self, head: Head, scale: int, outline: Tensor, brow: Tensor) -> None:
        """`outline` (8, 2) runs clockwise from the left corner. `brow` (5, 2) is its upper edge."""
        self._region = region = Region(head, scale, torch.cat([outline, brow]))
        visibility = 1 - apply_smoothstep(resample_maps(head.hair_mask, region.box, scale) / 0.7)
        visibility = visibility * apply_smoothstep(
            resample_maps(head.skin_mask, region.box, scale) / 0.6
        )
        # 0 at the inner corner of the eye, and 1 at the outer corner.
        position = (region.x - outline[0, 0]) / (outline[4, 0] - outline[0, 0]).clamp(min=1)
        if brow[:, 0].mean() < head.dense_landmarks[:, 0].mean():
            position = 1 - position
        height = region.y.neg() + region.fit_curve(outline[:5], 2)
        lower_lid = region.fit_curve(torch.cat([outline[4:], outline[:1]]), 2)
        extent = apply_smoothstep(position / 0.35) * apply_smoothstep((1.25 - position) / 0.3)
        line_width = region.edge_width_px / 2 + 0.6
        upper_line = _compute_gaussian(height - 0.9, line_width + 0.5 * position.clamp(0, 1))
        lower_line = _compute_gaussian(region.y - lower_lid - 1.2, line_width)
        lower_line = (
            lower_line * apply_smoothstep(position) * apply_smoothstep((1.1 - position) / 0.2)
        )
        self._eyeliner = visibility * (extent * upper_line).maximum(0.35 * lower_line)
        extent = apply_smoothstep((position + 0.1) / 0.6) * apply_smoothstep(
            (1.35 - position) / 0.45
        )
        lid = region.compute_step(height) * _compute_gaussian((height - 2).clamp(min=0), 4.5)
        self._eyeshadow = visibility * (extent * lid).maximum(0.4 * lower_line)
        filling, thinning = _compute_brow_densities(region, brow, height, scale)
        self._brow_filling = visibility * filling
        # The frame of glasses is as dark as an eyebrow, and must not be lightened.
        self._brow_thinning = visibility * thinning * (1 - head.attributes.glasses)

    def render_grooming(self, grooming: Grooming) -> Overlay:
        return self._region.create_overlay(
            [
                (self._eyeliner * grooming.eyeliner, _EYELINER_LOG_GAIN),
                (self._eyeshadow * grooming.bronze_eyeshadow, _BRONZE_LOG_GAIN),
                (self._eyeshadow * grooming.gray_eyeshadow, _GRAY_LOG_GAIN),
                (self._brow_filling * max(grooming.brow_density, 0), _FILLED_BROW_LOG_GAIN),
                (self._brow_thinning * max(-grooming.brow_density, 0), _THINNED_BROW_LOG_GAIN),
            ]
        )


def _compute_brow_densities(
    region: Region, brow: Tensor, height_above_eye: Tensor, scale: int
) -> tuple[Tensor, Tensor]:
    """Return the densities that fill in and thin the eyebrow. Both follow its own dark pixels."""
    depth = region.y - region.fit_curve(brow, 3) - 3.5  # Below the eyebrow's center line.
    end_distance = torch.minimum(region.x - brow[:, 0].min(), brow[:, 0].max() - region.x)
    band = apply_smoothstep((end_distance + 3) / 8) * apply_smoothstep((height_above_eye - 3) / 4)
    band = (band * apply_smoothstep((8 - depth.abs()) / 4))[None, None]
    # A vertical closing removes the eyebrow, and preserves the shading of the skin around it.
    kernel_size, padding = (14 * scale + 1, 1), (7 * scale, 0)
    log_skin = F.max_pool2d(region.blur_maps(region.log_luma, 0.8), kernel_size, 1, padding)
    log_skin = -F.max_pool2d(-log_skin, kernel_size, 1, padding)
    darkness = (log_skin - region.log_luma).clamp(0, 1.2) * band
    hair = (darkness / (2 * compute_weighted_mean(darkness, band + 1e-6) + 0.05)).clamp(max=1)
    # Copies of the hairs, shifted vertically, thicken the eyebrow with its own texture.
    shifted_hair = hair.roll(2 * scale, dims=2).maximum(hair.roll(-scale, dims=2))
    filling = band * (0.6 * hair + 0.6 * (shifted_hair - hair).clamp(min=0) + 0.2 * shifted_hair)
    thinning = region.blur_maps(darkness, 0.6) * (0.5 + 0.7 * apply_smoothstep(0.5 + depth / 5))
    return filling, thinning


def _compute_gaussian(distance: Tensor, width: Tensor | float) -> Tensor:
    return (distance / width).square().neg().exp()
