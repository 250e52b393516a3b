"""Batches of augmented frames: as uint8 in the data loader, and as floats on the device."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from engine.faces.alignment import FRAME_PX
from engine.rendering.tensor_ops import downsample_2x, mask_invalid_pixels
from training.data.augmentation import AugmentedFrame, augment_frame
from training.data.cache import AlignedFaces


@dataclass(frozen=True)
class FrameBatch:
    frames: Tensor
    """(N, 3, H, W) in [0, 1]."""
    valid_mask: Tensor
    """(N, 1, H, W); 1 where the frame lies inside the photo."""

    def to_masked_half_size(self) -> Tensor:
        """Return the frames with invalid pixels masked, downsampled by 2."""
        return downsample_2x(mask_invalid_pixels(self.frames, self.valid_mask))


class CpuFrameBatch(NamedTuple):
    """The DataLoader pins the tensors of a named tuple, but not those of a dataclass."""

    pixels: Tensor
    """(N, H, W, 3) uint8, a quarter of the bytes of float32."""
    valid_mask: Tensor
    """(N, H, W) uint8."""

    def to_device(self, device: torch.device) -> FrameBatch:
        # A large copy is asynchronous only from pinned memory. Pinning twice copies nothing.
        tensors = (tensor.pin_memory() if device.type == "cuda" else tensor for tensor in self)
        pixels, valid_mask = (tensor.to(device, non_blocking=True) for tensor in tensors)
        frames = pixels.permute(0, 3, 1, 2).contiguous().float().div_(255)
        return FrameBatch(frames, valid_mask[:, None].float())


def load_cpu_batch(
    faces: AlignedFaces,
    indices: np.ndarray,
    rng: np.random.Generator,
    degradation_probability: float = 0.0,
) -> CpuFrameBatch:
    frames = [
        augment_frame(
            faces,
            index,
            rng,
            side_px=FRAME_PX,
            jitter_scale=0,
            degradation_probability=degradation_probability,
        )
        for index in indices
    ]
    return stack_frames(frames)


def stack_frames(frames: Sequence[AugmentedFrame]) -> CpuFrameBatch:
    return CpuFrameBatch(
        pixels=torch.from_numpy(np.stack([frame.pixels for frame in frames])),
        valid_mask=torch.from_numpy(np.stack([frame.valid_mask for frame in frames])),
    )
