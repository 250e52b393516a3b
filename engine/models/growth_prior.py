"""The growth prior: mean head shape and shading by sex and age, and their transfer to a face."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.ages import KNOT_AGES, SEXES
from engine.faces.alignment import EXTENDED_FRAME_PX, FRAME_PX, MARGIN_PX
from engine.faces.landmarks import DENSE_LANDMARK_COUNT, MIRRORED_INDICES, OUTLINE
from engine.rendering.edit import FLOW_GRID_SIZE
from engine.rendering.tensor_ops import (
    apply_smoothstep,
    create_pixel_grid,
    normalize_points,
    sample_maps,
    upsample_2x,
)
from engine.transfers import get_constant

OUTER_POINT_COUNT = 7
"""Five points around the skull and two on the neck, stored after the dense landmarks."""
TONES_PX = FRAME_PX // 2
FRAME_CENTER_PX = (FRAME_PX - 1) / 2
_MIRRORED_HEAD_INDICES = (
    *MIRRORED_INDICES,
    *(DENSE_LANDMARK_COUNT + index for index in (4, 3, 2, 1, 0, 6, 5)),
)
# The sigma in frame pixels and the weight of each Gaussian in the interpolation kernel. The three
# scales correspond to lips and eyelids, facial features, and the whole head.
_KERNEL_SIGMAS_PX = (7.0, 20.0, 55.0)
_KERNEL_WEIGHTS = (0.02, 0.2, 1.0)
_RIDGE_PENALTY = 0.004


class GrowthPrior(nn.Module):
    """Tables indexed by sex and knot age. `compute_table_weights` interpolates their rows."""

    def __init__(self) -> None:
        super().__init__()
        table_shape = (len(SEXES), len(KNOT_AGES))
        point_count = DENSE_LANDMARK_COUNT + OUTER_POINT_COUNT
        self.mean_landmarks = nn.Buffer(torch.zeros(*table_shape, point_count, 2))
        """The mean landmarks and outer points, in pixels from the frame's center."""
        self.mean_tones = nn.Buffer(torch.zeros(*table_shape, 2, TONES_PX, TONES_PX))
        """The mean log gain and log saturation, on the mean shape."""
        self.wrinkle_map = nn.Buffer(torch.zeros(1, 1, FRAME_PX, FRAME_PX))
        """The log gain of an old face's wrinkles, on the mean shape."""

    def compute_mean_shape(self) -> Tensor:
        """Return the dense landmarks averaged over sex and age, in frame pixels, shape (75, 2)."""
        return self.mean_landmarks[:, :, :DENSE_LANDMARK_COUNT].mean(dim=(0, 1)) + FRAME_CENTER_PX

    def compute_sampling_grid(self, dense_landmarks: Tensor) -> Tensor:
        """Return the grid that warps maps from the mean shape onto `dense_landmarks`."""
        mean_shape = self.compute_mean_shape().expand_as(dense_landmarks)
        return compute_warp_grid(dense_landmarks, mean_shape)

    def compute_tones(
        self, sampling_grid: Tensor, source_weights: Tensor, target_weights: Tensor
    ) -> Tensor:
        """Return the mean change of log gain and log saturation, shape (N, 2, 128, 128)."""
        tone_change = torch.tensordot(target_weights - source_weights, self.mean_tones)
        return sample_maps(tone_change, sampling_grid)

    def compute_flow(
        self,
        dense_landmarks: Tensor,
        source_weights: Tensor,
        target_weights: Tensor,
        *,
        fix_outer_points: bool = False,
        landmark_offsets: Tensor | float = 0.0,
    ) -> Tensor:
        """Return the `Edit.flow` that displaces `dense_landmarks` by the mean change of shape.

        `landmark_offsets` (N, 82, 2) is added to the displacements. `fix_outer_points` sets the
        displacements of the skull and neck to 0.
        """
        source_means = torch.tensordot(source_weights, self.mean_landmarks)
        displacements = torch.tensordot(target_weights - source_weights, self.mean_landmarks)
        displacements = displacements + landmark_offsets
        if fix_outer_points:
            displacements[:, DENSE_LANDMARK_COUNT:] = 0
        centered_landmarks = dense_landmarks - FRAME_CENTER_PX
        # The face analyzer does not predict the outer points. Use their means, translated by the
        # offset of the face outline, which follows the head's pose.
        outline_offsets = centered_landmarks[:, OUTLINE] - source_means[:, OUTLINE]
        pose_offset = outline_offsets.mean(dim=1, keepdim=True)
        outer_points = source_means[:, DENSE_LANDMARK_COUNT:] + pose_offset
        target_points = torch.cat([centered_landmarks, outer_points], dim=1) + displacements
        return interpolate_flow(target_points.detach(), -displacements)


