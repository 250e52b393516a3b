"""Layer factories and memory-layout helpers that several architectures share."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def create_conv(
    in_channels: int, out_channels: int, kernel_size: int, stride: int = 1
) -> nn.Conv2d:
    """Return a convolution that preserves variance at initialization and divides H, W by stride."""
    layer = nn.Conv2d(in_channels, out_channels, kernel_size, stride, (kernel_size - 1) // 2)
    nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")
    return layer


def create_zero_conv(in_channels: int, out_channels: int, kernel_size: int) -> nn.Conv2d:
    """Return a zero-initialized convolution, so that an untrained generator's residual is 0."""
    layer = nn.Conv2d(in_channels, out_channels, kernel_size, padding=kernel_size // 2, bias=False)
    nn.init.zeros_(layer.weight)
    return layer


def apply_leaky_relu(features: Tensor) -> Tensor:
    """Apply leaky ReLU with a slope of 0.2 in place."""
    return F.leaky_relu_(features, 0.2)


def normalize_rms(features: Tensor) -> Tensor:
    """Scale each sample of `features` (N, C, H, W) to RMS 1. The scale is detached."""
    detached = features.detach()
    return features * (detached * detached).mean(dim=(1, 2, 3), keepdim=True).add(1e-4).rsqrt()


def to_tokens(features: Tensor) -> Tensor:
    """Return `features` (N, C, H, W) as (N, H × W, C).

    The gradient of a spatial mean over (N, C, H, W) is channels-first. Combining it with
    channels-last tensors is five times slower than computing the mean in this view.
    """
    return features.permute(0, 2, 3, 1).flatten(1, 2)


def to_feature_maps(tokens: Tensor, reference: Tensor) -> Tensor:
    """Return the inverse of `to_tokens`, with the height and width of `reference`."""
    return torch.unflatten(tokens, 1, reference.shape[2:]).permute(0, 3, 1, 2)


def to_channels_last(features: Tensor, dtype: torch.dtype) -> Tensor:
    """Return `features` in `dtype` and in the memory format that `move_to_device` sets."""
    return features.to(dtype).contiguous(memory_format=torch.channels_last)


def move_to_device(module: nn.Module, device: torch.device) -> None:
    """Move `module` and make its kernels channels-last, which about doubles convolution speed."""
    for parameter in module.to(device).parameters():
        if parameter.ndim == 4:
            parameter.data = parameter.data.to(memory_format=torch.channels_last)
