"""Arithmetic across the channels of an image. NumPy is slow along such a short last axis."""

import cv2
import numpy as np

from engine.arrays import FloatArray


def dot_channels(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return the dot product (H, W) of two maps (H, W, C)."""
    return np.asarray(cv2.transform(first * second, np.ones((1, first.shape[2]))))


def compute_channel_norm(maps: FloatArray) -> FloatArray:
    return np.sqrt(dot_channels(maps, maps))


def repeat_channel(values: FloatArray, channel_count: int = 3) -> FloatArray:
    """Return `values` (H, W) as (H, W, C). Arithmetic with it is faster than with a broadcast."""
    merged = np.asarray(cv2.merge([values] * channel_count), values.dtype)
    return merged.reshape(*values.shape, channel_count)