def compute_table_weights(sex_indices: Tensor, age_code: Tensor) -> Tensor:
    """Return each sample's weights over the rows of the prior's tables, (..., N, sexes, knots)."""
    return F.one_hot(sex_indices, len(SEXES))[:, :, None] * age_code[..., None, :]


def symmetrize_landmarks(points: Tensor) -> Tensor:
    """Return the mean of `points` (..., 82, 2) and their reflection about x = 0."""
    indices = get_constant(_MIRRORED_HEAD_INDICES, points.device, torch.long)
    signs = get_constant((-1, 1), points.device, points.dtype)
    return (points + points.index_select(-2, indices) * signs) / 2


def compute_warp_grid(output_landmarks: Tensor, input_landmarks: Tensor) -> Tensor:
    """Return the grid that warps `input_landmarks` onto `output_landmarks`, (N, 2, 128, 128).

    The landmarks are in frame pixels, and the grid is normalized for `sample_maps`.
    """
    flow = interpolate_flow(output_landmarks - FRAME_CENTER_PX, input_landmarks - output_landmarks)
    flow = upsample_2x(flow)
    margin = MARGIN_PX * TONES_PX // FRAME_PX
    pixel_grid = create_pixel_grid(range(TONES_PX), range(TONES_PX), output_landmarks.device)
    return normalize_points(2 * pixel_grid + 0.5 + flow[:, :, margin:-margin, margin:-margin])


def interpolate_flow(points: Tensor, displacements: Tensor) -> Tensor:
    """Return the RBF interpolation of `displacements` at `points` (N, P, 2) on the flow grid.

    `points` is relative to the frame's center. The flow tapers to 0 outside the head.
    """
    device = points.device
    coordinates = points.mT.contiguous()[..., None]  # (N, 2, P, 1)
    weights = get_constant(_KERNEL_WEIGHTS, device)[:, None, None]
    squared_distances = (coordinates - coordinates.mT).square().sum(dim=1)
    gram_matrix = (weights * _evaluate_gaussians(squared_distances)).sum(dim=1)
    gram_matrix.diagonal(dim1=1, dim2=2).add_(_RIDGE_PENALTY)
    # cholesky_ex does not raise on NaN, so a diverged run is reported by its non-finite loss.
    cholesky_factor = torch.linalg.cholesky_ex(gram_matrix).L
    # cholesky_solve would synchronize on CUDA, to check its status.
    whitened = torch.linalg.solve_triangular(cholesky_factor, displacements, upper=False)
    coefficients = torch.linalg.solve_triangular(cholesky_factor.mT, whitened, upper=True).mT

    centers_px, taper = _create_flow_grid(device)
    # A Gaussian is separable, so evaluating their sum on the grid is one small matrix product.
    x_kernels, y_kernels = _evaluate_gaussians((coordinates - centers_px).square()).split(1, dim=1)
    y_terms = y_kernels * (weights * coefficients[:, :, None, :, None])
    return torch.matmul(y_terms.flatten(2, 3).mT, x_kernels.flatten(2, 3)) * taper


@cache
def _create_flow_grid(device: torch.device) -> tuple[Tensor, Tensor]:
    """Return the cells' centers in pixels from the frame's center, (S,), and the taper, (S, S)."""
    with torch.inference_mode(False):  # The cached tensors must also be usable under autograd.
        half_extent_px = EXTENDED_FRAME_PX / 2
        indices = torch.arange(FLOW_GRID_SIZE, device=device)
        centers_px = ((indices + 0.5) / FLOW_GRID_SIZE * 2 - 1) * half_extent_px
        radius = torch.hypot(
            centers_px / (half_extent_px - 16), (centers_px[:, None] - 8) / (half_extent_px - 12)
        )
        return centers_px, apply_smoothstep((1 - radius) / 0.36)


def _evaluate_gaussians(squared_distances: Tensor) -> Tensor:
    """Return each of the kernel's Gaussians at `squared_distances` (..., H, W), (..., 3, H, W)."""
    divisors = tuple(-2 * sigma_px**2 for sigma_px in _KERNEL_SIGMAS_PX)
    exponents = (
        squared_distances.unsqueeze(-3)
        / get_constant(divisors, squared_distances.device)[:, None, None]
    )
    # The clamp prevents denormal floats, which make the matrix products very slow.
    return exponents.clamp_(min=-30).exp_()
