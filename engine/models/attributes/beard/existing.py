"""The recoloring and removal of the facial hair in a photo. Constants were chosen by eye."""

from functools import cached_property

import torch
from torch import Tensor

from engine.models.attributes.beard.lower_face import LowerFace
from engine.models.attributes.beard.separation import compute_jaw_shadow, separate_beard
from engine.models.attributes.beard.skin_model import (
    LOG_OFFSET,
)
from engine.models.attributes.filters import blur_gaussian, blur_weighted, create_noise
from engine.rendering.overlay import Overlay
from engine.rendering.tensor_ops import (
    apply_smoothstep,
    compute_luma,
    compute_weighted_mean,
)


def _match_chroma(colors: Tensor, reference: Tensor, weights: Tensor) -> Tensor:
    """Return `colors` with the chroma that a linear fit to `reference` predicts from their luma."""
    mean = compute_weighted_mean(reference, weights)
    deviations = reference - mean
    luma_deviations = compute_luma(deviations)
    covariance = compute_weighted_mean(deviations * luma_deviations, weights) + 1e-3 * mean
    slope = covariance / (compute_luma(covariance) + 1e-8)
    return mean + slope * compute_luma(colors - mean)


class ExistingBeard:
    """Public maps cover `LowerFace.box` at the frame's scale."""

    def __init__(self, face: LowerFace) -> None:
        self._face = face
        hair, log_skin = separate_beard(face)
        log_error = (face.image + LOG_OFFSET).log() - log_skin
        # A moustache can overhang the upper lip, which then looks darker than predicted.
        is_dark = apply_smoothstep((-blur_gaussian(compute_luma(log_error), 1) - 0.15) / 0.25)
        face_mask = torch.lerp(face.editable_mask, face.create_editable_mask(0.55), is_dark)
        face_mask = face_mask * apply_smoothstep((face.skin_mask - 0.25) / 0.4)
        # Off the usual beard, such as on the neck, more evidence is needed.
        self._prior = face.registration.warp_to_box(face.tables["density"][:, 1:], face.box)
        hair = hair - 0.15 * (1 - 3 * self._prior).clamp(min=0)
        self.region = apply_smoothstep((hair - 0.08) / 0.4) * face_mask
        self.hair = apply_smoothstep((hair - 0.15) / 0.6) * face_mask
        # Shift the prediction to match the bare skin nearby, so that the fill has no seam.
        error = log_error.clamp(-0.25, 0.5)
        bare_weights = (1 - self.region) ** 4 * face_mask**4 + 1e-6
        correction = 0.85 * blur_weighted(error, bare_weights, 4)
        log_skin = log_skin + correction + compute_jaw_shadow(face)
        skin = (log_skin.exp() - LOG_OFFSET).clamp(0, 1)
        self._skin = skin.lerp(_match_chroma(skin, face.image, bare_weights), 0.6).clamp(0, 1)
        # A sparse beard leaves the creases visible, so part of the photo is kept there.
        deviation = (log_error - correction).abs().mean(dim=1, keepdim=True)
        deviation = blur_weighted(deviation, self.region, 3)
        self.region = self.region * (0.55 + 0.45 * apply_smoothstep((deviation - 0.06) / 0.1))
        self.shaved_image = torch.lerp(face.image, self._skin, self.region)

    def render_removal(self, fraction: float) -> Overlay:
        """Return the overlay that blends `fraction` of the way to clean-shaven skin."""
        return Overlay(self._removal_maps * fraction, self._face.box)

    def render_graying(self, gray_color: Tensor, fractions: Tensor) -> Overlay:
        """Return the overlay that gives `fractions` of the dark hair the fine map `gray_color`."""
        maps, coverage = self._graying_maps
        maps = maps.clone()
        maps[:, 2:].addcmul_(coverage, gray_color)
        return Overlay(maps.mul_(fractions), self._face.box)

    def render_darkening(self, fraction: float) -> Overlay:
        """Return the overlay that restores the pigment of `fraction` of the gray hair."""
        return Overlay(self._darkening_maps * fraction, self._face.box)

    @cached_property
    def _local_luma(self) -> Tensor:
        return blur_weighted(compute_luma(self._face.image), self._face.editable_mask, 1.5)

    @cached_property
    def _lit_pigment(self) -> Tensor:
        appearance = self._face.appearance
        shading = compute_luma(self._skin - appearance.black) / compute_luma(appearance.skin)
        return appearance.pigment * shading.clamp(0, 1.3) + appearance.black

    @cached_property
    def _removal_maps(self) -> Tensor:
        face = self._face
        # The photo's own detail stays, attenuated to the amplitude that it has on bare skin.
        luma = compute_luma(face.image)
        local_luma = blur_weighted(luma, face.editable_mask, 2.5)
        amplitude = blur_weighted((luma - local_luma).abs(), face.editable_mask, 2)
        detail_gain = (1.1 * face.appearance.grain / (amplitude + 1e-4)).clamp(max=0.8)
        mottle = create_noise(luma, 0.9, seed=2) * (0.6 * face.appearance.grain)
        offset = self._skin + mottle - detail_gain * local_luma
        maps = torch.cat([detail_gain - 1, -torch.ones_like(luma), offset], dim=1)
        maps = face.upsample(maps * self.region)
        maps[:, 2:].addcmul_(face.fine_grain, maps[:, :1], value=-0.7)
        return maps

    @cached_property
    def _graying_maps(self) -> tuple[Tensor, Tensor]:
        """The maps that turn dark hair black but keep its luma detail, and that hair's coverage."""
        skin_luma = compute_luma(self._skin)
        contrast = (skin_luma - compute_luma(self._lit_pigment)).clamp(min=0.02)
        coverage = (1.3 * (skin_luma - self._local_luma) / contrast + 0.1).clamp(0, 1)
        weights = apply_smoothstep(coverage / 0.3) * self.hair
        offset = self._skin * (1 - coverage) - self._local_luma
        maps = torch.cat([torch.zeros_like(weights), -weights, offset * weights], dim=1)
        return self._face.upsample(maps), self._face.upsample(coverage * weights)

    @cached_property
    def _darkening_maps(self) -> Tensor:
        """The maps that scale gray hair toward the pigment's luma, and give it its chroma."""
        face, black = self._face, self._face.appearance.black
        skin_chroma = self._skin - compute_luma(self._skin)
        chroma = blur_gaussian(face.image - compute_luma(face.image), 0.8)
        # Gray hair has less chroma than the skin. In a monochrome photo, only the prior is left.
        chroma_ratio = (chroma * skin_chroma).sum(dim=1, keepdim=True).add(1e-3)
        chroma_ratio /= skin_chroma.square().sum(dim=1, keepdim=True).add(1e-3)
        weights = (1.5 * (0.85 - chroma_ratio).clamp(min=0) + 0.35 * self._prior).clamp(max=1)
        weights = weights * self.hair
        mean_luma = blur_weighted(compute_luma(face.image - black), weights, 4).clamp(min=0.01)
        color = torch.lerp(self._skin, self._lit_pigment, 0.82) - black
        color = color * (mean_luma / (compute_luma(color) + 1e-3)).clamp(max=1)
        # The texture comes from the photo, since the aging edit smooths a younger face.
        fine_luma = compute_luma(face.head.extract_crop(face.box, face.scale).image - black)
        texture = (fine_luma / face.upsample(mean_luma)).clamp(0, 1.6) ** 1.6
        alpha = face.upsample(weights)
        color = face.upsample(color) * texture + black
        return Overlay.from_premultiplied(color * alpha, alpha, face.box).maps
