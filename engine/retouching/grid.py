"""The grid of a result's retouching maps. This module imports no torch.

It has one sample per frame pixel, and extends beyond the frame to cover a hat and the shoulders.
Maps are float32 with four channels, a count for which OpenCV's resampling is vectorized: the x and
y offset from an output point to its source, and the opacities of the keep and weaken brushes.
"""

from functools import cache

import cv2
import numpy as np

from engine.arrays import FloatArray

GRID_ORIGIN = (-128, -144)
"""The frame coordinates of the first sample."""
GRID_SIZE = (512, 576)
FLOW = slice(0, 2)
OPACITY_CHANNELS = {"keep": 2, "weaken": 3}
_BORDER_PX = 12


def create_empty_maps() -> FloatArray:
    return np.zeros((*GRID_SIZE[::-1], 4), np.float32)


@cache
def get_grid_points() -> FloatArray:
    """Return the column and row of each sample, shape (height, width, 2). Do not modify it."""
    return np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in GRID_SIZE)))


@cache
def get_border_weights() -> FloatArray:
    """Return weights (height, width) that taper to 0 at the border, so that it leaves no edge."""
    x, y = (np.minimum(np.arange(side), np.arange(side)[::-1]) for side in GRID_SIZE)
    return (np.minimum(x, y[:, None]) / _BORDER_PX).clip(max=1).astype(np.float32)


def sample_grid(maps: FloatArray, grid_points: FloatArray) -> FloatArray:
    """Return `maps` at `grid_points` (H, W, 2), with bilinear sampling and zero padding."""
    points = np.ascontiguousarray(grid_points, np.float32)
    return np.asarray(cv2.remap(maps, points, None, cv2.INTER_LINEAR), np.float32)


def compute_grid_box(grid_points: FloatArray, padding_px: float) -> tuple[slice, slice]:
    """Return the rows and columns that bound `grid_points` (N, 2). They may be empty."""
    left, top = np.floor(grid_points.min(axis=0) - padding_px).clip(0, GRID_SIZE).astype(int)
    right, bottom = np.ceil(grid_points.max(axis=0) + padding_px + 1).clip(0, GRID_SIZE).astype(int)
    return slice(top, bottom), slice(left, right)
