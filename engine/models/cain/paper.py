"""The CAIN-GAN generator, `paper` preset.

The paper does not list its layers. This is the ResNet generator of CycleGAN, which the paper builds
on, with a CAIN layer in place of each instance norm after the encoder.
"""

from dataclasses import dataclass
from typing import override

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models.aging import AgeCondition, AgingGenerator
from engine.models.base import Ablations, Latent
from engine.models.cain.layers import create_conditional_norm
from engine.rendering.edit import Edit, create_residual_edit
from engine.rendering.tensor_ops import mask_invalid_pixels

AGE_GROUPS = ((14, 30), (31, 40), (41, 50), (51, 120))
_GROUP_CENTER_AGES = (23.0, 35.5, 45.5, 56.5)
_RESIDUAL_BLOCK_COUNT = 6


@dataclass(frozen=True, eq=False)
class PaperCainLatent(Latent):
    features: Tensor
    """The encoder's output, (N, 256, 64, 64)."""
    frames: Tensor
    """The input with invalid pixels masked, (N, 3, 256, 256)."""


class _ConditionalConv(nn.Module):
    """A convolution followed by a norm that is conditioned on the age group."""

    def __init__(self, convolution: nn.Conv2d | nn.ConvTranspose2d, ablations: Ablations) -> None:
        super().__init__()
        self.convolution = convolution
        self.norm = create_conditional_norm(convolution.out_channels, len(AGE_GROUPS), ablations)

    @override
    def forward(self, features: Tensor, group_code: Tensor) -> Tensor:
        normalized: Tensor = self.norm(self.convolution(features), group_code)
        return normalized


class PaperCain(AgingGenerator[PaperCainLatent]):
    def __init__(self, ablations: Ablations = ()) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            *_create_encoder_stage(3, 64, kernel_size=7, stride=1),
            *_create_encoder_stage(64, 128, kernel_size=3, stride=2),
            *_create_encoder_stage(128, 256, kernel_size=3, stride=2),
        )
        self.first_convs = _create_residual_convs(ablations)
        self.second_convs = _create_residual_convs(ablations)
        self.upsamplers = nn.ModuleList(
            _ConditionalConv(
                nn.ConvTranspose2d(channels, channels // 2, 4, stride=2, padding=1), ablations
            )
            for channels in (256, 128)
        )
        self.output_conv = nn.Conv2d(64, 3, 7, padding=3)

    @override
    def encode(self, frames: Tensor, valid_mask: Tensor) -> PaperCainLatent:
        frames = mask_invalid_pixels(frames, valid_mask)
        features = self.encoder((frames * 2 - 1).to(self.output_conv.weight.dtype))
        return PaperCainLatent(features, frames)

    def decode_features(self, latent: PaperCainLatent, group_code: Tensor) -> Tensor:
        """Return the paper's G(x, K) in [0, 1], for a one-hot or interpolated `group_code`."""
        features = latent.features
        group_code = group_code.to(self.output_conv.weight.dtype)
        for first_conv, second_conv in zip(self.first_convs, self.second_convs, strict=True):
            features = features + second_conv(F.relu(first_conv(features, group_code)), group_code)
        for upsampler in self.upsamplers:
            features = F.relu(upsampler(features, group_code))
        return torch.tanh(self.output_conv(features).float()) / 2 + 0.5

    @override
    def decode(self, latent: PaperCainLatent, condition: AgeCondition) -> Edit:
        device = latent.frames.device
        _, target_code = condition.encode_ages(device, _GROUP_CENTER_AGES)
        residual = self.decode_features(latent, target_code) - latent.frames
        return create_residual_edit(residual).scale(condition.compute_edit_strength(device))


def _create_encoder_stage(
    in_channels: int, out_channels: int, kernel_size: int, stride: int
) -> list[nn.Module]:
    convolution = nn.Conv2d(in_channels, out_channels, kernel_size, stride, kernel_size // 2)
    return [convolution, nn.InstanceNorm2d(out_channels), nn.ReLU()]


def _create_residual_convs(ablations: Ablations) -> nn.ModuleList:
    return nn.ModuleList(
        _ConditionalConv(nn.Conv2d(256, 256, 3, padding=1), ablations)
        for _ in range(_RESIDUAL_BLOCK_COUNT)
    )
