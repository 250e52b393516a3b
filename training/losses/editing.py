"""Differentiable application of edits and augmentations to batches of frames."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from engine.faces.alignment import FRAME_PX
from engine.rendering.edit import Edit, apply_tones
from engine.rendering.tensor_ops import (
    create_pixel_grid,
    downsample_2x,
    mask_invalid_pixels,
    normalize_points,
    sample_maps,
)
from training.data.batches import FrameBatch

_MAX_SHIFT_PX = 7


def apply_edit(source: FrameBatch, edit: Edit, *, is_half_size: bool = False) -> Tensor:
    """Return the edited frames. `is_half_size` renders at 128 px, the face analyzer's input size.

    The valid mask is not warped, because a warped photo border would identify a fake.
    """
    frames = source.frames
    valid_mask = source.valid_mask
    if is_half_size:
        frames = downsample_2x(frames)
        valid_mask = downsample_2x(valid_mask)
        edit = replace(edit, detail_gain=downsample_2x(edit.detail_gain))
    size = frames.shape[-1]
    pixel_grid = create_pixel_grid(range(size), range(size), frames.device)
    points = (pixel_grid + 0.5) * FRAME_PX / size - 0.5  # In frame pixels.
    points = points + edit.sample_flow(points.expand(len(frames), -1, -1, -1))
    points = points.contiguous(memory_format=torch.channels_last)
    warped = sample_maps(frames, normalize_points(points), is_photo=True)
    edited = apply_tones(warped, edit.sample_tones(points.detach()))
    return mask_invalid_pixels(edited.clamp(0, 1), valid_mask)


def create_random_flip_shift(rng: np.random.Generator) -> Callable[[Tensor], Tensor]:
    """Return a function that applies one random flip and cyclic shift at any resolution.

    It stops a generator from learning adversarial patterns aligned with the face analyzer's grid.
    """
    is_flipped = rng.random() < 0.5
    frame_shifts = rng.integers(-_MAX_SHIFT_PX, _MAX_SHIFT_PX + 1, 2)

    def apply_flip_shift(maps: Tensor) -> Tensor:
        shifts = np.round(frame_shifts * maps.shape[-1] / FRAME_PX).astype(int).tolist()
        return (maps.flip(3) if is_flipped else maps).roll(shifts, dims=(2, 3))

    return apply_flip_shift
