"""The canonical face: a crop of the face, warped to the mean shape, at half the frame's scale.

Facial features have the same coordinates in every canonical face, so a small network without skip
connections can localize its output.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models.base import Latent
from engine.models.face_analysis import FaceAnalysis
from engine.models.growth_prior import TONES_PX, GrowthPrior, compute_warp_grid
from engine.rendering.tensor_ops import (
    compute_luma,
    compute_weighted_mean,
    downsample_2x,
    sample_maps,
)

CANONICAL_FACE_PX = 96
_CROP_LEFT_PX = 16
_CROP_TOP_PX = 20
_CHEEK_REGION = slice(44, 60), slice(26, 70)


@dataclass(frozen=True, eq=False)
class CanonicalFace(Latent):
    image: Tensor
    """RGB in [0, 1], (N, 3, 96, 96)."""
    skin_mask: Tensor
    """The editable part of the skin, (N, 1, 96, 96)."""
    cheek_color: Tensor
    """The mean RGB of the cheeks, (N, 3, 1, 1)."""

    def compute_relative_tones(self) -> Tensor:
        """Return log luma and log saturation relative to the cheeks, shape (N, 2, 96, 96).

        The ratio removes the dependence on skin tone and lighting.
        """
        log_ratio = _compute_log_tones(self.image.clamp(min=0)) - _compute_log_tones(
            self.cheek_color
        )
        return torch.tanh(log_ratio) * self.skin_mask


def extract_canonical_face(
    frames: Tensor, face: FaceAnalysis, growth_prior: GrowthPrior
) -> CanonicalFace:
    rows = slice(_CROP_TOP_PX, _CROP_TOP_PX + CANONICAL_FACE_PX)
    columns = slice(_CROP_LEFT_PX, _CROP_LEFT_PX + CANONICAL_FACE_PX)
    with torch.autocast(frames.device.type, enabled=False):
        mean_shape = growth_prior.compute_mean_shape().expand_as(face.dense_landmarks)
        sampling_grid = compute_warp_grid(mean_shape, face.dense_landmarks)[:, :, rows, columns]
        channels = torch.cat([downsample_2x(frames), face.skin_mask], dim=1)
        image, skin_mask = sample_maps(channels, sampling_grid).split([3, 1], dim=1)
    cheek_weights = skin_mask[:, :, *_CHEEK_REGION] ** 2 + 1e-3
    cheek_color = compute_weighted_mean(image[:, :, *_CHEEK_REGION], cheek_weights)
    return CanonicalFace(image, skin_mask, cheek_color)


def get_frame_coordinates(size: int, device: torch.device | None = None) -> tuple[Tensor, Tensor]:
    """Return the frame x of each column and y of each row of a `size` × `size` canonical map."""
    centers = (torch.arange(size, device=device) + 0.5) * CANONICAL_FACE_PX / size
    return 2 * (centers + _CROP_LEFT_PX) - 0.5, 2 * (centers + _CROP_TOP_PX) - 0.5


def symmetrize_maps(maps: Tensor) -> Tensor:
    return (maps + maps.flip(3)) / 2


def warp_to_face(canonical_maps: Tensor, face: FaceAnalysis) -> Tensor:
    """Return `canonical_maps` (N, C, 96, 96) warped onto the skin of `face`, (N, C, 128, 128)."""
    total_px = TONES_PX - CANONICAL_FACE_PX
    padding = _CROP_LEFT_PX, total_px - _CROP_LEFT_PX, _CROP_TOP_PX, total_px - _CROP_TOP_PX
    return sample_maps(F.pad(canonical_maps, padding), face.sampling_grid) * face.skin_mask


def _compute_log_tones(colors: Tensor) -> Tensor:
    luma = compute_luma(colors)
    chroma = ((colors - luma).square().sum(dim=1, keepdim=True) + 1e-4).sqrt()
    return torch.cat([luma + 0.04, chroma / (luma + 0.04)], dim=1).log()
