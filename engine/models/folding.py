"""Composition of consecutive convolutions into one, for inference."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import override

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models.layers import to_feature_maps, to_tokens

_CHANNEL_ALIGNMENT = 8  # Other channel counts select slower kernels.


class ChannelSlice(nn.Module):
    def __init__(self, start: int, stop: int) -> None:
        super().__init__()
        self._channels = slice(start, stop)

    @override
    def forward(self, features: Tensor) -> Tensor:
        # Upsampling is vectorized only for a dense tensor.
        return features[:, self._channels].contiguous(memory_format=torch.channels_last)


@torch.no_grad()
def merge_projections(layers: Sequence[nn.Conv2d]) -> tuple[nn.Conv2d, list[ChannelSlice]]:
    """Return one layer for the 1×1 `layers` of one input, and the slice of each one's output."""
    weight = torch.cat([layer.weight for layer in layers])
    bias = torch.cat([_get_bias(layer) for layer in layers])
    padding = -len(weight) % _CHANNEL_ALIGNMENT
    merged = _create_conv(F.pad(weight, (*6 * [0], 0, padding)), F.pad(bias, (0, padding)))
    edges = accumulate((layer.out_channels for layer in layers), initial=0)
    return merged, [ChannelSlice(start, stop) for start, stop in pairwise(edges)]


@torch.no_grad()
def compose_convs(first: nn.Conv2d, projection: nn.Conv2d) -> nn.Conv2d:
    """Return the equivalent of `first`, whose stride is 1, and then the 1×1 `projection`."""
    matrix = projection.weight.flatten(1)
    weight = torch.tensordot(matrix, first.weight, dims=1)
    return _create_conv(weight, matrix @ _get_bias(first) + _get_bias(projection))


def add_projection(maps: Tensor, layer: nn.Conv2d, features: Tensor, alpha: float) -> Tensor:
    """Return `maps + alpha * layer(features)` for a 1×1 `layer` without a bias. It reuses `maps`.

    One matrix product takes half the time of the convolution and the addition.
    """
    sums, inputs = (to_tokens(each).flatten(0, 1) for each in (maps, features))
    sums.addmm_(inputs, layer.weight.flatten(1).T, alpha=alpha)
    return to_feature_maps(torch.unflatten(sums, 0, (len(maps), -1)), maps)


def _get_bias(layer: nn.Conv2d) -> Tensor:
    return layer.weight.new_zeros(layer.out_channels) if layer.bias is None else layer.bias


def _create_conv(weight: Tensor, bias: Tensor) -> nn.Conv2d:
    out_channels, in_channels, kernel_size, _ = weight.shape
    # Initializing it on the meta device would import sympy, which takes far longer.
    layer = nn.Conv2d(in_channels, out_channels, kernel_size, padding=kernel_size // 2)
    layer.weight, layer.bias = nn.Parameter(weight), nn.Parameter(bias)
    return layer
