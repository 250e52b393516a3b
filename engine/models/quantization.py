"""Int8 convolutions for inference on x86 processors without bfloat16 instructions."""

from typing import override

import cv2
import numpy as np
import torch
from torch import Tensor, nn

# Weights have 7 bits, because AVX2 adds two uint8 × int8 products in a saturating int16.
_MAX_WEIGHT_LEVEL = 63
_MAX_INPUT_LEVEL = 255


class Int8Conv2d(nn.Module):
    """A float32 convolution that computes in int8. It is not differentiable.

    Each input is quantized over its own range, so no calibration data is needed.
    """

    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        weight = layer.weight.detach()
        self._weight_scales = weight.abs().amax(dim=(1, 2, 3)).clamp(min=1e-12) / _MAX_WEIGHT_LEVEL
        self._weight_zero_points = torch.zeros(len(weight), dtype=torch.long)
        levels = (weight / self._weight_scales[:, None, None, None]).round()
        self._weight_sums = levels.sum(dim=(1, 2, 3)) * self._weight_scales
        self._bias = weight.new_zeros(len(weight)) if layer.bias is None else layer.bias.detach()
        self._padding = tuple(map(int, layer.padding))
        self._geometry = layer.stride, (0, 0), layer.dilation, layer.groups
        self._packed_weight = torch.ops.onednn.qconv_prepack(
            levels.to(torch.int8).contiguous(), self._weight_scales, 1.0, 0, *self._geometry
        )

    @override
    def forward(self, features: Tensor) -> Tensor:
        pixels = features.permute(0, 2, 3, 1).contiguous()
        # The range includes 0, so that the padding is exact.
        low, high = map(float, pixels.aminmax())
        low, high = min(low, 0.0), max(high, 0.0)
        # One level is spare, because the zero point is rounded up.
        scale = max(high - low, 1e-12) / (_MAX_INPUT_LEVEL - 1)
        zero_point = 1 + int(-low / scale)
        # oneDNN is 15% slower with a zero point, so the padding and the bias account for it.
        levels = _quantize_pixels(pixels, scale, zero_point, self._padding)
        bias = self._bias.sub(self._weight_sums, alpha=scale * zero_point)
        output: Tensor = torch.ops.onednn.qconv_pointwise.default(
            *(levels.permute(0, 3, 1, 2), scale, 0),
            *(self._packed_weight, self._weight_scales, self._weight_zero_points, bias),
            *self._geometry,
            *(1.0, 0, torch.float32),  # The output is not quantized.
            *("none", [], ""),  # No activation is fused.
        )
        return output


def _quantize_pixels(
    pixels: Tensor, scale: float, zero_point: int, padding: tuple[int, ...]
) -> Tensor:
    """Return the uint8 levels of `pixels` (N, H, W, C), padded with `zero_point`."""
    batch_size, height, width, channel_count = pixels.shape
    top, left = padding
    shape = batch_size, height + 2 * top, width + 2 * left, channel_count
    levels = np.full(shape, zero_point, np.uint8)
    interiors = levels[:, top : top + height, left : left + width]
    for image, interior in zip(pixels.numpy(), interiors, strict=True):
        # OpenCV scales, rounds and converts in one pass, where PyTorch needs three.
        rows = interior.reshape(height, -1, copy=False)
        cv2.convertScaleAbs(image.reshape(height, -1), rows, 1 / scale, zero_point)
    return torch.from_numpy(levels)


def quantize_layers(model: nn.Module, layers: list[nn.Conv2d]) -> None:
    """Replace each of `layers`, which are submodules of `model`, with its `Int8Conv2d`."""
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Conv2d) and module in layers:
            model.set_submodule(name, Int8Conv2d(module))
