"""MUNIT's PatchGAN discriminators, one per sex, and their logistic loss (equation 5)."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models.face_analyzer import FEATURE_CHANNELS
from engine.models.layers import normalize_rms
from training.discriminators.layers import create_spectral_conv

_CHANNELS = 96


class PixelPatchDiscriminator(nn.Sequential):
    def __init__(self) -> None:
        super().__init__()
        for in_channels, out_channels in pairwise((3, 64, 128, 256, 512)):
            self.extend([nn.Conv2d(in_channels, out_channels, 4, 2, 1), nn.LeakyReLU(0.2)])
        self.append(nn.Conv2d(512, 1, 1))


class FeaturePatchDiscriminator(nn.Module):
    """Scores the face region of two face analyzer feature maps, which is cheaper than pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.fine_conv = create_spectral_conv(FEATURE_CHANNELS[0], _CHANNELS, 4, 2)
        self.middle_conv = create_spectral_conv(FEATURE_CHANNELS[1], _CHANNELS, 1)
        self.position_embedding = nn.Parameter(torch.zeros(1, _CHANNELS, 10, 8))
        self.score_head = nn.Sequential(
            create_spectral_conv(_CHANNELS, _CHANNELS, 3), nn.Conv2d(_CHANNELS, 1, 1)
        )

    def forward(self, features_32: Tensor, features_16: Tensor) -> Tensor:
        """Return logits, (N, 1, 10, 8). The inputs are 32×32 and 16×16."""
        features = self.fine_conv(normalize_rms(features_32[:, :, 8:28, 8:24]))
        features = features + self.middle_conv(normalize_rms(features_16[:, :, 4:14, 4:12]))
        logits: Tensor = self.score_head(features + self.position_embedding.to(features.dtype))
        return logits


def compute_discriminator_loss(real_logits: Tensor, fake_logits: Tensor) -> Tensor:
    return F.softplus(-real_logits.float()).mean() + F.softplus(fake_logits.float()).mean()


def compute_generator_loss(fake_logits: Tensor) -> Tensor:
    """Return the non-saturating loss -log D. The gradient of log(1 - D) vanishes as D nears 0."""
    return F.softplus(-fake_logits.float()).mean()
