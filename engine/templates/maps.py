"""The grid on which a template is fitted, and filters for its maps.

The grid has one pixel per frame pixel. A map is float32, of shape (H, W) or (H, W, C).
"""

from collections.abc import Sequence

import cv2
import numpy as np

from engine.arrays import BoolArray, FloatArray
from engine.channels import repeat_channel
from engine.faces.subject import LUMA_WEIGHTS
from engine.rendering.outpainting import compute_signed_distance, extrapolate_colors

GRID_ORIGIN = np.array([-48.0, -64.0])
"""The frame coordinates of the first pixel. The grid covers a portrait and the reach of a warp."""
GRID_SIZE = (352, 432)
GRID_X, GRID_Y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in GRID_SIZE))
_LOG_OFFSET = 0.04  # Limits the noise of ratios in shadows.
_MAX_DIRECT_SIGMA_PX = 4


def to_log(image: FloatArray) -> FloatArray:
    return np.asarray(np.log(image.clip(min=0) + _LOG_OFFSET))


def from_log(log_image: FloatArray) -> FloatArray:
    return np.asarray(np.exp(log_image) - _LOG_OFFSET)


def to_luma(image: FloatArray) -> FloatArray:
    return np.asarray(image @ np.array(LUMA_WEIGHTS, np.float32))


def ramp_values(values: FloatArray | float, start: float, stop: float) -> FloatArray:
    """Return a smoothstep of `values` from 0 at `start` to 1 at `stop`, which may be smaller."""
    fraction = np.clip((np.asarray(values, np.float32) - float(start)) / float(stop - start), 0, 1)
    return np.asarray(fraction * fraction * (3 - 2 * fraction))


def blend_maps(first: FloatArray, second: FloatArray, alpha: FloatArray) -> FloatArray:
    """Return `first` where `alpha` (H, W) is 0, and `second` where it is 1."""
    return first + (second - first) * _expand_weights(alpha, first)


def resize_map(maps: FloatArray, size: Sequence[int]) -> FloatArray:
    interpolation = cv2.INTER_AREA if size[0] < maps.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(maps, size, interpolation=interpolation), np.float32)


def blur_map(maps: FloatArray, sigma_px: float) -> FloatArray:
    if sigma_px <= _MAX_DIRECT_SIGMA_PX:
        return np.asarray(cv2.GaussianBlur(maps, (0, 0), sigma_px), np.float32)
    height, width = maps.shape[:2]
    coarse = blur_map(resize_map(maps, (width // 2, height // 2)), sigma_px / 2)
    return resize_map(coarse, (width, height))


def average_map(maps: FloatArray, weights: FloatArray) -> FloatArray:
    """Return the mean of `maps` under `weights` (H, W), or its plain mean if they are all 0."""
    weights = weights + 1e-8
    return np.asarray(np.einsum("ij,ij...->...", weights, maps) / weights.sum(), np.float32)


def interpolate_map(maps: FloatArray, weights: FloatArray, sigma_px: float) -> FloatArray:
    """Return the local mean of `maps` under `weights`. Its radius grows in their gaps."""
    height, width = weights.shape
    weights = weights + 1e-8
    sums, weight_sums = (
        blur_map(resize_map(each, (width // 2, height // 2)), sigma_px / 2)
        for each in (maps * _expand_weights(weights, maps), weights)
    )
    means = np.atleast_3d(sums / _expand_weights(weight_sums, sums))
    means = extrapolate_colors(means, np.square(weight_sums))
    return resize_map(means, (width, height))


def _expand_weights(weights: FloatArray, maps: FloatArray) -> FloatArray:
    return repeat_channel(weights, maps.shape[-1]) if maps.ndim > weights.ndim else weights


def measure_signed_distance(mask: BoolArray) -> FloatArray:
    """Return the distance from the edge of `mask`, positive inside it. It is always finite."""
    return compute_signed_distance(~mask)


def fill_polygons(*polygons: FloatArray, thickness_px: int = 0) -> BoolArray:
    """Return the union of `polygons` (N, 2), or of their open polylines if `thickness_px` > 0."""
    mask = np.zeros(GRID_SIZE[::-1], np.uint8)
    for polygon in polygons:
        points = [np.round(16 * polygon).astype(np.int32)]  # 4 fractional bits.
        if thickness_px:
            cv2.polylines(mask, points, False, (1,), thickness_px, shift=4)
        else:
            cv2.fillPoly(mask, points, (1,), shift=4)
    return mask > 0


def select_connected(mask: BoolArray, seeds: BoolArray) -> BoolArray:
    """Return the connected components of `mask` that contain one of `seeds`."""
    labels = np.asarray(cv2.connectedComponents(mask.astype(np.uint8))[1], np.int32)
    return mask & np.isin(labels, np.unique(labels[seeds & mask]))


def sample_map(maps: FloatArray, points: FloatArray) -> FloatArray:
    """Return `maps` at `points` (H, W, 2), which are float32."""
    sampled = cv2.remap(maps, points, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(sampled, np.float32)


def limit_softly(values: FloatArray, limit: float) -> FloatArray:
    """Return `values` compressed into ±`limit`. Small values stay as they are."""
    return np.asarray(limit * np.tanh(values / limit))
