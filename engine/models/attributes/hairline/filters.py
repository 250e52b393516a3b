"""Filters for the coarse maps of a `Region`."""

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.rendering.sampling import resize_maps
from engine.rendering.tensor_ops import blur_binomial, downsample_2x


def blur_twice(maps: Tensor) -> Tensor:
    return blur_binomial(blur_binomial(maps))


def extend_to_border(mask: Tensor, valid_mask: Tensor) -> Tensor:
    """Return `mask`, dilated near the photo's border, where the head's masks fade out."""
    return mask.maximum(dilate_mask(mask, 4) * dilate_mask(1 - valid_mask, 5))


def dilate_mask(mask: Tensor, radius: int) -> Tensor:
    size = 2 * radius + 1
    padded = F.pad(mask, 4 * [radius], mode="replicate")
    return padded.unfold(2, size, 1).amax(dim=-1).unfold(3, size, 1).amax(dim=-1)


def inpaint_maps(maps: Tensor, weights: Tensor, level_count: int = 3) -> Tensor:
    """Return `maps`, smoothly extrapolated to where `weights` are 0, by push-pull interpolation."""
    pyramid = [torch.cat([maps * weights, weights], dim=1)]
    for _ in range(level_count):
        pyramid.append(blur_binomial(downsample_2x(pyramid[-1])))
    sums = pyramid[-1]
    for _ in range(3):
        sums = blur_binomial(sums)
    sums = sums + 0.002 * sums.mean(dim=(2, 3), keepdim=True)
    result = sums[:, :-1] / (sums[:, -1:] + 1e-9)
    for sums in reversed(pyramid):
        coarse = resize_maps(result, sums.shape[2:])
        result = (sums[:, :-1] + 0.15 * coarse) / (sums[:, -1:] + 0.15)
    return result
