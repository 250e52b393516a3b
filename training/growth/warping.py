"""Warping of cached frames to a common shape."""

from collections.abc import Iterator

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from engine.arrays import FloatArray
from engine.models.growth_prior import compute_warp_grid
from engine.rendering.tensor_ops import sample_maps, to_image_batch
from training.data.cache import AlignedFaces

_BATCH_SIZE = 64


def iter_warped_batches(
    faces: AlignedFaces, indices: np.ndarray, target_landmarks: FloatArray, side_px: int
) -> Iterator[Tensor]:
    """Yield the faces at `indices` warped to `target_landmarks`, (N, 3, side_px, side_px)."""
    for start in range(0, len(indices), _BATCH_SIZE):
        batch_indices = indices[start : start + _BATCH_SIZE]
        images = [faces.get_frame(index).pixels for index in batch_indices]
        frames = to_image_batch(images, torch.device("cpu"))
        source_landmarks = torch.from_numpy(faces.dense_landmarks[batch_indices])
        targets = torch.from_numpy(target_landmarks).expand_as(source_landmarks)
        sampling_grid = compute_warp_grid(targets, source_landmarks)
        is_upsampled = side_px > sampling_grid.shape[-1]
        sampling_grid = F.interpolate(sampling_grid, side_px, mode="bilinear")
        yield sample_maps(frames, sampling_grid, is_photo=is_upsampled)
