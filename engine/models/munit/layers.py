"""AdaIN, and the DIN and CBAM layers that Lu and He add to MUNIT (2023, sections 3.1 and 3.2)."""

from typing import override

import torch
from torch import Tensor, nn

from engine.models.layers import to_feature_maps, to_tokens


def apply_adain(features: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Return instance-normalized `features`, times `weight` plus `bias` (N, C): equations 2, 3."""
    tokens = to_tokens(features)
    centered = tokens - tokens.mean(dim=1, keepdim=True)
    scale = weight[:, None] * (centered * centered).mean(dim=1, keepdim=True).add(1e-4).rsqrt()
    modulated = centered * scale.to(tokens.dtype) + bias[:, None].to(tokens.dtype)
    return to_feature_maps(modulated, features)


class DynamicInstanceNorm(nn.Module):
    """DIN: an instance norm whose affine parameters are predicted from the unnormalized input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.affine_predictor = nn.Linear(channels, 2 * channels)

    @override
    def forward(self, features: Tensor) -> Tensor:
        # Average pooling commutes with the paper's 1×1 convolution, and pooling first is cheaper.
        weight, bias = self.affine_predictor(to_tokens(features).mean(dim=1)).chunk(2, dim=1)
        return apply_adain(features, 1 + weight, bias)


class Cbam(nn.Module):
    """The convolutional block attention module: channel attention, then spatial attention."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden_channels = max(1, channels // 16)
        self.channel_mlp = nn.Sequential(
            nn.Linear(channels, hidden_channels), nn.ReLU(), nn.Linear(hidden_channels, channels)
        )
        self.spatial_conv = nn.Conv2d(2, 1, 7, padding=3)

    @override
    def forward(self, features: Tensor) -> Tensor:
        tokens = to_tokens(features)
        channel_logits = self.channel_mlp(tokens.mean(dim=1)) + self.channel_mlp(tokens.amax(dim=1))
        tokens = tokens * torch.sigmoid(channel_logits)[:, None]
        pooled_channels = torch.stack([tokens.mean(dim=2), tokens.amax(dim=2)], dim=2)
        attended_features = to_feature_maps(tokens, features)
        spatial_logits = self.spatial_conv(to_feature_maps(pooled_channels, features))
        return attended_features * torch.sigmoid(spatial_logits)
