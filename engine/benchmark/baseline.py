"""The speed baseline: the generator of Fast-AgingGAN, the fastest published aging model.

Only its latency is measured, so it has random weights and a random input.
"""

from torch import Tensor, nn

_BASE_CHANNELS = 32
_RESIDUAL_BLOCK_COUNT = 9


def _append_norm_relu(conv: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    return nn.Sequential(conv, nn.BatchNorm2d(conv.out_channels), nn.ReLU(inplace=True))


def _create_downsampler(in_channels: int) -> nn.Sequential:
    return _append_norm_relu(nn.Conv2d(in_channels, 2 * in_channels, 3, stride=2, padding=1))


def _create_upsampler(in_channels: int) -> nn.Sequential:
    return _append_norm_relu(
        nn.ConvTranspose2d(in_channels, in_channels // 2, 3, stride=2, padding=1, output_padding=1)
    )


class _ResidualBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            _append_norm_relu(nn.Conv2d(channels, channels, 3, padding=1)),
            nn.Conv2d(channels, channels, 3, padding=1),
            nn.BatchNorm2d(channels),
        )

    def forward(self, features: Tensor) -> Tensor:
        return features.add(self.branch(features))


def create_baseline_generator() -> nn.Module:
    """Return the generator in eval mode. It costs 12.7 GMAC at 256 px."""
    return nn.Sequential(
        _append_norm_relu(nn.Conv2d(3, _BASE_CHANNELS, 7, padding=3)),
        _create_downsampler(_BASE_CHANNELS),
        _create_downsampler(2 * _BASE_CHANNELS),
        *(_ResidualBlock(4 * _BASE_CHANNELS) for _ in range(_RESIDUAL_BLOCK_COUNT)),
        _create_upsampler(4 * _BASE_CHANNELS),
        _create_upsampler(2 * _BASE_CHANNELS),
        nn.Conv2d(_BASE_CHANNELS, 3, 7, padding=3),
        nn.Tanh(),
    ).eval()
