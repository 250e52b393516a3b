"""The lip branch of MediaPipe's attention mesh (Grishchenko et al., 2020).

It always runs on the CPU in float32, so that the contours do not depend on the device.
"""

from functools import cache
from itertools import pairwise
from typing import override

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

from engine.studio.paths import LIP_WEIGHTS_PATH

INPUT_PX = 192
FEATURE_STRIDE_PX = 4
CROP_SIZE = 16
"""The side of the feature map's crop around the lips."""
OUTER_CONTOUR = slice(0, 20)
INNER_LOWER_CONTOUR = list(range(20, 31))
INNER_UPPER_CONTOUR = [20, *range(31, 40), 30]
"""Like `INNER_LOWER_CONTOUR`, it runs from the left corner of the mouth to the right one."""


class _Block(nn.Module):
    """A residual depthwise-separable convolution."""

    def __init__(self, in_channels: int, out_channels: int, stride: int = 1) -> None:
        super().__init__()
        self.depthwise = nn.Conv2d(in_channels, in_channels, 3, stride, groups=in_channels)
        self.pointwise = nn.Conv2d(in_channels, out_channels, 1)
        self.activation = nn.PReLU(out_channels)

    @override
    def forward(self, maps: Tensor) -> Tensor:
        is_strided = self.depthwise.stride[0] == 2
        padded = F.pad(maps, (0, 1, 0, 1) if is_strided else (1, 1, 1, 1))  # TensorFlow's SAME.
        output = self.pointwise(self.depthwise(padded))
        output[:, : maps.shape[1]] += F.max_pool2d(maps, 2) if is_strided else maps
        activations: Tensor = self.activation(output)
        return activations


class LipNetwork(nn.Module):
    """Its parameters are in the order of the TFLite graph, which the conversion relies on."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = nn.Sequential(
            nn.ZeroPad2d((0, 1, 0, 1)),
            nn.Conv2d(3, 16, 3, 2),
            nn.PReLU(16),
            _Block(16, 16),
            _Block(16, 16),
            _Block(16, 32, 2),
        )
        """Maps images (N, 3, 192, 192) in [0, 1] to features (N, 32, 48, 48)."""
        self.head = nn.Sequential(_Block(32, 32), _Block(32, 32))
        """Maps a crop of the features to 80 points, whose x and y span it from 0 to 64."""
        for in_channels, channels in pairwise((32, 64, 128, 128)):
            self.head.append(_Block(in_channels, channels, 2))
            self.head.extend([_Block(channels, channels), _Block(channels, channels)])
        self.head.extend(
            [nn.Conv2d(128, 32, 1), nn.PReLU(32), _Block(32, 32), nn.Conv2d(32, 160, 2)]
        )


@cache
def load_lip_network() -> LipNetwork:
    with torch.inference_mode(False), torch.random.fork_rng([]):
        network = LipNetwork().requires_grad_(False)
        network.load_state_dict(load_file(LIP_WEIGHTS_PATH))
    return network
