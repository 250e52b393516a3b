"""The overlay that covers a bare scalp with cropped hair. Constants were chosen by eye."""

import torch
from torch import Tensor

from engine.models.attributes.hairline.filters import (
    blur_twice,
    inpaint_maps,
)
from engine.models.attributes.hairline.region import Region, Transition
from engine.rendering.overlay import Overlay
from engine.rendering.tensor_ops import (
    apply_smoothstep,
    blur_binomial,
    compute_luma,
    compute_weighted_mean,
)

_MAX_YAW = 0.45  # The masks miss the back of a head that is turned farther.


def is_regrowth_plausible(region: Region) -> bool:
    """Return whether the masks confirm a bare crown, on a head that is nearly frontal."""
    if abs(region.yaw) > _MAX_YAW:
        return False
    is_crown = (region.points[:, :1].abs() < 0.4) & (region.points[:, 1:] > 0.6)
    return bool((region.skin * is_crown).sum() > (region.hair * is_crown).sum())


def create_regrowth(region: Region) -> Transition:
    """Return white hair, for `apply_hair_color`.

    The threshold is a negated `Region.hairline_order`.
    """
    # A low contour of the blurred mask lies about 3 px outside the head: the hair's thickness.
    head_mask = (
        blur_twice(region.skin + region.hair) / blur_twice(region.valid_mask).clamp(0.3) ** 2
    )
    v = region.points[:, 1:]
    skull_mask = (0.4 - region.excess_px / 14).clamp(0, 1) * apply_smoothstep((v - 0.3) / 0.4)
    head_mask = head_mask.maximum(skull_mask)
    head_mask = head_mask + 0.33 * apply_smoothstep(v / 0.7)
    density = apply_smoothstep((v + 0.12) / 0.45)
    weights = region.skin**4 * (v > 0.2) + 1e-6
    luma = blur_binomial(inpaint_maps(compute_luma(region.colors), weights))
    shading = (luma / compute_weighted_mean(luma, weights).clamp(min=0.05)).clamp(0.4, 1.4)
    # A young hairline is straighter than the mean, and the sides stay behind the temples.
    temples = torch.exp(-(((region.map_grid[:, :1].abs() - 0.5) / 0.25) ** 2))
    onsets = 0.2 * temples - region.hairline_order
    head_mask, density, shading, onsets = map(
        region.upsample, (head_mask, density, shading, onsets)
    )
    # The texture is nearly isotropic, so that it suits both straight and coiled hair.
    stubble = region.create_noise(7, 0.6, 0.9)
    strands = region.create_strands(6)
    tufts = region.create_noise(8, 1.8, 2.4)
    texture = (0.55 * stubble + 0.3 * strands + 0.3 * tufts) / max(1, 1.8 * region.head.blur_px)
    edge_width = 0.15 + 0.1 * region.head.blur_px
    alpha = apply_smoothstep((head_mask + 0.03 * texture - 0.6) / edge_width + 0.5)
    alpha = alpha * density * (0.93 - 0.03 * texture).clamp(max=1) * region.crop.valid_mask
    factors = (alpha * shading * (0.2 * texture - 0.15).exp()).expand(-1, 3, -1, -1)
    maps = Overlay.from_premultiplied(factors, alpha, region.box).maps
    return Transition(maps, onsets + 0.022 * texture, onsets.new_tensor(3.2), region.box)


def apply_hair_color(overlay: Overlay, color: Tensor) -> Overlay:
    """Return an overlay of `create_regrowth` with its offsets scaled by `color`, in place."""
    overlay.maps[:, 2:] *= color
    return overlay
