"""CAIN-GAN's slope layer (equations 6 to 8) and the conditional discriminators that use it."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models.base import Ablations
from engine.models.face_analyzer import FEATURE_CHANNELS
from engine.models.layers import normalize_rms, to_feature_maps, to_tokens
from engine.rendering.tensor_ops import compute_luma, extract_detail
from training.discriminators.layers import create_spectral_conv

_CHANNELS = 128
_CELL_PX = 8  # The stride of the pixel encoder.


class SlopeLayer(nn.Module):
    """Applies a conditional slope and bias to each channel, about the channel's spatial mean."""

    def __init__(self, channels: int, condition_size: int, ablations: Ablations = ()) -> None:
        super().__init__()
        self._slope_gain = 0.0 if "slope" in ablations else 1.0
        self.slope = nn.Linear(condition_size, channels, bias=False)
        self.bias = nn.Linear(condition_size, channels, bias=False)

    def forward(self, features: Tensor, condition: Tensor) -> Tensor:
        tokens = to_tokens(features)
        slope = 1 + self._slope_gain * torch.sigmoid(self.slope(condition))
        # Equation 8, rearranged so that each token needs only one multiply and one add.
        offset = (1 - slope) * tokens.mean(dim=1) + self.bias(condition)
        return to_feature_maps(tokens * slope[:, None] + offset[:, None], features)


class PaperDiscriminator(nn.Module):
    """The 70×70 PatchGAN, with the slope layer after its first convolution."""

    def __init__(self, condition_size: int, ablations: Ablations = ()) -> None:
        super().__init__()
        self.input_conv = nn.Conv2d(3, 64, 4, 2, 1)
        self.slope = SlopeLayer(64, condition_size, ablations)
        # The activation must precede the instance norm, which would cancel the slope and bias.
        self.trunk = nn.Sequential(nn.LeakyReLU(0.2))
        for in_channels, stride in ((64, 2), (128, 2), (256, 1)):
            self.trunk.append(nn.Conv2d(in_channels, 2 * in_channels, 4, stride, 1))
            self.trunk.extend([nn.InstanceNorm2d(2 * in_channels), nn.LeakyReLU(0.2)])
        self.trunk.append(nn.Conv2d(512, 1, 4, 1, 1))

    def forward(self, frames: Tensor, condition: Tensor) -> Tensor:
        scores: Tensor = self.trunk(self.slope(self.input_conv(frames * 2 - 1), condition))
        return scores.float()


class ProjectionHead(nn.Module):
    """Scores each patch by its inner product with an embedding of the age and sex condition."""

    def __init__(self, condition_size: int, ablations: Ablations) -> None:
        super().__init__()
        self.slope = SlopeLayer(_CHANNELS, condition_size, ablations)
        self.mix = create_spectral_conv(_CHANNELS, _CHANNELS, 1)
        self.projection = nn.Linear(condition_size, _CHANNELS)

    def forward(self, features: Tensor, condition: Tensor) -> Tensor:
        conditioned = self.mix(F.leaky_relu(self.slope(features, condition), 0.2))
        scores = to_tokens(conditioned) @ self.projection(condition)[:, :, None]
        return to_feature_maps(scores.float(), features)


class TunedDiscriminator(nn.Module):
    """One PatchGAN on a full-resolution crop, and one on each feature map of a frozen network.

    `extract_features` is unconditional, so scoring a face under a second condition is cheap.
    """

    def __init__(
        self,
        condition_size: int,
        ablations: Ablations,
        extra_map_shapes: Sequence[tuple[int, int, int]],
    ) -> None:
        """`extra_map_shapes` has (C, H, W) of each feature map after the face analyzer's three."""
        super().__init__()
        self.pixel_encoder = nn.Sequential(
            create_spectral_conv(4, 32, 4, 2),
            create_spectral_conv(32, 64, 4, 2),
            create_spectral_conv(64, _CHANNELS, 4, 2),
        )
        self.input_convs = nn.ModuleList(
            create_spectral_conv(channels, _CHANNELS, kernel_size, stride)
            for channels, kernel_size, stride in zip(
                FEATURE_CHANNELS, (4, 1, 1), (2, 1, 1), strict=True
            )
        )
        self.position_embeddings = nn.ParameterList(
            torch.zeros(1, _CHANNELS, size, size) for size in (32, 16, 16, 8)
        )
        for channels, height, width in extra_map_shapes:
            self.input_convs.append(create_spectral_conv(channels, _CHANNELS, 1))
            self.position_embeddings.append(torch.zeros(1, _CHANNELS, height, width))
        self.feature_convs = nn.ModuleList(
            create_spectral_conv(_CHANNELS, _CHANNELS, 3) for _ in self.position_embeddings
        )
        self.projection_heads = nn.ModuleList(
            ProjectionHead(condition_size, ablations) for _ in self.position_embeddings
        )

    def extract_features(
        self, frames: Tensor, crop: tuple[slice, slice], feature_maps: Sequence[Tensor]
    ) -> list[Tensor]:
        """Return one feature map per head. `crop` is (rows, columns), in cells of 8 px."""
        rows, columns = (slice(_CELL_PX * span.start, _CELL_PX * span.stop) for span in crop)
        patch = frames[:, :, rows, columns]
        detail = 3 * extract_detail(compute_luma(patch))[:, 0]
        # Stacking on the last dimension gives a channels-last tensor.
        pixel_inputs = torch.stack([*(patch * 4 - 2).unbind(1), detail], dim=3).permute(0, 3, 1, 2)
        inputs = [self.pixel_encoder(pixel_inputs)]
        inputs += [
            conv(normalize_rms(feature_map))
            for conv, feature_map in zip(self.input_convs, feature_maps, strict=True)
        ]
        embeddings = [self.position_embeddings[0][:, :, *crop], *self.position_embeddings[1:]]
        return [
            conv(features + embedding.to(features.dtype))
            for conv, features, embedding in zip(
                self.feature_convs, inputs, embeddings, strict=True
            )
        ]

    def forward(self, features: Sequence[Tensor], condition: Tensor) -> list[Tensor]:
        """Return each head's score map, given the result of `extract_features`."""
        return [
            head(feature_map, condition)
            for head, feature_map in zip(self.projection_heads, features, strict=True)
        ]
