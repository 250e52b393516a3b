"""The features, masks and geometry that the `tuned` generators derive from the face analyzer."""

from dataclasses import dataclass

import torch
from torch import Tensor

from engine.models.base import Latent
from engine.models.face_analyzer import OTHER_CLASS, SEGMENTATION_PX, SKIN_CLASS, FaceAnalyzer
from engine.models.growth_prior import GrowthPrior
from engine.models.layers import normalize_rms
from engine.rendering.tensor_ops import (
    blur_binomial,
    create_feather_mask,
    downsample_2x,
    upsample_2x,
)


@dataclass(frozen=True, eq=False)
class FaceAnalysis(Latent):
    fine_features: Tensor
    """RMS-normalized analyzer features, (N, 64, 32, 32)."""
    middle_features: Tensor
    """RMS-normalized analyzer features, (N, 128, 16, 16)."""
    coarse_features: Tensor
    """RMS-normalized analyzer features, (N, 256, 8, 8)."""
    segmentation: Tensor
    """Probabilities of the classes other, skin and hair, (N, 3, 64, 64)."""
    head_mask: Tensor
    """The editable part of the head, feathered at the frame's border, (N, 1, 128, 128)."""
    skin_mask: Tensor
    """The editable part of the skin, (N, 1, 128, 128)."""
    dense_landmarks: Tensor
    """Coordinates in frame pixels, (N, 75, 2)."""
    sampling_grid: Tensor
    """Each pixel's normalized coordinates on the mean shape, (N, 2, 128, 128)."""
    log_age: Tensor
    """The apparent age, (N,)."""


@torch.no_grad()
def analyze_face(
    frames: Tensor, face_analyzer: FaceAnalyzer, growth_prior: GrowthPrior
) -> FaceAnalysis:
    """Return the analysis of `frames` (N, 3, 256, 256), whose invalid pixels must be masked."""
    attributes = face_analyzer(downsample_2x(frames))
    layout = face_analyzer.predict_layout(attributes)
    segmentation = layout.segmentation_logits.softmax(dim=1)
    # The low threshold dilates the head mask, to tolerate small segmentation errors.
    head_mask = (4 * (1 - segmentation[:, OTHER_CLASS, None]) - 0.2).clamp(0, 1)
    head_mask = blur_binomial(head_mask) * create_feather_mask(SEGMENTATION_PX, 14, frames.device)
    with torch.autocast(frames.device.type, enabled=False):
        sampling_grid = growth_prior.compute_sampling_grid(layout.dense_landmarks)
    fine_features, middle_features, coarse_features = map(normalize_rms, attributes.features)
    return FaceAnalysis(
        fine_features=fine_features,
        middle_features=middle_features,
        coarse_features=coarse_features,
        segmentation=segmentation,
        head_mask=upsample_2x(head_mask),
        skin_mask=upsample_2x(segmentation[:, SKIN_CLASS, None]),
        dense_landmarks=layout.dense_landmarks,
        sampling_grid=sampling_grid,
        log_age=attributes.log_age,
    )
