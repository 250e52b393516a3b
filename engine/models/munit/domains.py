"""MUNIT's autoencoders: a content encoder, a style encoder and a decoder for each sex."""

from dataclasses import dataclass
from itertools import pairwise
from typing import override

import torch.nn.functional as F
from torch import Tensor, nn

from engine.ages import SEXES
from engine.models.base import Ablations
from engine.models.layers import create_conv, to_channels_last
from engine.models.munit.layers import Cbam, DynamicInstanceNorm, apply_adain
from engine.render_parameters import STYLE_SIZE
from engine.rendering.tensor_ops import upsample_2x


@dataclass(frozen=True)
class MunitConfig:
    in_channels: int
    out_channels: int
    content_widths: tuple[int, ...]
    """The channel counts after the first convolution and after each stride-2 convolution."""
    style_widths: tuple[int, ...]
    style_pool_size: int
    """The output size of the style encoder's average pooling. The paper uses 1."""
    residual_block_count: int
    outer_kernel_size: int
    """The kernel size of the first and last convolutions."""
    upsampler_kernel_size: int
    mlp_width: int


class _ContentBlock(nn.Module):
    def __init__(self, channels: int, ablations: Ablations) -> None:
        super().__init__()
        norm_class = nn.InstanceNorm2d if "din" in ablations else DynamicInstanceNorm
        self.branch = nn.Sequential(
            create_conv(channels, channels, 3),
            norm_class(channels),
            nn.ReLU(),
            create_conv(channels, channels, 3),
            norm_class(channels),
        )

    @override
    def forward(self, features: Tensor) -> Tensor:
        return features.add(self.branch(features))


class Domain(nn.Module):
    """The autoencoder of one sex."""

    def __init__(self, config: MunitConfig, ablations: Ablations) -> None:
        super().__init__()
        channels = config.content_widths[-1]
        block_count = config.residual_block_count
        self.content_encoder = _create_downsampler(config, config.content_widths, has_norm=True)
        self.content_encoder.extend(_ContentBlock(channels, ablations) for _ in range(block_count))
        self.content_encoder.append(nn.Identity() if "cbam" in ablations else Cbam(channels))
        self.style_encoder = _create_downsampler(config, config.style_widths, has_norm=False)
        self._style_pool_size = config.style_pool_size
        self.style_head = nn.Linear(config.style_widths[-1] * config.style_pool_size**2, STYLE_SIZE)
        self.mlp = nn.Sequential(
            nn.Linear(STYLE_SIZE, config.mlp_width),
            nn.ReLU(),
            nn.Linear(config.mlp_width, config.mlp_width),
            nn.ReLU(),
            nn.Linear(config.mlp_width, block_count * 4 * channels),  # 2 AdaINs × (weight, bias).
        )
        self.first_convs, self.second_convs = (
            nn.ModuleList(create_conv(channels, channels, 3) for _ in range(block_count))
            for _ in range(2)
        )
        self.upsamplers = nn.ModuleList(
            nn.Sequential(
                create_conv(in_channels, out_channels, config.upsampler_kernel_size),
                nn.GroupNorm(1, out_channels, affine=False),
                nn.ReLU(),
            )
            for in_channels, out_channels in pairwise(reversed(config.content_widths))
        )
        self.output_conv = create_conv(
            config.content_widths[0], config.out_channels, config.outer_kernel_size
        )

    def encode_content(self, encoder_input: Tensor) -> Tensor:
        dtype = self.output_conv.weight.dtype
        content: Tensor = self.content_encoder(to_channels_last(encoder_input, dtype))
        return content

    def encode_style(self, encoder_input: Tensor) -> Tensor:
        """Return float32 style vectors, shape (N, STYLE_SIZE)."""
        dtype = self.output_conv.weight.dtype
        features = self.style_encoder(to_channels_last(encoder_input, dtype))
        pooled_features = F.adaptive_avg_pool2d(features, self._style_pool_size)
        style: Tensor = self.style_head(pooled_features.flatten(1))
        return style.float()

    def decode(self, content: Tensor, style: Tensor) -> Tensor:
        """Return the float32 output of the last convolution, without an activation."""
        adain_parameters = self.mlp(style.to(self.output_conv.weight.dtype))
        block_parameters = adain_parameters.chunk(len(self.first_convs), dim=1)
        features = content
        for first_conv, second_conv, parameters in zip(
            self.first_convs, self.second_convs, block_parameters, strict=True
        ):
            first_weight, first_bias, second_weight, second_bias = parameters.chunk(4, dim=1)
            branch = F.relu(apply_adain(first_conv(features), 1 + first_weight, first_bias))
            features = features + apply_adain(second_conv(branch), 1 + second_weight, second_bias)
        for upsampler in self.upsamplers:
            features = upsampler(upsample_2x(features))
        output: Tensor = self.output_conv(features)
        return output.float().contiguous()


class Domains(nn.Module):
    def __init__(self, config: MunitConfig, ablations: Ablations) -> None:
        super().__init__()
        self.female = Domain(config, ablations)
        self.male = Domain(config, ablations)
        # The domains share one content space. Equal initial weights align it from the first step.
        self.male.content_encoder.load_state_dict(self.female.content_encoder.state_dict())

    def get_domain(self, sex_index: int) -> Domain:
        return self.female if SEXES[sex_index] == "female" else self.male


def _create_downsampler(
    config: MunitConfig, widths: tuple[int, ...], *, has_norm: bool
) -> nn.Sequential:
    convolutions = [create_conv(config.in_channels, widths[0], config.outer_kernel_size)]
    for in_channels, out_channels in pairwise(widths):
        convolutions.append(create_conv(in_channels, out_channels, 4, stride=2))
    downsampler = nn.Sequential()
    for convolution in convolutions:
        channels = convolution.out_channels
        norm = nn.GroupNorm(channels, channels, affine=False) if has_norm else nn.Identity()
        downsampler.extend([convolution, norm, nn.ReLU()])
    return downsampler
