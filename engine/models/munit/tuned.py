"""MUNIT with DIN and CBAM, `tuned` preset.

The decoders output skin tone maps instead of pixels, as a residual over the difference between the
two sexes' mean faces. The maps are masked to the skin, so hair, eyes and background keep their
colors.
"""

from dataclasses import dataclass, replace
from typing import override

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models.aging import AgeCondition
from engine.models.base import Ablations
from engine.models.canonical_face import (
    CanonicalFace,
    extract_canonical_face,
    get_frame_coordinates,
    symmetrize_maps,
    warp_to_face,
)
from engine.models.face_analysis import FaceAnalysis, analyze_face
from engine.models.growth_prior import compute_table_weights
from engine.models.munit.base import SexTranslator, TranslatorLatent
from engine.models.munit.domains import Domains, MunitConfig
from engine.models.procedural.base import PriorBasedGenerator
from engine.models.procedural.protection_masks import create_open_mouth_mask
from engine.rendering.edit import Edit, ToneMaps, apply_tones
from engine.rendering.sampling import resize_maps
from engine.rendering.tensor_ops import (
    blur_binomial,
    compute_luma,
    create_coordinate_channels,
    downsample_2x,
    mask_invalid_pixels,
    pad_channels,
    upsample_2x,
)

_CONFIG = MunitConfig(
    in_channels=4,  # 2 relative tone channels, x and y.
    out_channels=6,  # 4 skin maps, then the logits that scale the prior's shading and flow.
    content_widths=(32, 64, 96),
    style_widths=(32, 64, 96),
    style_pool_size=6,
    residual_block_count=2,
    outer_kernel_size=3,
    upsampler_kernel_size=3,
    mlp_width=96,
)
_MAX_DETAIL_AMPLITUDE = 0.06  # In log luma. Smoothing removes no more, so moles and scars remain.


@dataclass(frozen=True, eq=False)
class TunedMunitLatent(TranslatorLatent):
    """`encoder_input` is the canonical face's relative tones and coordinates, (N, 4, 48, 48)."""

    face: FaceAnalysis
    canonical_face: CanonicalFace
    skin_detail: Tensor
    """High-pass log luma, limited to `_MAX_DETAIL_AMPLITUDE`, (N, 1, 256, 256)."""


class TunedMunit(PriorBasedGenerator[TunedMunitLatent], SexTranslator[TunedMunitLatent]):
    def __init__(self, ablations: Ablations = ()) -> None:
        super().__init__()
        self.domains = Domains(_CONFIG, ablations)
        for domain in (self.domains.female, self.domains.male):
            for parameter in domain.output_conv.parameters():
                nn.init.zeros_(parameter)

    @override
    @torch.no_grad()
    def encode(self, frames: Tensor, valid_mask: Tensor) -> TunedMunitLatent:
        frames = mask_invalid_pixels(frames, valid_mask)
        face = analyze_face(frames, self.face_analyzer, self.growth_prior)
        mouth_mask = create_open_mouth_mask(face.dense_landmarks)
        face = replace(face, skin_mask=face.skin_mask * (1 - mouth_mask))
        canonical_face = extract_canonical_face(frames, face, self.growth_prior)
        log_luma = (compute_luma(frames) + 0.04).log()
        high_pass = log_luma - upsample_2x(blur_binomial(blur_binomial(downsample_2x(log_luma))))
        return TunedMunitLatent(
            encoder_input=_create_encoder_input(canonical_face),
            face=face,
            canonical_face=canonical_face,
            skin_detail=_MAX_DETAIL_AMPLITUDE * torch.tanh(high_pass / _MAX_DETAIL_AMPLITUDE),
        )

    @override
    def apply_decoder_output(self, latent: TunedMunitLatent, decoder_output: Tensor) -> Tensor:
        canonical_face = latent.canonical_face
        skin_maps = _compute_skin_maps(decoder_output)[:, :3] * canonical_face.skin_mask
        tones = _to_tone_maps(skin_maps, canonical_face.cheek_color)
        edited_image = apply_tones(canonical_face.image, tones)
        return _create_encoder_input(replace(canonical_face, image=edited_image))

    @override
    def create_edit(
        self, latent: TunedMunitLatent, decoder_output: Tensor, condition: AgeCondition
    ) -> Edit:
        _, edit = self.create_edit_with_prior(latent, decoder_output, condition)
        return edit

    def create_edit_with_prior(
        self, latent: TunedMunitLatent, decoder_output: Tensor, condition: AgeCondition
    ) -> tuple[Edit, Edit]:
        """Return the prior edit, scaled for this face, and the full edit."""
        device = decoder_output.device
        face = latent.face
        with torch.autocast(device.type, enabled=False):
            sex_indices = condition.get_sex_indices(device)
            _, age_code = condition.encode_ages(device)
            source_weights = compute_table_weights(sex_indices, age_code)
            target_weights = compute_table_weights(1 - sex_indices, age_code)
            warped_maps = warp_to_face(_compute_skin_maps(decoder_output), face)
            skin_maps, smoothing = warped_maps.split([3, 1], dim=1)

            shading_logits = F.adaptive_avg_pool2d(symmetrize_maps(decoder_output[:, 4:5]), 6)
            shading_logits = resize_maps(shading_logits, skin_maps.shape[2:])
            shading_scale = 1.2 + torch.tanh(shading_logits)
            shading = self.growth_prior.compute_tones(
                face.sampling_grid, source_weights, target_weights
            )

            flow_logit = decoder_output[:, 5:].mean(dim=(2, 3), keepdim=True)
            flow_scale = 1.4 + 0.6 * torch.tanh(flow_logit)
            flow = self.growth_prior.compute_flow(
                face.dense_landmarks, source_weights, target_weights, fix_outer_points=True
            )

            prior_edit = Edit(
                flow=flow * flow_scale,
                detail_gain=-upsample_2x(smoothing) * latent.skin_detail,
                tones=pad_channels(shading * face.skin_mask * shading_scale, after=3),
            )
            residual = torch.cat(_to_tone_maps(skin_maps, latent.canonical_face.cheek_color), dim=1)
            return prior_edit, replace(prior_edit, tones=prior_edit.tones + residual)


