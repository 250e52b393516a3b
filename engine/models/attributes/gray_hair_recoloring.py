"""The change of hair to another color, which keeps its own shading and strands.

The colors, lighting, texture contrast and onset are fitted. The constants were chosen by eye.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from engine.faces.alignment import EYE_MIDPOINT
from engine.models.attributes import gray_hair_strands
from engine.models.attributes.gray_hair_colors import (
    CHROMA_OFFSET,
    HairKind,
    Palette,
    predict_color,
)
from engine.models.attributes.hair_matte import (
    compute_hair_matte,
    compute_local_mean,
    downsample_by,
    normalize_masks,
)
from engine.models.attributes.head import Head, resample_maps
from engine.models.attributes.weights import load_tables
from engine.rendering.overlay import Box, Overlay
from engine.rendering.sampling import resize_maps
from engine.rendering.tensor_ops import (
    apply_smoothstep,
    blur_binomial,
    compute_luma,
    compute_weighted_mean,
    downsample_2x,
)

_CHROMA_REPLACEMENT = 0.92
_CHROMA_RATE = 2.0  # Chroma changes faster than luma, since lightened brown would look mauve.


class Recoloring(NamedTuple):
    """A complete change of color. Maps have the shape (1, C, H, W), and tile `box`."""

    box: Box
    tint: Tensor
    """The RGB that accompanies a unit change of luma, (1, 3, 1, 1)."""
    luma_change: Tensor
    lead: Tensor
    """From -1 where the hair changes last to 1 where it changes first."""
    chroma_maps: Tensor
    """`Overlay.maps` that replace the chroma."""

    def create_overlay(self, fraction: float) -> Overlay:
        luma_fraction = self.lead.mul(fraction * (1 - fraction)).add_(fraction)
        maps = self.chroma_maps * (1 - (1 - fraction) ** _CHROMA_RATE)
        maps[:, 2:].addcmul_(luma_fraction.mul_(self.luma_change), self.tint)
        return Overlay(maps, self.box)


class HairRecolorer:
    """Holds the measurements of the hair in `box`. Coarse maps have a cell for 2×2 frame pixels."""

    def __init__(self, head: Head, box: Box, scale: int, palette: Palette) -> None:
        self._head, self._box, self._palette = head, box, palette
        crop = head.extract_crop(box, scale)
        self._image = crop.image
        self._matte = compute_hair_matte(head, box, crop)
        self._luma = compute_luma(self._matte.foreground)
        weights = self._matte.coarse_weights
        tables = downsample_2x(resample_maps(load_tables("gray_hair", weights.device)["maps"], box))
        self._lighting, self._onset, typical_contrast = torch.split(tables, 1, dim=1)
        frame_luma = downsample_by(self._luma, scale)
        self._local_mean = compute_local_mean(downsample_2x(frame_luma), weights)
        self._mean = compute_weighted_mean(self._local_mean, weights)
        # Ratios of luma are measured from below the photo's black, to limit noise in shadows.
        self._origin = 0.9 * palette.black_luma - 0.06
        log_luma = (frame_luma - self._origin).clamp(min=0.03).log()
        texture = gray_hair_strands.measure_texture(log_luma, weights)
        field = gray_hair_strands.plan_strands(texture, typical_contrast, weights, head.blur_px)
        self._evidence = field.evidence

        local_mean, detail_gain = self._upsample_maps(self._local_mean, 0.1 + 0.23 * field.evidence)
        self._difference = self._luma - local_mean
        detail = torch.tanh(1.8 * self._difference / (local_mean - self._origin).clamp_(min=0.03))
        detail.mul_(self._matte.alpha.square()).mul_(detail_gain)
        self._strands = gray_hair_strands.synthesize_strands(detail, field)

    def recolor_hair(self, kind: HairKind) -> Recoloring:
        color = predict_color(self._palette, kind)
        change_luma = self._lighten_hair if kind == "gray" else self._darken_hair
        target, opacity, lead = change_luma(color[0])
        alpha = self._matte.alpha * opacity
        chroma_weight = _CHROMA_REPLACEMENT * self._matte.chroma_alpha * opacity
        chroma = color[None, 1:, None, None]
        chroma_maps = alpha.new_zeros(1, 5, *alpha.shape[2:])
        chroma_maps[:, 1:2] = -chroma_weight
        # The gain also removes the chroma of what shows through the hair. The offset restores it.
        offset = torch.sub(self._image, self._matte.foreground, out=chroma_maps[:, 2:])
        offset.sub_(compute_luma(offset)).addcmul_(self._luma + CHROMA_OFFSET, chroma)
        offset.mul_(chroma_weight)
        luma_change = target.sub_(self._luma).mul_(alpha)
        return Recoloring(self._box, 1 + chroma, luma_change, lead, chroma_maps)

    def _lighten_hair(self, gray_luma: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the luma of fully gray hair, its opacity, and `Recoloring.lead`."""
        origin, local_mean = self._origin, self._local_mean
        level = gray_luma.maximum(self._mean)
        mean_range = (self._mean - origin).clamp(min=0.03)
        lift = apply_smoothstep(((level - origin).clamp(min=0.03) / mean_range).log() / 0.9)
        shading = ((local_mean - origin) / mean_range).clamp(min=0.1) ** (1 - 0.3 * lift)
        # Roots and the hair beside the face and neck are in shadow, which dark hair does not show.
        skin = downsample_2x(resample_maps(self._head.skin_mask, self._box))
        occlusion = 0.7 * compute_local_mean(skin, torch.ones_like(skin))
        lighting = (lift * (0.8 * self._lighting - occlusion + 0.05)).exp()
        white = (level + 0.25).maximum(self._palette.white_luma).clamp(max=1)
        broad = (origin + (level - origin) * shading * lighting).minimum(white - 0.12)
        broad = broad.maximum(local_mean)
        # As in a screen blend, bright pixels change least, so errors of the matte make no halo.
        compression = (broad - local_mean) / (white - local_mean).clamp(min=0.1)
        broad, compression, opacity, lead = self._upsample_maps(
            broad, compression, 1 - lift * self._estimate_error_probability(), 5 * self._onset
        )
        strands = lift * self._strands
        target = (broad + self._difference).addcmul_(compression, self._difference.relu(), value=-1)
        target.addcmul_(broad - self._palette.black_luma, strands)
        return target, opacity, lead.add(strands, alpha=4).clamp_(-1, 1)

    def _estimate_error_probability(self) -> Tensor:
        """Return the coarse probability that dark "hair" is a shadow or the background."""
        weights, uncertainty = self._matte.coarse_weights, self._matte.coarse_uncertainty
        y = self._box.top + 2 * torch.arange(weights.shape[2], device=weights.device)[:, None]
        prior = 0.15 + 0.7 * (apply_smoothstep((y - EYE_MIDPOINT[1]) / 50) + uncertainty)
        evidence = compute_local_mean(self._evidence, weights)
        evidence = (evidence + compute_weighted_mean(evidence, weights)).clamp(max=1)
        return 1 - (1 - prior.clamp(max=1) * (1 - evidence)) * (1 - 0.3 * uncertainty)

    def _darken_hair(self, natural_luma: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the luma of hair in its natural color, its opacity, and `Recoloring.lead`."""
        black, hair_mask = self._palette.black_luma, self._head.hair_mask
        mean_range = (self._mean - black).clamp(min=0.02)
        # Darkening exposes every error of the mask, so it is weaker if the mask is uncertain.
        min_ratio = (1.9 - 2.3 * compute_weighted_mean(hair_mask, hair_mask)).clamp(0.25, 0.38)
        ratio = ((natural_luma - black) / mean_range).maximum(min_ratio).clamp(max=1)
        # Dark hair has more contrast than gray hair, because its highlights keep their brightness.
        shading = (self._luma - black).clamp_(min=0).div_(mean_range).pow_(1.4 - 0.4 * ratio)
        strands = 2.2 * (1 - ratio) * self._strands
        target = (shading.mul_(ratio * mean_range).mul_(strands.exp()) + black).minimum(self._luma)
        # Color cannot separate white hair from skin, so the hairline is gradual.
        skin, hair = torch.split(blur_binomial(normalize_masks(self._head)), 1, dim=1)
        opacity = resample_maps(1.5 * hair / (hair + skin + 1e-3) - 0.25, self._box)
        opacity = self._upsample_maps(opacity)[0].clamp_(0, 1)
        return target, opacity, strands.mul_(-2).clamp_(-1, 1)

    def _upsample_maps(self, *maps: Tensor) -> list[Tensor]:
        return [resize_maps(each, self._image.shape[2:]) for each in maps]
