"""MTCNN's three networks (Zhang et al., 2016), evaluated on facenet-pytorch's weights.

Importing that package imports torchvision and torch._dynamo, which takes as long as torch itself.
The layouts and the order of operations reproduce its rounding: refinement amplifies a difference in
the last bit about a hundredfold, enough to change some 8-bit values of the aligned frame.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

from engine.arrays import FloatArray, ImageArray
from engine.paths import DETECTOR_WEIGHTS_PATH
from engine.threads import map_concurrently

PNET_INPUT_PX = 12
PNET_STRIDE_PX = 2
PNET_OVERLAP_PX = PNET_INPUT_PX - PNET_STRIDE_PX
RNET_INPUT_PX = 24
ONET_INPUT_PX = 48
_BATCH_SIZE = 64
_STRIP_PIXEL_COUNT = 50_000  # Keeps P-Net's activations in the CPU cache.
_SIMD_CHANNEL_COUNT = 8  # Convolution and PReLU are much slower if this does not divide channels.
_MAX_UNPADDED_SIZE = 20_480  # Up to this input size torch uses GEMM, whose rounding padding alters.


@dataclass(frozen=True, eq=False)
class Proposals:
    """The P-Net windows that may contain a face, in row-major order."""

    corners: FloatArray
    """The left and top of each window in pixels, (N, 2)."""
    probabilities: FloatArray
    offsets: FloatArray
    """The box regression: left, top, right and bottom, as fractions of a side, (N, 4)."""


class Mtcnn:
    def __init__(self) -> None:
        self._weights = load_file(DETECTOR_WEIGHTS_PATH)
        for name in ("pnet.conv1.weight", "pnet.conv2.weight", "pnet.conv3.weight"):
            self._weights[name] = self._weights[name].contiguous(memory_format=torch.channels_last)

    def run_pnet(self, image: ImageArray | FloatArray, min_probability: float) -> Proposals:
        """Return the windows of `image` (H, W, 3) whose probability exceeds `min_probability`."""
        strip_height = round_up_to_stride(max(1, _STRIP_PIXEL_COUNT // image.shape[1]))
        class_weights = self._weights["pnet.conv4_1.weight"].flatten(1)
        class_biases = self._weights["pnet.conv4_1.bias"]

        def run_strip(top: int) -> tuple[FloatArray, FloatArray, FloatArray]:
            maps = to_network_input(image[None, top : top + strip_height + PNET_OVERLAP_PX])
            features = self._run_convolutions("pnet", maps, (2, 1, 1))[0].permute(1, 2, 0)
            logits = features @ (class_weights[1] - class_weights[0])
            probabilities = logits.add_(class_biases[1] - class_biases[0]).sigmoid_().numpy()
            rows, columns = np.nonzero(probabilities > min_probability)
            corners = np.column_stack([columns, rows]) * PNET_STRIDE_PX + (0, top)
            selected = torch.from_numpy(features.numpy()[rows, columns])
            offsets = self._run_linear("pnet.conv4_2", selected).numpy()
            return corners.astype(np.float64), probabilities[rows, columns], offsets

        tops = range(0, len(image) - PNET_OVERLAP_PX, strip_height)
        strips = map_concurrently(run_strip, tops)
        return Proposals(*map(np.concatenate, zip(*strips, strict=True)))

    def run_rnet(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Return the face probabilities (N,) and box offsets (N, 4) of 24 px `crops`."""
        features = self._extract_features("rnet", crops, (3, 3, 1))
        probabilities = self._run_linear("rnet.dense5_1", features).softmax(dim=1)[:, 1]
        return probabilities, self._run_linear("rnet.dense5_2", features)

    def run_onet(self, crops: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the same for 48 px `crops`, and landmarks as fractions of a side, (N, 5, 2)."""
        features = self._extract_features("onet", crops, (3, 3, 2, 1))
        probabilities = self._run_linear("onet.dense6_1", features).softmax(dim=1)[:, 1]
        landmarks = self._run_linear("onet.dense6_3", features).view(-1, 2, 5).mT
        return probabilities, self._run_linear("onet.dense6_2", features), landmarks

    def _extract_features(self, network: str, crops: Tensor, pool_sizes: tuple[int, ...]) -> Tensor:
        maps = self._run_convolutions(network, crops, pool_sizes)
        number = len(pool_sizes) + 1
        # The weights expect column-major pixels.
        features = self._run_linear(f"{network}.dense{number}", maps.transpose(1, 3).flatten(1))
        return F.prelu(features, self._weights[f"{network}.prelu{number}.weight"])

    def _run_convolutions(self, network: str, maps: Tensor, pool_sizes: tuple[int, ...]) -> Tensor:
        """Apply a convolution, PReLU and max pooling for each of `pool_sizes`. 1 is no pooling."""
        for number, pool_size in enumerate(pool_sizes, 1):
            names = f"conv{number}.weight", f"conv{number}.bias", f"prelu{number}.weight"
            weight, bias, slopes = (self._weights[f"{network}.{name}"] for name in names)
            channel_count = len(weight)
            if channel_count % _SIMD_CHANNEL_COUNT and maps.numel() > _MAX_UNPADDED_SIZE:
                weight, bias, slopes = map(_pad_to_simd_width, (weight, bias, slopes))
            maps = F.prelu(F.conv2d(maps, weight, bias), slopes)[:, :channel_count]
            if pool_size > 1:
                maps = _pool_rows(_pool_rows(maps, pool_size).mT, pool_size).mT
        return maps

    def _run_linear(self, layer: str, features: Tensor) -> Tensor:
        weight = self._weights[f"{layer}.weight"].flatten(1)
        return F.linear(features, weight, self._weights[f"{layer}.bias"])


def run_batches[T: np.ndarray](
    run_batch: Callable[[T], tuple[Tensor, ...]], rows: T
) -> list[FloatArray]:
    """Return each output of `run_batch`, concatenated over batches of `rows`."""
    batches: Sequence[Any] = np.split(rows, range(_BATCH_SIZE, len(rows), _BATCH_SIZE))
    outputs = map_concurrently(run_batch, batches)
    return [torch.cat(parts).numpy() for parts in zip(*outputs, strict=True)]


def to_network_input(images: ImageArray | FloatArray) -> Tensor:
    """Return `images` (N, H, W, 3) normalized, in the channels-last layout, which is faster."""
    batch = torch.from_numpy(images).permute(0, 3, 1, 2)
    return batch.to(torch.float32, copy=True).sub_(127.5).div_(128)


def round_up_to_stride(length_px: int) -> int:
    return length_px + -length_px % PNET_STRIDE_PX


def _pad_to_simd_width(weight: Tensor) -> Tensor:
    """Return `weight` with zero output channels appended, up to a multiple of the SIMD width."""
    padding_count = -len(weight) % _SIMD_CHANNEL_COUNT
    return F.pad(weight, (0, 0) * (weight.ndim - 1) + (0, padding_count))


def _pool_rows(maps: Tensor, size: int) -> Tensor:
    """Return the maxima of `size` (2 or 3) rows at a stride of 2. The last window may be partial.

    max_pool2d also computes indices, which takes longer than the preceding convolution.
    """
    if size == 2 and maps.shape[2] % 2:
        maps = torch.cat([maps, maps[:, :, -1:]], dim=2)
    pooled = torch.maximum(maps[:, :, :-1:2], maps[:, :, 1::2])
    if size == 3:
        third_rows = maps[:, :, 2::2]
        pooled[:, :, : third_rows.shape[2]].clamp_(min=third_rows)
    return pooled