def _create_encoder_input(canonical_face: CanonicalFace) -> Tensor:
    relative_tones = downsample_2x(canonical_face.compute_relative_tones())
    return torch.cat([3 * relative_tones, create_coordinate_channels(relative_tones)], dim=1)


def _compute_skin_maps(decoder_output: Tensor) -> Tensor:
    """Return bounded log gain, log saturation, opacity and smoothing, shape (N, 4, 96, 96)."""
    logits = symmetrize_maps(decoder_output[:, :4])
    gain_logit, saturation_logit, opacity_logit, smoothing_logit = logits.split(1, dim=1)
    log_gain = 0.45 * gain_logit.tanh()
    saturation = saturation_logit.tanh()
    # Skin appears bruised if it is strongly desaturated, or darkened without added saturation.
    log_saturation = 0.19 * saturation + 0.09 * saturation.square() - 0.4 * log_gain
    size = decoder_output.shape[-1]
    lip_mask = create_lip_mask(size, decoder_output.device)
    opacity = 0.6 * (2 * opacity_logit - 3).sigmoid() * (1 - lip_mask)
    tone_channels = torch.cat([log_gain, log_saturation, opacity], dim=1)
    tone_channels = tone_channels * _create_inner_face_mask(size, decoder_output.device)
    return upsample_2x(torch.cat([tone_channels, 0.7 * smoothing_logit.tanh()], dim=1))


def create_lip_mask(size: int, device: torch.device) -> Tensor:
    x, y = get_frame_coordinates(size, device)
    squared_radius = ((x - x.mean()) / 25) ** 2 + ((y[:, None] - 179) / 8) ** 2
    return torch.exp(-(squared_radius**2))


def _create_inner_face_mask(size: int, device: torch.device) -> Tensor:
    """Return a mask from the eyebrows to the chin, shape (size, size).

    Outside it, a decoder only learns artifacts: a blurred fringe, sideburns or a second chin.
    """
    indices = torch.arange(size, device=device)
    y_weights = torch.minimum((indices - 11) / 2.5, (43 - indices) / 4).clamp(0, 1)
    x_weights = ((torch.minimum(indices, indices.flip(0)) - 9) / 4).clamp(0, 1)
    return y_weights[:, None] * x_weights


def _to_tone_maps(skin_maps: Tensor, cheek_color: Tensor) -> ToneMaps:
    """Return tones whose opacity channel blends `cheek_color` over stubble and eyebrow edges."""
    log_gain, log_saturation, opacity = skin_maps.split(1, dim=1)
    return ToneMaps(
        log_gain=log_gain + torch.log1p(-opacity),
        log_saturation=log_saturation,
        offset=opacity * log_gain.exp() * cheek_color,
    )
