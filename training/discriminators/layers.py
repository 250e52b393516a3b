"""The spectrally normalized convolution block of the `tuned` discriminators."""

from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm
from torch.nn.utils.parametrize import register_parametrization


class _ConstantGain(nn.Module):
    """Compensates for spectral normalization, which shrinks the activations at every layer."""

    def forward(self, weight: Tensor) -> Tensor:
        return 2.2 * weight


def create_spectral_conv(
    in_channels: int, out_channels: int, kernel_size: int, stride: int = 1
) -> nn.Sequential:
    conv = nn.Conv2d(in_channels, out_channels, kernel_size, stride, (kernel_size - 1) // 2)
    assert conv.bias is not None
    nn.init.kaiming_normal_(conv.weight, 0.2)
    nn.init.zeros_(conv.bias)
    register_parametrization(spectral_norm(conv), "weight", _ConstantGain())
    return nn.Sequential(conv, nn.LeakyReLU(0.2, inplace=True))
