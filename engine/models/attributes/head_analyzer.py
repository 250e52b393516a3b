"""The head analyzer: a decoder on the frozen face analyzer's features.

It segments the subject's own skin and hair, and estimates the attributes with a linear probe.
"""

from dataclasses import fields
from typing import override

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.attributes import AttributeValues
from engine.faces.alignment import FRAME_PX
from engine.models.face_analyzer import FEATURE_CHANNELS
from engine.models.layers import apply_leaky_relu, create_conv, normalize_rms
from engine.rendering.overlay import Box
from engine.rendering.tensor_ops import (
    compute_luma,
    compute_weighted_mean,
    create_coordinate_channels,
    downsample_2x,
    upsample_2x,
)

INPUT_MARGIN_PX = 32
"""One cell of the coarsest features, so that they align with those of the frame alone."""
INPUT_PX = FRAME_PX + 2 * INPUT_MARGIN_PX
INPUT_BOX = Box(*2 * [-INPUT_MARGIN_PX], *2 * [FRAME_PX + INPUT_MARGIN_PX])
MASK_STRIDE_PX = 4
ATTRIBUTE_COUNT = len(fields(AttributeValues))
# The crown, the eyes and the lower face.
_POOLED_BOXES = (Box(64, 0, 192, 80), Box(72, 96, 184, 144), Box(80, 152, 176, 232))
_COLOR_STATISTIC_COUNT = 15
DESCRIPTOR_SIZE = (len(_POOLED_BOXES) + 1) * (sum(FEATURE_CHANNELS) + 3) + _COLOR_STATISTIC_COUNT

type FeaturePyramid = tuple[Tensor, Tensor, Tensor]


class HeadAnalyzer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        fine_channels, middle_channels, coarse_channels = FEATURE_CHANNELS
        self.lateral_10 = create_conv(coarse_channels + 2, 64, 1)
        self.lateral_20 = create_conv(middle_channels + 2, 64, 1)
        self.lateral_40 = create_conv(fine_channels + 2, 48, 1)
        self.lateral_80 = create_conv(3, 16, 3)
        self.context_conv = create_conv(64, 64, 5)
        self.merge_10 = create_conv(64, 64, 3)
        self.merge_20 = create_conv(64, 48, 3)
        self.merge_40 = create_conv(48, 32, 3)
        self.reducer = create_conv(32, 16, 1)
        self.merge_80 = create_conv(16, 16, 3)
        self.classifier = create_conv(16, 3, 1)
        self.attribute_probe = nn.Linear(DESCRIPTOR_SIZE, ATTRIBUTE_COUNT)

    @override
    def forward(self, images: Tensor, features: FeaturePyramid) -> Tensor:
        """Return the logits of other, skin and hair, (N, 3, 80, 80).

        `images` (N, 3, 160, 160) cover `INPUT_BOX`, and `features` are the face analyzer's.
        """
        fine, middle, coarse = (
            torch.cat([normalize_rms(maps), 2 * create_coordinate_channels(maps).abs()], dim=1)
            for maps in features
        )
        hidden = apply_leaky_relu(self.lateral_10(coarse))
        hidden = hidden + self.merge_10(apply_leaky_relu(self.context_conv(hidden)))
        hidden = self.merge_20(apply_leaky_relu(upsample_2x(hidden) + self.lateral_20(middle)))
        hidden = self.merge_40(apply_leaky_relu(upsample_2x(hidden) + self.lateral_40(fine)))
        hidden = upsample_2x(self.reducer(apply_leaky_relu(hidden)))
        colors = (4 * downsample_2x(images) - 2).contiguous(memory_format=torch.channels_last)
        hidden = hidden + self.merge_80(apply_leaky_relu(hidden + self.lateral_80(colors)))
        logits: Tensor = self.classifier(apply_leaky_relu(hidden))
        return logits


def compute_descriptors(images: Tensor, features: FeaturePyramid, segmentation: Tensor) -> Tensor:
    """Return the input of `attribute_probe`, (N, DESCRIPTOR_SIZE), from class probabilities."""
    _, skin_weights, hair_weights = (segmentation**2 + 1e-4).split(1, dim=1)
    regions = segmentation.new_zeros(len(images), len(_POOLED_BOXES), *segmentation.shape[2:])
    for index, box in enumerate(_POOLED_BOXES):
        left, top, right, bottom = ((edge + INPUT_MARGIN_PX) // MASK_STRIDE_PX for edge in box)
        regions[:, index, top:bottom, left:right] = 1
    regions = torch.cat([regions, hair_weights], dim=1)
    descriptors = []
    for maps in (segmentation, *features):
        descriptors.append(F.normalize(regions.flatten(2), p=1, dim=2) @ maps.flatten(2).mT)
        regions = downsample_2x(regions)

    colors = downsample_2x(images)
    luma = compute_luma(colors)
    log_colors = torch.cat([luma, colors[:, ::2]], dim=1).add(0.03).log()
    opponents = torch.cat([log_colors[:, :1], log_colors[:, 1:] - log_colors[:, :1]], dim=1)
    skin_mean = compute_weighted_mean(opponents, skin_weights)
    offsets = opponents - skin_mean
    # Gray hair is about as bright as skin, and less red.
    is_bright = torch.sigmoid(4 * offsets[:, :1] + 2.5)
    is_neutral = torch.sigmoid(6 - 12 * opponents[:, 1:2] / skin_mean[:, 1:2].clamp(min=0.03))
    statistics = [opponents, offsets, offsets.abs(), is_bright, is_neutral, is_bright * is_neutral]
    descriptors += [skin_mean, compute_weighted_mean(torch.cat(statistics, dim=1), hair_weights)]
    return torch.cat([descriptor.flatten(1) for descriptor in descriptors], dim=1)
