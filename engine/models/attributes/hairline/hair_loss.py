"""The overlay that replaces hair with scalp or background. Constants were chosen by eye."""

import torch.nn.functional as F
from torch import Tensor

from engine.models.attributes.hairline.background import fill_background
from engine.models.attributes.hairline.filters import (
    blur_twice,
    dilate_mask,
    extend_to_border,
)
from engine.models.attributes.hairline.region import Region, Transition
from engine.models.attributes.hairline.scalp import shade_scalp
from engine.rendering.overlay import Overlay
from engine.rendering.tensor_ops import (
    apply_smoothstep,
    blur_binomial,
    compute_luma,
)

_MIN_SLOPE = 1.9


def create_hair_loss(region: Region) -> Transition:
    # The erosion excludes the hair's shadow.
    bare_skin = blur_twice(apply_smoothstep((-dilate_mask(-region.skin, 2) - 0.6) / 0.35))
    forehead = bare_skin**2 * apply_smoothstep((region.heights - 4) / 6) * region.valid_mask
    # The dilation includes wisps of hair.
    near_head = extend_to_border(dilate_mask(region.skin + region.hair, 2), region.valid_mask)
    near_head = apply_smoothstep(5 * blur_binomial(near_head) - 0.4)
    scalp = shade_scalp(region, forehead)
    luma = compute_luma(region.colors)
    bare_skin = bare_skin * (1 - _find_stray_strands(region, luma / (compute_luma(scalp) + 0.01)))

    excess_px = region.excess_px
    is_outside = apply_smoothstep(excess_px / 4 + 0.5)
    # Beside the brows, the overlay fades over a longer distance, so that it leaves no seam.
    is_lateral = apply_smoothstep((region.map_grid[:, :1].abs() - 0.42) / 0.2)
    heights = region.heights - 1 + 12 * is_lateral * region.hair
    mask = apply_smoothstep(heights / (5 + 13 * is_lateral)) * (1 - bare_skin).lerp(
        near_head, is_outside
    )
    # Hair beyond the skull is trimmed first, so that the remaining hair tapers towards the scalp.
    elevations = region.points[:, 1:] / region.radii.clamp(min=0.1)
    trim_rates = 0.012 + 0.04 * apply_smoothstep((0.75 - elevations) / 0.4)
    trim_onsets = region.loss_order.maximum(region.hairline_order) - trim_rates * excess_px - 0.13
    trim_onsets = trim_onsets + 14 * (0.4 - elevations).clamp(min=0) ** 2
    onsets = region.loss_order.lerp(trim_onsets, is_outside)
    slopes = _MIN_SLOPE + 4.5 * apply_smoothstep(excess_px / 4 + 0.3)
    slopes = slopes + 0.7 * apply_smoothstep((0.7 - region.loss_order) / 0.4)
    scalp, excess_px, mask, onsets, slopes, forehead = map(
        region.upsample, (scalp, excess_px, mask, onsets, slopes, forehead)
    )

    detail = region.extract_detail()
    grain_amplitude = (detail.abs() * forehead).sum() / (forehead.sum() + 100 * region.scale**2)
    grain_amplitude = grain_amplitude.clamp(0.008, 0.022)
    grain = grain_amplitude * region.create_noise(1, 0.5, 0.5)
    mottling = 0.008 * region.create_noise(2, 2.5, 1.8) + 0.008 * region.create_noise(3, 8, 5)
    scalp = scalp + (scalp + 0.1) * (grain + mottling)
    background = fill_background(region, near_head)
    edge_px = 0.8 + 3 * region.head.blur_px
    color = scalp.lerp(background, apply_smoothstep(excess_px / edge_px + 0.5))
    # The photo's own dark strands remain longest.
    strands = 0.018 * region.create_strands(4) - 0.15 * detail.clamp(-0.3, 0.3)
    onsets = onsets + (strands + 0.012 * region.create_noise(5, 5, 7)) * 3.5 / slopes
    alpha = mask * region.crop.valid_mask
    maps = Overlay.from_premultiplied(color * alpha, alpha, region.box).maps
    return Transition(maps, onsets, slopes, region.box)


def _find_stray_strands(region: Region, relative_luma: Tensor) -> Tensor:
    """Return the mask of the fringe's tips, which the skin mask includes.

    They are dark pixels and vertical edges that connect to the hair, which a mole does not.
    """
    darkness = apply_smoothstep((0.95 - relative_luma) / 0.12)
    vertical_edges = F.pad(relative_luma.diff(n=2, dim=3).abs(), (1, 1))
    darkness = darkness.maximum(apply_smoothstep(blur_twice(vertical_edges) / 0.03 - 0.8))
    darkness = darkness * apply_smoothstep((region.heights - 2) / 3)
    strands = dilate_mask(apply_smoothstep(4 * region.hair - 0.5), 1)
    for _ in range(12):
        from_above = F.pad(strands, (1, 1, 1, -1))
        reached = from_above[..., :-2].maximum(from_above[..., 1:-1]).maximum(from_above[..., 2:])
        strands = strands.maximum(darkness.minimum(reached))
    return (2 * blur_twice(strands)).clamp(max=1)
