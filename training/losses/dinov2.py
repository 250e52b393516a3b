"""Frozen DINOv2 features for additional discriminator heads and a second age estimator.

A generator trained against the face analyzer alone learns artifacts that the analyzer does not
detect. An independently trained network detects them.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.ages import KNOT_AGES, to_log_age
from engine.transfers import upload_array
from training.pretrained.dinov2 import CHANNELS, PATCH_PX, extract_hidden_states

_GRID_SHAPE = (10, 8)
_LAYER_INDICES = (3, 6, 9, 12)
MAP_SHAPES = [(CHANNELS, *_GRID_SHAPE)] * len(_LAYER_INDICES)
_CELL_PX = 8
_FACE_CROP_CELLS = slice(4, 30), slice(5, 27)
_DESCRIPTOR_SIZE = 3 * CHANNELS + 1
_RIDGE_PENALTY = 300.0
_REFIT_INTERVAL_SAMPLES = 300


@dataclass(frozen=True)
class DinoFeatures:
    maps: list[Tensor]
    descriptor: Tensor
    """The class token, mean eye token, mean mouth token and a constant: (N, 3 * CHANNELS + 1)."""


def extract_dino_features(encoder: nn.Module, frames: Tensor) -> DinoFeatures:
    rows, columns = (
        slice(_CELL_PX * span.start, _CELL_PX * span.stop) for span in _FACE_CROP_CELLS
    )
    input_size = [patch_count * PATCH_PX for patch_count in _GRID_SHAPE]
    crops = F.interpolate(frames[:, :, rows, columns], input_size, mode="bilinear", antialias=True)
    hidden_states = extract_hidden_states(encoder, crops)
    layer_tokens = [F.layer_norm(hidden_states[index], (CHANNELS,)) for index in _LAYER_INDICES]
    grids = [tokens[:, 1:].unflatten(1, _GRID_SHAPE) for tokens in layer_tokens]
    class_token = layer_tokens[-1][:, 0]
    eye_token = grids[-1][:, 2:5, 1:-1].mean((1, 2))
    mouth_token = grids[-1][:, 5:9, 1:-1].mean((1, 2))
    descriptor = torch.cat([class_token, eye_token, mouth_token], dim=1).float()
    return DinoFeatures(
        maps=[grid.permute(0, 3, 1, 2) for grid in grids],
        descriptor=F.pad(descriptor, (0, 1), value=10),  # The regression's intercept.
    )


def pool_to_dino_grid(maps: Tensor) -> Tensor:
    """Average `maps` (N, C, 32, 32) over the patches of `DinoFeatures.maps`."""
    return F.adaptive_avg_pool2d(maps[:, :, *_FACE_CROP_CELLS], _GRID_SHAPE)


class AgeProbe(nn.Module):
    """An online ridge regression from `DinoFeatures.descriptor` to log age."""

    def __init__(self) -> None:
        super().__init__()
        size = _DESCRIPTOR_SIZE + len(KNOT_AGES)
        self.gram_matrix = nn.Buffer(torch.zeros(size, size, dtype=torch.float64))
        self.sample_count: Tensor = nn.Buffer(torch.zeros((), dtype=torch.long))
        self.coefficients = nn.Buffer(torch.zeros(_DESCRIPTOR_SIZE))
        self.typical_log_age = nn.Buffer(torch.zeros(len(KNOT_AGES)))
        """The mean prediction for real faces at each knot."""

    def forward(self, descriptors: Tensor) -> Tensor:
        return descriptors @ self.coefficients

    @torch.no_grad()
    def add_samples(self, descriptors: Tensor, age_codes: Tensor) -> None:
        rows = torch.cat([descriptors, age_codes], dim=1).double()
        self.gram_matrix.addmm_(rows.T, rows)
        # The count moves to the host once, so that later comparisons do not wait for the GPU.
        self.sample_count = self.sample_count.cpu()
        if self.sample_count.add_(len(rows)) % _REFIT_INTERVAL_SAMPLES < len(rows):
            self._fit_coefficients()

    def _fit_coefficients(self) -> None:
        descriptor_gram = self.gram_matrix[:_DESCRIPTOR_SIZE, :_DESCRIPTOR_SIZE]
        cross_gram = self.gram_matrix[:_DESCRIPTOR_SIZE, _DESCRIPTOR_SIZE:]
        code_gram = self.gram_matrix[_DESCRIPTOR_SIZE:, _DESCRIPTOR_SIZE:]
        knot_log_ages = upload_array(to_log_age(KNOT_AGES), code_gram.device, code_gram.dtype)
        coefficients = _solve_ridge(descriptor_gram, cross_gram @ knot_log_ages, _RIDGE_PENALTY)
        self.coefficients.copy_(coefficients)
        # A prior of one sample per knot keeps knots without data at their true log age.
        moments = coefficients @ cross_gram + knot_log_ages
        self.typical_log_age.copy_(_solve_ridge(code_gram, moments, penalty=1))


def _solve_ridge(gram_matrix: Tensor, moments: Tensor, penalty: float) -> Tensor:
    ridge = penalty * torch.eye(len(gram_matrix), device=gram_matrix.device)
    # `solve` would synchronize on CUDA to check for singularity, which the ridge rules out.
    solution: Tensor = torch.linalg.solve_ex(gram_matrix + ridge, moments).result
    return solution
