"""The face analyzer: a small network that predicts age, sex, dense landmarks and segmentation.

Its backbone is ResNet-18, truncated after the third stage. The `tuned` generators take its features
as input, and the training losses use its age and sex predictions.
"""

from dataclasses import dataclass
from typing import override

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.ages import KNOT_AGES, to_log_age
from engine.faces.alignment import FRAME_PX
from engine.faces.landmarks import DENSE_LANDMARK_COUNT
from engine.rendering.tensor_ops import create_coordinate_channels, upsample_2x

ANALYZER_INPUT_PX = 128
SEGMENTATION_PX = 64
OTHER_CLASS, SKIN_CLASS, HAIR_CLASS = 0, 1, 2  # The segmentation's class indices.
FEATURE_CHANNELS = (64, 128, 256)
_PYRAMID_CHANNELS = 96
_LOG_AGE_BIAS = 2.3  # A head output of 0 is an age of about 26.


@dataclass(frozen=True)
class FaceAttributes:
    features: tuple[Tensor, Tensor, Tensor]
    """The outputs of the three stages, at 32, 16 and 8 px."""
    log_age: Tensor
    """Shape (N,)."""
    male_logit: Tensor
    """Shape (N,)."""


@dataclass(frozen=True)
class FaceLayout:
    dense_landmarks: Tensor
    """Coordinates in frame pixels, (N, 75, 2)."""
    segmentation_logits: Tensor
    """Logits of other, skin and hair, (N, 3, 64, 64)."""


def _create_conv_unit(
    in_channels: int, out_channels: int, kernel_size: int, stride: int, batch_norm: bool
) -> nn.Sequential:
    padding = kernel_size // 2
    unit = nn.Sequential(
        nn.Conv2d(in_channels, out_channels, kernel_size, stride, padding, bias=not batch_norm)
    )
    if batch_norm:
        unit.append(nn.BatchNorm2d(out_channels))
    return unit


class _BasicBlock(nn.Module):
    def __init__(self, in_channels: int, out_channels: int, batch_norm: bool) -> None:
        super().__init__()
        stride = out_channels // in_channels
        self.conv1 = _create_conv_unit(in_channels, out_channels, 3, stride, batch_norm)
        self.conv2 = _create_conv_unit(out_channels, out_channels, 3, 1, batch_norm)
        self.skip = (
            _create_conv_unit(in_channels, out_channels, 1, stride, batch_norm)
            if stride > 1
            else nn.Identity()
        )

    @override
    def forward(self, features: Tensor) -> Tensor:
        return F.relu_(self.conv2(F.relu_(self.conv1(features))) + self.skip(features))


class FaceAnalyzer(nn.Module):
    typical_log_age: Tensor
    """The mean prediction for real faces at each of `KNOT_AGES`. It regresses to the mean age."""

    def __init__(self, batch_norm: bool = False) -> None:
        """`batch_norm` is for training only: saved weights have it folded into the convolutions."""
        super().__init__()
        self.stem = _create_conv_unit(3, 64, 7, 2, batch_norm)
        self.stages = nn.ModuleList(
            nn.Sequential(
                _BasicBlock(in_channels, out_channels, batch_norm),
                _BasicBlock(out_channels, out_channels, batch_norm),
            )
            for in_channels, out_channels in zip((64, 64, 128), FEATURE_CHANNELS, strict=True)
        )
        self.attribute_head = nn.Linear(FEATURE_CHANNELS[-1], 2)
        self.laterals = nn.ModuleList(
            nn.Conv2d(channels, _PYRAMID_CHANNELS, 1) for channels in FEATURE_CHANNELS
        )
        self.merge = _create_conv_unit(_PYRAMID_CHANNELS, _PYRAMID_CHANNELS, 3, 1, batch_norm)
        self.heatmap_head = nn.Conv2d(_PYRAMID_CHANNELS, DENSE_LANDMARK_COUNT, 1)
        self.segmentation_head = nn.Conv2d(_PYRAMID_CHANNELS, 3 * 4, 1)  # 3 classes × 4 subpixels.
        self.mean_shape = nn.Parameter(torch.zeros(DENSE_LANDMARK_COUNT, 2), requires_grad=False)
        self.register_buffer("typical_log_age", torch.from_numpy(to_log_age(KNOT_AGES)))

    @override
    def forward(self, frames: Tensor) -> FaceAttributes:
        """Return the attributes of `frames` (N, 3, 128, 128), in [0, 1] and masked."""
        normalized = (frames - 0.45) / 0.225
        channels_last = torch.stack(normalized.unbind(1), dim=3).permute(0, 3, 1, 2)
        stem_features = self.stem(channels_last.to(self.attribute_head.weight.dtype))
        fine = self.stages[0](F.relu_(F.max_pool2d(stem_features, 3, stride=2, padding=1)))
        middle = self.stages[1](fine)
        coarse = self.stages[2](middle)
        with torch.autocast(frames.device.type, enabled=False):
            # Pool only the central cells, so that clothing and background do not bias the age.
            pooled = coarse.permute(0, 2, 3, 1)[:, 1:7, 2:6].float().mean(dim=(1, 2))
            head = self.attribute_head
            outputs = F.linear(pooled, head.weight.float(), head.bias.float())
        return FaceAttributes(
            features=(fine, middle, coarse),
            log_age=outputs[:, 0] + _LOG_AGE_BIAS,
            male_logit=outputs[:, 1],
        )

    def predict_layout(self, attributes: FaceAttributes) -> FaceLayout:
        """Return the landmarks (a soft argmax of heatmaps) and the segmentation logits."""
        fine, middle, coarse = (
            lateral(features)
            for lateral, features in zip(self.laterals, attributes.features, strict=True)
        )
        merged = F.relu_(self.merge(F.relu_(fine + upsample_2x(middle + upsample_2x(coarse)))))
        heatmap_logits = self.heatmap_head(merged).float().flatten(2)  # (N, landmarks, H × W)
        with torch.autocast(merged.device.type, enabled=False):
            normalized_centers = create_coordinate_channels(merged[:1].float()).flatten(2)[0].T
            centers_px = (normalized_centers + 1) * FRAME_PX / 2 - 0.5
            # A Gaussian prior at each mean position prevents left-right confusion of the eyes.
            log_prior = -0.5 * (torch.cdist(self.mean_shape.float(), centers_px) / 16) ** 2
            dense_landmarks = (heatmap_logits + log_prior).softmax(dim=2) @ centers_px
        segmentation_logits = F.pixel_shuffle(self.segmentation_head(merged), 2).float()
        return FaceLayout(dense_landmarks, segmentation_logits)
