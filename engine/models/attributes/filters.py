"""Gaussian filters and noise for maps of shape (N, C, H, W)."""

import math

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor


def blur_gaussian(maps: Tensor, sigma_px: float) -> Tensor:
    """Return `maps` blurred with zero padding."""
    radius = math.ceil(2.5 * sigma_px)
    weights = cv2.getGaussianKernel(2 * radius + 1, sigma_px).ravel().tolist()
    height, width = maps.shape[2:]
    maps = F.pad(maps, (radius,) * 4)
    # For few channels, a sum of shifted views is much faster than a depthwise convolution.
    for dim, size in ((2, height), (3, width)):
        total = maps.narrow(dim, 0, size) * weights[0]
        for offset, weight in enumerate(weights[1:], start=1):
            total.add_(maps.narrow(dim, offset, size), alpha=weight)
        maps = total
    return maps


def blur_weighted(maps: Tensor, weights: Tensor, sigma_px: float) -> Tensor:
    """Return the local mean of `maps` under `weights`, or the global mean far from any weight."""
    sums = torch.cat([maps * weights, weights + 1e-6], dim=1)
    sums = blur_gaussian(sums, sigma_px) + 0.01 * sums.mean(dim=(2, 3), keepdim=True)
    return sums[:, :-1] / sums[:, -1:]


def create_noise(reference: Tensor, sigma_px: float, seed: int) -> Tensor:
    """Return blurred noise of unit variance with the height and width of `reference`."""
    values = np.random.RandomState(seed).random_sample((1, 1, *reference.shape[2:])) - 0.5
    noise = blur_gaussian(torch.from_numpy(values).to(reference), sigma_px)
    return noise / noise.std()
