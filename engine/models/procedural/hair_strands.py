"""Strand texture: anisotropic noise that follows the local orientation of the hair."""

import math
from functools import cache

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from engine.faces.alignment import EXTENDED_FRAME_PX
from engine.models.procedural.hair_matte import blur_and_downsample_4x
from engine.rendering.tensor_ops import blur_binomial, downsample_2x, upsample_by
from engine.transfers import upload_array

_ORIENTATION_COUNT = 8


def create_strand_texture(luma: Tensor, hair_matte: Tensor) -> Tensor:
    """Return noise of about unit variance, at twice the resolution of `luma` and `hair_matte`."""
    smoothed = blur_binomial((luma + 0.05).log() + 0.5 * hair_matte)
    dy, dx = torch.gradient(smoothed, dim=(2, 3))
    # In the double-angle representation, opposite gradients add instead of cancelling.
    orientation = torch.cat([dx * dx - dy * dy, 2 * dx * dy], dim=1)
    magnitude = orientation.square().sum(dim=1, keepdim=True).sqrt()
    orientation = orientation / (magnitude + 0.004) * (hair_matte + 0.02)
    orientation = blur_and_downsample_4x(downsample_2x(orientation))
    orientation = F.normalize(upsample_by(orientation, 4))
    angle_step = 2 * math.pi / _ORIENTATION_COUNT
    angles = torch.arange(_ORIENTATION_COUNT, device=luma.device)[:, None, None] * angle_step
    similarities = orientation[:, :1] * angles.cos() + orientation[:, 1:] * angles.sin()
    weights = F.normalize((9 * similarities).softmax(dim=1))
    size = weights.shape[-1]
    noise_bank = _create_noise_bank(luma.device)[..., :size, :size]
    return F.pixel_shuffle((weights[:, :, None] * noise_bank).sum(dim=1), 4)


@cache
def _create_noise_bank(device: torch.device) -> Tensor:
    """Return seeded noise blurred perpendicular to each gradient orientation.

    The shape is (orientations, 16 subpixels, S / 4, S / 4), where S is `EXTENDED_FRAME_PX`.
    """
    y, x = np.mgrid[-24:25, -24:25]
    textures = []
    for index in range(_ORIENTATION_COUNT):
        angle = index * np.pi / _ORIENTATION_COUNT
        cos, sin = np.cos(angle), np.sin(angle)
        kernel = np.exp(-(((x * cos + y * sin) / 0.8) ** 2) - ((y * cos - x * sin) / 8) ** 2)
        noise = np.random.RandomState(index).standard_normal((EXTENDED_FRAME_PX,) * 2)
        texture = cv2.filter2D(noise, -1, kernel)
        textures.append(texture / texture.std())
    with torch.inference_mode(False):  # The cached tensor must also be usable under autograd.
        return F.pixel_unshuffle(upload_array(np.stack(textures), device)[:, None], 4)
