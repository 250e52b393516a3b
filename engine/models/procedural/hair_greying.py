"""Procedural hair greying, computed from the photo.

Training photos of old people often show dyed hair or hats, so an unconstrained generator barely
greys hair, and a constrained one adds a flat haze. This edit preserves the hair's shading, stays
within the hair matte, and adds strand texture along the hair's orientation.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from engine.models.aging import AgeCondition
from engine.models.base import Latent
from engine.models.procedural.appearance import Appearance
from engine.models.procedural.hair_matte import blur_and_downsample_4x
from engine.models.procedural.hair_strands import create_strand_texture
from engine.rendering.sampling import resize_maps
from engine.rendering.tensor_ops import (
    blur_binomial,
    compute_luma,
    compute_weighted_mean,
    downsample_2x,
    downsample_4x,
    project_onto_hue,
    upsample_2x,
)
from engine.transfers import get_constant, upload_array

# Ages, and the fraction of grey hair at each. Chosen, not fitted to data.
_GREY_FRACTION_CURVE = ((32, 45, 55, 65, 75, 90), (0.0, 0.14, 0.4, 0.66, 0.86, 0.95))
_GREY_LEVEL = 0.5  # As a fraction of the photo's luma range.
_MAX_DESATURATION = 0.75  # As a fraction of the hair's chroma.
_MIN_SKIN_HUE_FRACTION = 0.42  # Neutral grey appears blue beside warm skin.
_JAW_Y_PX = 50  # Below the frame's center.
_TEMPLE_X_PX = 80  # From the frame's center.
_JAW_ATTENUATION = (0.3, 0.9)  # The fraction of greying removed at the jaw, for each of `SEXES`.


@dataclass(frozen=True, eq=False)
class HairGreying(Latent):
    """Maps for fully grey hair. S is the side of the frame, with or without its margin."""

    matte: Tensor
    """The hair's alpha, (N, 1, S, S)."""
    offset: Tensor
    """The RGB offset that brightens the hair to grey, (N, 3, S, S)."""
    color_cast: Tensor
    """The chroma of the photo's color cast, which grey hair retains, (N, 3, S, S)."""
    strand_texture: Tensor
    """Oriented noise with a standard deviation of at most about 1, (N, 1, S, S)."""


def analyze_hair_greying(
    frames: Tensor, valid_mask: Tensor, hair_matte: Tensor, appearance: Appearance
) -> HairGreying:
    """Return the greying maps of `frames`. `hair_matte` has half their resolution."""
    luma = compute_luma(frames)
    coarse_luma = downsample_4x(luma)
    coarse_mask = valid_mask[:, :, 2::4, 2::4]
    black_level = (coarse_luma + 1 - coarse_mask).amin(dim=(2, 3), keepdim=True)
    white_level = downsample_2x(coarse_luma * coarse_mask).amax(dim=(2, 3), keepdim=True)
    luma_range = (white_level - black_level).clamp(min=0.1)
    hair_luma = compute_weighted_mean(coarse_luma, downsample_2x(hair_matte) ** 2 + 1e-5)

    # Grey hair keeps the original shading, relative to the mean hair luma.
    shading = torch.tanh((luma - hair_luma) / (0.9 * (hair_luma - black_level) + 0.05 * luma_range))
    strand_texture = create_strand_texture(downsample_2x(luma), hair_matte)
    strand_texture = strand_texture * _compute_smoothness(shading) * appearance.sharpness**2
    top_lighting = 1 - 0.25 * torch.tanh(_create_row_offsets(luma) / 70 + 0.5)
    modulation = 0.9 + 0.5 * shading + 0.06 * strand_texture
    grey_luma = black_level + luma_range * _GREY_LEVEL * top_lighting * modulation

    skin_hue = appearance.skin_hue
    coarse_colors = downsample_4x(frames)
    bright_mask = coarse_mask * (coarse_luma > black_level + luma_range / 3)
    dark_mask = coarse_mask * (coarse_luma < black_level + luma_range / 8)
    bright_cast = _estimate_color_cast(coarse_colors, bright_mask, skin_hue)
    # A faded print has a raised black level, and its darkest pixels show the cast.
    dark_cast = _estimate_color_cast(coarse_colors, dark_mask, skin_hue)
    cast_fraction = bright_cast.maximum(
        dark_cast * (2 * black_level / luma_range - 0.5).clamp(0, 1)
    )
    hue_fraction = _MIN_SKIN_HUE_FRACTION + (1 - _MIN_SKIN_HUE_FRACTION) * cast_fraction
    matte = upsample_2x(hair_matte)
    return HairGreying(
        matte=matte,
        offset=matte * (grey_luma - luma).clamp(min=0) * (1 + hue_fraction * skin_hue),
        color_cast=luma * (cast_fraction * skin_hue),
        strand_texture=strand_texture,
    )


