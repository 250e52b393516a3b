"""Alignment of the prior's wrinkle map to the existing lines of a face, and its depth by age."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models.aging import AgeCondition
from engine.rendering.sampling import resize_maps
from engine.rendering.tensor_ops import (
    blur_binomial,
    compute_luma,
    downsample_2x,
    downsample_4x,
    sample_maps,
    upsample_2x,
)
from engine.transfers import upload_array

# Ages, and the wrinkle depth at each before a generator scales it. Chosen, not fitted to data.
_DEPTH_CURVE = ((20, 34, 44, 54, 64, 78, 90), (0.0, 0.15, 0.27, 0.4, 0.58, 0.9, 1.15))
_SEARCH_RADIUS = 3  # The maximum shift of a wrinkle, in units of 2 frame pixels.


def align_wrinkle_map(
    frames: Tensor, wrinkle_map: Tensor, sampling_grid: Tensor, sharpness: Tensor
) -> Tensor:
    """Return `wrinkle_map` warped onto each face, as a log gain of shape (N, 1, 256, 256).

    A soft argmax of local cross-correlation over 7 × 7 shifts refines `sampling_grid`.
    """
    wrinkle_map = wrinkle_map.expand(len(frames), -1, -1, -1)
    log_luma = (downsample_2x(compute_luma(frames)) + 0.04).log()
    face_lines = torch.tanh(25 * _apply_high_pass(log_luma))
    prior_lines = _apply_high_pass(sample_maps(downsample_2x(wrinkle_map), sampling_grid))
    steps = torch.arange(-_SEARCH_RADIUS, _SEARCH_RADIUS + 1, device=frames.device)
    shifts = torch.cartesian_prod(steps, steps).flip(1).float()  # (49, 2): x and y.
    size = prior_lines.shape[-1]
    # A view of shape (N, 7, 7, H, W). F.unfold would copy it.
    shifted_lines = (
        F.pad(prior_lines[:, 0], 4 * [_SEARCH_RADIUS]).unfold(1, size, 1).unfold(2, size, 1)
    )
    # One row of shifts at a time stays in the CPU cache.
    products = [downsample_4x(face_lines * row) for row in shifted_lines.unbind(1)]
    inverse_rms = (_compute_local_mean(prior_lines * prior_lines) + 1e-5).rsqrt()
    correlations = blur_binomial(torch.cat(products, dim=1)) * inverse_rms
    shift_penalty = shifts.square().sum(dim=1)[:, None, None] / 6
    shift_weights = (14 * correlations - shift_penalty).softmax(dim=1)
    offsets = torch.einsum("bthw,tc->bchw", shift_weights, shifts * (2 / size))
    sampling_grid = sampling_grid + resize_maps(offsets, sampling_grid.shape[2:])
    log_gain = sample_maps(wrinkle_map, upsample_2x(sampling_grid), is_photo=True)
    return blur_binomial(blur_binomial(log_gain)).lerp(log_gain, sharpness)


def compute_wrinkle_depth(condition: AgeCondition, device: torch.device) -> Tensor:
    """Return the wrinkle depth to add, shape (N, 1, 1, 1).

    It is never negative: subtracting the mean wrinkles from a real face leaves bright lines.
    """
    source_depth = np.interp(np.asarray(condition.from_age), *_DEPTH_CURVE)
    target_depth = np.interp(np.asarray(condition.to_age), *_DEPTH_CURVE)
    added_depth = (target_depth - source_depth).clip(min=0)
    return upload_array(added_depth, device)[:, None, None, None]


def _apply_high_pass(maps: Tensor) -> Tensor:
    return maps - blur_binomial(blur_binomial(blur_binomial(maps)))


def _compute_local_mean(maps: Tensor) -> Tensor:
    return blur_binomial(downsample_4x(maps))
