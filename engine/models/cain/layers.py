"""Class-aware instance normalization (Shu, Shi, Sun and Tang, 2022, equations 3 to 5)."""

from typing import override

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models.base import Ablations
from engine.models.layers import to_feature_maps, to_tokens


class CainLayer(nn.Module):
    """An instance norm whose scale and shift are GRU blends of instance and class statistics."""

    def __init__(self, channels: int, condition_size: int) -> None:
        super().__init__()
        self.class_mean = nn.Linear(condition_size, channels, bias=False)
        self.class_std = nn.Linear(condition_size, channels, bias=False)
        # The class vector is the GRU's hidden state. Unlike the GRU's input, the hidden state can
        # bypass the tanh, so the shift is not limited to [-1, 1].
        self.mean_gate = nn.GRUCell(channels, channels)
        self.std_gate = nn.GRUCell(channels, channels)
        nn.init.normal_(self.class_mean.weight, std=0.3)
        nn.init.normal_(self.class_std.weight, std=0.5)

    @override
    def forward(self, features: Tensor, condition: Tensor) -> Tensor:
        tokens = to_tokens(features)
        mean = tokens.mean(dim=1)
        centered = tokens - mean[:, None]
        std = (centered * centered).mean(dim=1).add(1e-4).sqrt()
        scale_logits = self.std_gate(std, self.class_std(condition))
        shift = self.mean_gate(mean, self.class_mean(condition)).to(tokens.dtype)
        scale = (torch.sigmoid(scale_logits) / std).to(tokens.dtype)
        return to_feature_maps(torch.addcmul(shift[:, None], centered, scale[:, None]), features)


class _ConditionalBiasNorm(nn.Module):
    """The paper's ablation: an instance norm, then a per-channel bias from the condition."""

    def __init__(self, channels: int, condition_size: int) -> None:
        super().__init__()
        self.condition_bias = nn.Linear(condition_size, channels)

    @override
    def forward(self, features: Tensor, condition: Tensor) -> Tensor:
        return F.instance_norm(features).add(self.condition_bias(condition)[:, :, None, None])


def create_conditional_norm(channels: int, condition_size: int, ablations: Ablations) -> nn.Module:
    norm_class = _ConditionalBiasNorm if "cain-layer" in ablations else CainLayer
    return norm_class(channels, condition_size)