def compute_hair_tones(greying: HairGreying, condition: AgeCondition) -> Tensor | None:
    """Return `Edit.hair_tones`, or None if no sample's grey fraction increases."""
    source_fraction = np.interp(np.asarray(condition.from_age), *_GREY_FRACTION_CURVE)
    target_fraction = np.interp(np.asarray(condition.to_age), *_GREY_FRACTION_CURVE)
    if (target_fraction <= source_fraction).all():
        return None
    matte = greying.matte
    added_fraction = ((target_fraction - source_fraction) / (1 - source_fraction)).clip(min=0)
    fraction = upload_array(added_fraction, matte.device)[:, None, None, None]
    # The face analyzer misclassifies dark collars and shadows as hair. Few men have hair at jaw
    # level, and long hair greys last at its ends, so attenuate the edit there.
    sex_indices = condition.get_sex_indices(matte.device)
    attenuation = get_constant(_JAW_ATTENUATION, matte.device)[sex_indices, None, None, None]
    y = _create_row_offsets(matte)
    outside_scalp_px = torch.maximum(y - _JAW_Y_PX, y.T.abs() - _TEMPLE_X_PX + y / 2)
    fraction = fraction * (1 - attenuation * torch.sigmoid(outside_scalp_px / 9))
    # The variation between strands peaks when half of the hair is grey.
    strand_fraction = torch.addcmul(
        fraction, greying.strand_texture, 0.25 * fraction * (1 - fraction)
    )
    log_saturation = torch.log1p(-_MAX_DESATURATION * (1 - (1 - fraction) ** 1.6)) * matte
    offset = torch.addcmul(
        strand_fraction * greying.offset, -log_saturation.expm1(), greying.color_cast
    )
    return torch.cat([log_saturation, offset], dim=1)


def _compute_smoothness(shading: Tensor) -> Tensor:
    """Return weights in (0, 1] that are low where `shading` already has fine texture."""
    high_pass = shading - blur_binomial(blur_binomial(shading))
    texture_energy = blur_and_downsample_4x(downsample_4x(high_pass.abs()))
    return resize_maps(torch.exp(-12 * texture_energy), shading.shape[2:])


def _estimate_color_cast(colors: Tensor, mask: Tensor, hue: Tensor) -> Tensor:
    """Return the fraction of `hue` in the most neutral pixels of `mask`, shape (N, 1, 1, 1)."""
    hue_fractions = project_onto_hue(colors, compute_luma(colors), hue)
    masked_fractions = torch.where(mask > 0, hue_fractions, torch.nan)
    low_quantile = masked_fractions.flatten(1).nanquantile(0.03, dim=1)
    return low_quantile.nan_to_num().clamp(0, 1)[:, None, None, None]


def _create_row_offsets(maps: Tensor) -> Tensor:
    """Return the y of each row of `maps` relative to the center, shape (H, 1)."""
    height = maps.shape[2]
    return torch.arange(height, device=maps.device)[:, None] - height / 2
