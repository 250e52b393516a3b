"""The age editing module (Yang, Wang, Yang and Li, 2024, equations 1 to 4)."""

from collections.abc import Callable
from typing import override

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models.base import Ablations

_GRU_STEP_COUNT = 2  # The paper chains GRU units but does not state how many.


class EditingModule(nn.Module):
    """A convolutional GRU whose hidden state is the latent and whose input is the age condition."""

    def __init__(self, channels: int, condition_size: int) -> None:
        super().__init__()
        self.gates = nn.Conv2d(channels + condition_size, 2 * channels, 3, padding=1)
        self.candidate = nn.Conv2d(channels + condition_size, channels, 3, padding=1)

    def apply_gru_step(self, features: Tensor, condition: Tensor) -> Tensor:
        gates = torch.sigmoid(self.gates(_concatenate_condition(features, condition)))
        reset_gate, update_gate = gates.chunk(2, dim=1)
        candidate = torch.tanh(
            self.candidate(_concatenate_condition(reset_gate * features, condition))
        )
        return features + update_gate * (candidate - features)

    @override
    def forward(self, features: Tensor, condition: Tensor) -> Tensor:
        for _ in range(_GRU_STEP_COUNT):
            features = self.apply_gru_step(features, condition)
        return features


class _ConcatenationModule(nn.Module):
    """The paper's ablation: a 1×1 convolution over the latent and the concatenated condition."""

    def __init__(self, channels: int, condition_size: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(channels + condition_size, channels, 1)

    @override
    def forward(self, features: Tensor, condition: Tensor) -> Tensor:
        return torch.tanh(self.mix(_concatenate_condition(features, condition)))


def create_editing_module(channels: int, condition_size: int, ablations: Ablations) -> nn.Module:
    module_class = _ConcatenationModule if "editing-module" in ablations else EditingModule
    return module_class(channels, condition_size)


def interpolate_age_groups(
    compute_features: Callable[[Tensor], Tensor], age_code: Tensor
) -> Tensor:
    """Return the interpolated features of the two age groups that `age_code` (N, groups) weights.

    `compute_features` maps one-hot group codes to features of shape (N, C, H, W).
    """
    weights, group_indices = age_code.topk(2)
    nearest, second_nearest = (
        compute_features(F.one_hot(indices, age_code.shape[1]).to(age_code))
        for indices in group_indices.T
    )
    return nearest + weights[:, 1, None, None, None].to(nearest.dtype) * (second_nearest - nearest)


def _concatenate_condition(features: Tensor, condition: Tensor) -> Tensor:
    """Return `features` with `condition` (N, K) appended as K constant channels, channels-last."""
    constants = condition.to(features.dtype)[:, None, None].expand(-1, *features.shape[2:], -1)
    return torch.cat([features.permute(0, 2, 3, 1), constants], dim=3).permute(0, 3, 1, 2)
