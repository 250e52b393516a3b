"""The CAIN-GAN generator, `tuned` preset.

It takes features from the frozen face analyzer, computes mostly at 16 and 32 px, where convolutions
are cheap, and outputs tone maps instead of pixels (see `tone_maps`).
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import cast, override

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.ages import KNOT_AGES, SEXES
from engine.faces.alignment import FRAME_PX
from engine.faces.landmarks import DENSE_LANDMARK_COUNT
from engine.models.aging import AgeCondition
from engine.models.base import Ablations
from engine.models.cain.landmark_offsets import LandmarkOffsets
from engine.models.cain.layers import create_conditional_norm
from engine.models.cain.tone_maps import colorize_offset, compute_tone_residuals
from engine.models.face_analyzer import FEATURE_CHANNELS, SEGMENTATION_PX
from engine.models.folding import ChannelSlice, add_projection, compose_convs, merge_projections
from engine.models.growth_prior import compute_table_weights
from engine.models.layers import (
    apply_leaky_relu,
    create_conv,
    create_zero_conv,
    to_channels_last,
)
from engine.models.procedural.base import ProceduralAgingGenerator, ProceduralLatent
from engine.models.procedural.protection_masks import (
    create_nose_bridge_mask,
    create_open_mouth_mask,
)
from engine.rendering.edit import Edit
from engine.rendering.tensor_ops import (
    compute_luma,
    create_coordinate_channels,
    downsample_2x,
    downsample_4x,
    extract_detail,
    upsample_2x,
)

_WIDTHS = (192, 128, 64, 32)  # At 16, 32, 64 and 128 px.
_CONDITION_SIZE = (2 + len(SEXES)) * len(KNOT_AGES) + 1
_IMAGE_CHANNELS = 9  # RGB, 4 subpixels of detail, the wrinkle gain and the valid mask.
_LAYOUT_CHANNELS = DENSE_LANDMARK_COUNT + 5  # Heatmaps, 3 segmentation classes, x and y.
_NOISE_CHANNELS = 4
_PROJECTIONS_BY_BLOCK = {  # All the layers that read a block's output in `_run_decoder`.
    "blocks.1": ("channel_reducers.0",),
    "blocks.2": ("channel_reducers.1", "hair_head"),
    "blocks.3": ("channel_reducers.2", "coarse_head"),
}


@dataclass(frozen=True, eq=False)
class TunedCainLatent(ProceduralLatent):
    features_16: Tensor
    """The bottleneck, (N, 192, 16, 16)."""
    features_32: Tensor
    """A skip connection, (N, 128, 32, 32)."""
    features_64: Tensor
    """A skip connection, (N, 64, 64, 64)."""
    features_128: Tensor
    """A skip connection, (N, 32, 128, 128)."""


class _ResidualBlock(nn.Module):
    def __init__(self, channels: int, conv_count: int, ablations: Ablations) -> None:
        super().__init__()
        self.norm = create_conditional_norm(channels, _CONDITION_SIZE, ablations)
        self.layers = nn.ModuleList(create_conv(channels, channels, 3) for _ in range(conv_count))
        self.shortcut: nn.Conv2d | None = None

    @override
    def forward(self, features: Tensor, condition_vector: Tensor) -> Tensor:
        branch = self.norm(features, condition_vector)
        for layer in self.layers:
            branch = layer(F.leaky_relu(branch, 0.2, inplace=not branch.requires_grad))
        if self.shortcut is None:
            return torch.add(branch, features, alpha=0.5)
        return add_projection(branch, self.shortcut, features, alpha=0.5)

    def fold_projections(self, layers: list[nn.Conv2d]) -> list[ChannelSlice]:
        """Absorb the 1×1 `layers`, the only readers of the output, and return their replacements.

        The last convolution then computes only their channels, which are fewer.
        """
        projection, slices = merge_projections(layers)
        self.layers[-1] = compose_convs(cast("nn.Conv2d", self.layers[-1]), projection)
        projection.bias = None  # The last convolution adds it.
        self.shortcut = projection
        return slices


class TunedCain(ProceduralAgingGenerator[TunedCainLatent]):
    def __init__(self, ablations: Ablations = ()) -> None:
        super().__init__()
        width_16, width_32, width_64, width_128 = _WIDTHS
        fine_channels, middle_channels, coarse_channels = FEATURE_CHANNELS
        self.conv_128 = create_conv(_IMAGE_CHANNELS + _NOISE_CHANNELS, width_128, 3)
        self.conv_64 = create_conv(width_128, width_64, 4, stride=2)
        self.landmark_conv_64 = create_conv(_LAYOUT_CHANNELS, width_64, 1)
        self.conv_32 = create_conv(width_64, width_32, 3, stride=2)
        self.analyzer_conv_32 = create_conv(fine_channels, width_32, 1)
        self.analyzer_conv_16 = create_conv(
            width_32 + middle_channels + coarse_channels, width_16, 1
        )
        self.blocks = nn.ModuleList(
            _ResidualBlock(channels, conv_count, ablations)
            for channels, conv_count in ((width_16, 2), (width_16, 2), (width_32, 2), (width_64, 1))
        )
        self.channel_reducers = nn.ModuleList(
            create_conv(in_channels, out_channels, 1)
            for in_channels, out_channels in pairwise(_WIDTHS)
        )
        self.refine_conv = create_conv(width_128, width_128, 3)
        self.hair_head = create_zero_conv(width_32, 3, 1)  # 3 tone channels.
        self.coarse_head = create_zero_conv(width_64, 5, 1)  # 3 tone channels, 2 prior scales.
        self.fine_head = create_zero_conv(width_128, 5, 1)  # 4 subpixels of gain, 1 offset.
        self.landmark_offsets = LandmarkOffsets()
        self.noise = nn.Buffer(torch.randn(1, _NOISE_CHANNELS, FRAME_PX // 2, FRAME_PX // 2))
        """The input for stochastic texture. It is a stored buffer, so inference is repeatable."""

    @override
    def encode_features(
        self, frames: Tensor, valid_mask: Tensor, analysis: ProceduralLatent
    ) -> TunedCainLatent:
        dtype = self.fine_head.weight.dtype
        face = analysis.face
        with torch.no_grad():
            landmarks = face.dense_landmarks
            protection_mask = create_open_mouth_mask(landmarks) + create_nose_bridge_mask(landmarks)
            face = replace(face, head_mask=face.head_mask * (1 - protection_mask))
            image_channels = [
                downsample_2x(frames) * 4 - 2,
                F.pixel_unshuffle(extract_detail(compute_luma(frames)), 2),
                downsample_2x(analysis.appearance.wrinkle_gain) * 16,
                valid_mask[:, :, ::2, ::2],
                self._sample_noise().expand(len(frames), -1, -1, -1) / 2,
            ]
            layout_channels = [
                _create_landmark_heatmaps(landmarks),
                face.segmentation,
                create_coordinate_channels(face.segmentation),
            ]
            image_input = to_channels_last(torch.cat(image_channels, dim=1), dtype)
            layout_pixels = torch.cat([maps.permute(0, 2, 3, 1) for maps in layout_channels], dim=3)
            layout_input = layout_pixels.permute(0, 3, 1, 2).to(dtype)

        features_128 = apply_leaky_relu(self.conv_128(image_input))
        features_64 = apply_leaky_relu(
            self.conv_64(features_128) + self.landmark_conv_64(layout_input)
        )
        features_32 = apply_leaky_relu(
            self.conv_32(features_64) + self.analyzer_conv_32(face.fine_features)
        )
        bottleneck_channels = [
            F.avg_pool2d(features_32, 2),
            face.middle_features,
            upsample_2x(face.coarse_features),
        ]
        return TunedCainLatent(
            face=face,
            appearance=analysis.appearance,
            hair_greying=analysis.hair_greying,
            features_16=self.analyzer_conv_16(torch.cat(bottleneck_channels, dim=1)),
            features_32=features_32,
            features_64=features_64,
            features_128=features_128,
        )

    @override
    def decode_with_prior(
        self, latent: TunedCainLatent, condition: AgeCondition
    ) -> tuple[Edit, Edit]:
        device = latent.face.head_mask.device
        head_outputs = self._run_decoder(latent, _create_condition_vector(condition, device))
        with torch.autocast(device.type, enabled=False):
            hair_output, coarse_output, fine_output = (
                output.float().contiguous() for output in head_outputs
            )
            skin_output, scale_logits = coarse_output.split([3, 2], dim=1)
            tone_residual, detail_residual = compute_tone_residuals(
                latent, condition, hair_output, skin_output, fine_output
            )
            prior_edit = self.compute_prior_edit(
                latent, condition, downsample_4x(scale_logits), self.landmark_offsets(condition)
            )
            detail_gain = prior_edit.detail_gain + detail_residual
            tones = colorize_offset(
                prior_edit.tones[:, :3] + tone_residual, downsample_2x(detail_gain), latent
            )
            return prior_edit, replace(prior_edit, tones=tones, detail_gain=detail_gain)

    @override
    def fold_layers(self) -> None:
        for block_name, names in _PROJECTIONS_BY_BLOCK.items():
            block = cast("_ResidualBlock", self.get_submodule(block_name))
            layers = [cast("nn.Conv2d", self.get_submodule(name)) for name in names]
            for name, channel_slice in zip(names, block.fold_projections(layers), strict=True):
                self.set_submodule(name, channel_slice)

    @override
    def get_quantizable_layers(self) -> list[nn.Conv2d]:
        layers = [layer for layer in self.blocks.modules() if isinstance(layer, nn.Conv2d)]
        return [*(layer for layer in layers if layer.kernel_size != (1, 1)), self.refine_conv]

    def _sample_noise(self) -> Tensor:
        """Return the noise buffer, rolled by a random shift in training mode."""
        noise: Tensor = self.noise
        if not self.training:
            return noise
        return noise.roll(torch.randint(FRAME_PX // 2, (2,)).tolist(), dims=(2, 3))

    def _run_decoder(
        self, latent: TunedCainLatent, condition_vector: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the outputs of the hair, coarse and fine heads, at 32, 64 and 128 px."""
        condition_vector = condition_vector.to(self.fine_head.weight.dtype)
        features_16 = self.blocks[0](latent.features_16, condition_vector)
        features_16 = self.blocks[1](features_16, condition_vector)
        features_32 = upsample_2x(self.channel_reducers[0](features_16)).add_(latent.features_32)
        features_32 = self.blocks[2](features_32, condition_vector)
        features_64 = upsample_2x(self.channel_reducers[1](features_32)).add_(latent.features_64)
        features_64 = self.blocks[3](features_64, condition_vector)
        features_128 = upsample_2x(self.channel_reducers[2](features_64)).add_(latent.features_128)
        features_128 = apply_leaky_relu(self.refine_conv(apply_leaky_relu(features_128)))
        return (
            self.hair_head(features_32),
            self.coarse_head(features_64),
            self.fine_head(features_128),
        )


def _create_condition_vector(condition: AgeCondition, device: torch.device) -> Tensor:
    """Return the input of the conditional norms, shape (N, _CONDITION_SIZE)."""
    source_code, target_code = condition.encode_ages(device)
    target_code_by_sex = compute_table_weights(condition.get_sex_indices(device), target_code)
    log_age_gap = condition.compute_log_age_gap(device)[:, None]
    return torch.cat(
        [target_code, target_code_by_sex.flatten(1) / 2, source_code / 2, log_age_gap / 2], dim=1
    )


def _create_landmark_heatmaps(dense_landmarks: Tensor) -> Tensor:
    """Return one Gaussian heatmap per landmark, channels-last, shape (N, 75, 64, 64)."""
    indices = torch.arange(SEGMENTATION_PX, device=dense_landmarks.device)
    centers_px = (indices + 0.5) * FRAME_PX / SEGMENTATION_PX - 0.5
    exponents = -(((dense_landmarks[..., None] - centers_px) / 11) ** 2)
    x_weights, y_weights = exponents.clamp(min=-20).exp().permute(2, 0, 3, 1).contiguous().unbind()
    return (3 * y_weights[:, :, None] * x_weights[:, None]).permute(0, 3, 1, 2)
