"""The base classes of the `tuned` generators, which learn a residual over a prior edit."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import override

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models.aging import AgeCondition, AgingGenerator
from engine.models.base import Generator, Latent, crop_margin
from engine.models.face_analysis import FaceAnalysis, analyze_face
from engine.models.face_analyzer import FaceAnalyzer
from engine.models.growth_prior import GrowthPrior, compute_table_weights
from engine.models.procedural.appearance import Appearance, analyze_appearance
from engine.models.procedural.hair_greying import (
    HairGreying,
    analyze_hair_greying,
    compute_hair_tones,
)
from engine.models.procedural.hair_matte import compute_background_mask, compute_hair_matte
from engine.models.procedural.protection_masks import create_iris_mask
from engine.models.procedural.wrinkles import compute_wrinkle_depth
from engine.rendering.edit import Edit
from engine.rendering.sampling import resize_maps
from engine.rendering.tensor_ops import downsample_2x, mask_invalid_pixels, pad_channels

_MAX_SHADING_SCALE = 2.0  # A generator scales the prior's shading by 1/2 to 2.


@dataclass(frozen=True, eq=False)
class ProceduralLatent(Latent):
    """The inputs of the prior edit. They have no gradients."""

    face: FaceAnalysis
    appearance: Appearance
    hair_greying: HairGreying | None
    """None if the attribute layers gray the hair instead."""


class PriorBasedGenerator[L: Latent](Generator[L]):
    """A generator that contains a frozen face analyzer and a growth prior."""

    def __init__(self) -> None:
        super().__init__()
        self.face_analyzer = FaceAnalyzer().requires_grad_(False)
        self.growth_prior = GrowthPrior()


class ProceduralAgingGenerator[L: ProceduralLatent](PriorBasedGenerator[L], AgingGenerator[L]):
    @abstractmethod
    def encode_features(self, frames: Tensor, valid_mask: Tensor, analysis: ProceduralLatent) -> L:
        """Return `analysis` extended with learned features. `frames` is already masked."""

    @abstractmethod
    def decode_with_prior(self, latent: L, condition: AgeCondition) -> tuple[Edit, Edit]:
        """Return the prior edit, scaled for this face, and the full edit."""

    @override
    def encode(self, frames: Tensor, valid_mask: Tensor) -> L:
        frames = mask_invalid_pixels(frames, valid_mask)
        analysis = self.analyze_frames(frames, valid_mask)
        appearance = analysis.appearance
        with torch.no_grad(), torch.autocast(frames.device.type, enabled=False):
            greying = analyze_hair_greying(frames, valid_mask, appearance.hair_matte, appearance)
        return self.encode_features(frames, valid_mask, replace(analysis, hair_greying=greying))

    @override
    def encode_extended_frames(self, extended_frames: Tensor, valid_mask: Tensor) -> L:
        """Return a latent whose hair greying covers the margin, where hair often extends."""
        extended_frames = mask_invalid_pixels(extended_frames, valid_mask)
        frames = crop_margin(extended_frames)
        frame_mask = crop_margin(valid_mask)
        analysis = self.analyze_frames(frames, frame_mask)
        attributes = self.face_analyzer(downsample_2x(extended_frames))
        layout = self.face_analyzer.predict_layout(attributes)
        segmentation = layout.segmentation_logits.softmax(dim=1)
        with torch.autocast(frames.device.type, enabled=False):
            background_mask = compute_background_mask(extended_frames, valid_mask, segmentation)
            hair_matte = compute_hair_matte(extended_frames, valid_mask, segmentation)
            hair_matte = hair_matte * (1 - background_mask)
            greying = analyze_hair_greying(
                extended_frames, valid_mask, hair_matte, analysis.appearance
            )
        return self.encode_features(frames, frame_mask, replace(analysis, hair_greying=greying))

    @override
    def decode(self, latent: L, condition: AgeCondition) -> Edit:
        _, edit = self.decode_with_prior(latent, condition)
        return edit

    def compute_prior_edit(
        self,
        latent: L,
        condition: AgeCondition,
        scale_logits: Tensor,
        landmark_offsets: Tensor | float = 0.0,
    ) -> Edit:
        """Return the mean growth, shading, wrinkles and hair greying for `condition`.

        `scale_logits` (N, 2, H, W) scales the shading and the wrinkles; 0 is a factor of 1.
        `landmark_offsets` is added to the prior's landmark displacements, in frame pixels.
        """
        device = scale_logits.device
        face = latent.face
        source_weights, target_weights = compute_table_weights(
            condition.get_sex_indices(device), condition.encode_ages(device)
        )
        shading_logits, wrinkle_logits = scale_logits.split(1, dim=1)
        shading_scale = _MAX_SHADING_SCALE ** torch.tanh(F.adaptive_avg_pool2d(shading_logits, 8))
        wrinkle_scale = 2 * torch.sigmoid(wrinkle_logits) * compute_wrinkle_depth(condition, device)
        shading = face.skin_mask * self.growth_prior.compute_tones(
            face.sampling_grid, source_weights, target_weights
        )
        log_gain, log_saturation = shading.split(1, dim=1)
        log_gain = _multiply_upsampled(log_gain, shading_scale)
        greying = latent.hair_greying
        return Edit(
            tones=pad_channels(torch.cat([log_gain, log_saturation], dim=1), after=3),
            detail_gain=_multiply_upsampled(latent.appearance.wrinkle_gain, wrinkle_scale),
            flow=self.growth_prior.compute_flow(
                face.dense_landmarks,
                source_weights,
                target_weights,
                landmark_offsets=landmark_offsets,
            ),
            hair_tones=None if greying is None else compute_hair_tones(greying, condition),
        )

    @torch.no_grad()
    def analyze_frames(self, frames: Tensor, valid_mask: Tensor) -> ProceduralLatent:
        """Return the analysis of the masked `frames`, without hair greying."""
        face = analyze_face(frames, self.face_analyzer, self.growth_prior)
        with torch.autocast(frames.device.type, enabled=False):
            non_iris_mask = 1 - create_iris_mask(face.dense_landmarks)
            face = replace(
                face,
                head_mask=face.head_mask * non_iris_mask,
                skin_mask=face.skin_mask * non_iris_mask,
            )
            appearance = analyze_appearance(frames, valid_mask, face, self.growth_prior.wrinkle_map)
        return ProceduralLatent(face, appearance, hair_greying=None)


def _multiply_upsampled(maps: Tensor, coarse_scale: Tensor) -> Tensor:
    return maps * resize_maps(coarse_scale, maps.shape[2:])
