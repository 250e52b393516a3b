"""The AEM generator, `tuned` preset.

It encodes the canonical face, edits the latent to both the source age and the target age, and
decodes both. The bottleneck's blur cancels in their difference, which is added to the prior edit.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import override

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.ages import KNOT_AGES, SEXES
from engine.models.aem.layers import create_editing_module, interpolate_age_groups
from engine.models.aging import AgeCondition
from engine.models.base import Ablations
from engine.models.canonical_face import (
    CANONICAL_FACE_PX,
    extract_canonical_face,
    symmetrize_maps,
    warp_to_face,
)
from engine.models.face_analyzer import FEATURE_CHANNELS
from engine.models.growth_prior import compute_table_weights
from engine.models.layers import apply_leaky_relu, create_conv, create_zero_conv, to_channels_last
from engine.models.procedural.base import ProceduralAgingGenerator, ProceduralLatent
from engine.rendering.edit import Edit
from engine.rendering.tensor_ops import create_coordinate_channels, pad_channels, upsample_2x

LATENT_SHAPE = (128, CANONICAL_FACE_PX // 16, CANONICAL_FACE_PX // 16)
_WIDTHS = (32, 64, 96, LATENT_SHAPE[0])
_CONDITION_SIZE = 32  # The age code and one copy per sex, zero-padded for convolution speed.
_MAX_TONE_RESIDUAL = 0.3  # In log gain and log saturation.


@dataclass(frozen=True, eq=False)
class TunedAemLatent(ProceduralLatent):
    relative_tones: Tensor
    """The encoder's input and the reconstruction target, (N, 2, 96, 96)."""
    features: Tensor
    """The bottleneck, in [-1, 1], (N, *LATENT_SHAPE)."""


class TunedAem(ProceduralAgingGenerator[TunedAemLatent]):
    def __init__(self, ablations: Ablations = ()) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(
            create_conv(in_channels, out_channels, 4, stride=2)
            for in_channels, out_channels in pairwise((4, *_WIDTHS))
        )
        self.analyzer_conv = create_conv(FEATURE_CHANNELS[-1], _WIDTHS[-1], 1)
        self.age_remover = create_editing_module(_WIDTHS[-1], _CONDITION_SIZE, ablations)
        self.age_injector = create_editing_module(_WIDTHS[-1], _CONDITION_SIZE, ablations)
        self.decoder = nn.ModuleList(
            create_conv(in_channels, out_channels, 3)
            for in_channels, out_channels in pairwise(reversed(_WIDTHS))
        )
        self.output_conv = create_conv(_WIDTHS[0], 2 * 4, 3)  # 2 tone channels × 4 subpixels.
        self.prior_scale_head = create_zero_conv(_WIDTHS[-2], 2, 1)

    @override
    def encode_features(
        self, frames: Tensor, valid_mask: Tensor, analysis: ProceduralLatent
    ) -> TunedAemLatent:
        with torch.no_grad():
            canonical_face = extract_canonical_face(frames, analysis.face, self.growth_prior)
            relative_tones = canonical_face.compute_relative_tones()
        channels = [3 * relative_tones, create_coordinate_channels(relative_tones)]
        features = to_channels_last(torch.cat(channels, dim=1), self.output_conv.weight.dtype)
        for layer in self.encoder:
            features = apply_leaky_relu(layer(features))
        analyzer_features = self.analyzer_conv(analysis.face.coarse_features[:, :, 1:7, 1:7])
        return TunedAemLatent(
            face=analysis.face,
            appearance=analysis.appearance,
            hair_greying=analysis.hair_greying,
            relative_tones=relative_tones,
            features=torch.tanh(features + analyzer_features / 2),
        )

    def decode_features(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Return relative tones (N, 2, 96, 96) and prior scale logits (N, 2, 12, 12)."""
        coarse_features = apply_leaky_relu(self.decoder[0](upsample_2x(features)))
        features = coarse_features
        for layer in self.decoder[1:]:
            features = apply_leaky_relu(layer(upsample_2x(features)))
        relative_tones = F.pixel_shuffle(self.output_conv(features).float(), 2)
        return relative_tones, self.prior_scale_head(coarse_features).float()

    def remove_age(self, latent: TunedAemLatent, condition: AgeCondition) -> Tensor:
        """Return the age-invariant features, shape (N, *LATENT_SHAPE)."""
        device = latent.features.device
        source_code, _ = condition.encode_ages(device)
        source_condition = _create_condition_vector(condition.get_sex_indices(device), source_code)
        age_invariant_features: Tensor = self.age_remover(latent.features, source_condition)
        return age_invariant_features

    @override
    def decode_with_prior(
        self, latent: TunedAemLatent, condition: AgeCondition
    ) -> tuple[Edit, Edit]:
        return self.decode_age_invariant(latent, self.remove_age(latent, condition), condition)

    def decode_age_invariant(
        self, latent: TunedAemLatent, age_invariant_features: Tensor, condition: AgeCondition
    ) -> tuple[Edit, Edit]:
        """Return the prior edit and the full edit, given the output of `remove_age`."""
        device = latent.features.device
        # One batch of 2N holds the source ages, then the target ages.
        paired_features = torch.cat([age_invariant_features, age_invariant_features])
        sex_indices = condition.get_sex_indices(device).repeat(2)
        aged_features = interpolate_age_groups(
            lambda group_code: self.age_injector(
                paired_features, _create_condition_vector(sex_indices, group_code)
            ),
            condition.encode_ages(device).flatten(0, 1),
        )
        relative_tones, scale_logits = self.decode_features(aged_features)
        with torch.autocast(device.type, enabled=False):
            source_tones, target_tones = relative_tones.contiguous().chunk(2)
            residual = symmetrize_maps(target_tones - source_tones)
            residual = _MAX_TONE_RESIDUAL * torch.tanh(residual / _MAX_TONE_RESIDUAL)
            residual = warp_to_face(residual, latent.face)
            _, target_logits = scale_logits.contiguous().chunk(2)
            target_logits = F.pad(symmetrize_maps(target_logits), (2, 2, 2, 2), "replicate")
            prior_edit = self.compute_prior_edit(latent, condition, target_logits)
            tones = prior_edit.tones + pad_channels(residual, after=3)
            return prior_edit, replace(prior_edit, tones=tones)


def _create_condition_vector(sex_indices: Tensor, age_code: Tensor) -> Tensor:
    codes = torch.cat([age_code, compute_table_weights(sex_indices, age_code).flatten(1)], dim=1)
    return F.pad(3 * codes, (0, _CONDITION_SIZE - (1 + len(SEXES)) * len(KNOT_AGES)))
