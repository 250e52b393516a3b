"""Resampling at arbitrary points, and the bounds that let the CPU skip pixels.

Points have the shape (N, 2, H, W), x before y. Reading bounds from a GPU would synchronize with
it, so there they are conservative and every pixel is computed.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from engine.arrays import BoolArray, FloatArray
from engine.transfers import get_constant

type Window = tuple[slice, slice]
"""Rows and columns."""


class Bounds(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


NORMALIZED_BOUNDS = Bounds(-1, -1, 1, 1)
_INFINITE_BOUNDS = Bounds(-math.inf, -math.inf, math.inf, math.inf)


def is_on_host(tensor: Tensor) -> bool:
    return tensor.is_cpu


def get_point_bounds(points: Tensor) -> Bounds:
    """Return the bounding box of `points` (1, 2, H, W), which must be on the host."""
    (left, right), (top, bottom) = (cv2.minMaxLoc(axis)[:2] for axis in points[0].numpy())
    return Bounds(left, top, right, bottom)


def find_window(points: Tensor, bounds: Bounds) -> Window | None:
    """Return a window of `points` (1, 2, H, W) that has all those inside `bounds`, if any are."""
    if not is_on_host(points):
        return slice(None), slice(None)
    x, y = points[0].numpy()
    return _bound_mask(
        (x > bounds.left) & (x < bounds.right) & (y > bounds.top) & (y < bounds.bottom)
    )


def find_nonzero_bounds(maps: Tensor, bounds: Bounds) -> Bounds | None:
    """Return bounds outside which `sample_rectangle` of `maps` (1, C, H, W) and `bounds` is 0."""
    if not is_on_host(maps):
        return _INFINITE_BOUNDS
    if (window := _bound_mask(np.any(maps[0].numpy() != 0, axis=0))) is None:
        return None
    rows, columns = window
    cell_width = (bounds.right - bounds.left) / maps.shape[3]
    cell_height = (bounds.bottom - bounds.top) / maps.shape[2]
    # The bilinear kernel extends half a cell beyond the cell's edges.
    return Bounds(
        bounds.left + (columns.start - 0.5) * cell_width,
        bounds.top + (rows.start - 0.5) * cell_height,
        bounds.left + (columns.stop + 0.5) * cell_width,
        bounds.top + (rows.stop + 0.5) * cell_height,
    )


def find_sampled_window(point_bounds: Bounds, height: int, width: int) -> Window:
    """Return the pixels of an image that bicubic sampling reads within `point_bounds`."""
    left, top, right, bottom = point_bounds
    rows, columns = (
        slice(int(min(max(0, low - 2), size - 1)), int(min(max(1, high + 4), size)))
        for low, high, size in ((top, bottom, height), (left, right, width))
    )
    return rows, columns


def _bound_mask(mask: BoolArray) -> Window | None:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return (slice(top, top + height), slice(left, left + width)) if width else None


def sample_rectangle(
    maps: Tensor, bounds: Bounds, points: Tensor, *, is_photo: bool = False
) -> Tensor:
    """Return `maps` (N, C, H, W), whose outer pixel edges are `bounds`, sampled at `points`.

    Sampling is bilinear with zero padding by default, and bicubic with border padding for a photo.
    """
    if len(maps) == 1 and _is_opencv_compatible(maps) and _is_opencv_compatible(points):
        return _remap_channels(maps, bounds, points, is_photo=is_photo)
    if bounds != NORMALIZED_BOUNDS:
        low, high = get_constant(bounds, points.device).view(2, 2, 1, 1)
        points = (2 * points - (low + high)) / (high - low)
    mode, padding_mode = ("bicubic", "border") if is_photo else ("bilinear", "zeros")
    return F.grid_sample(maps, points.permute(0, 2, 3, 1), mode, padding_mode, align_corners=False)


def resize_maps(maps: Tensor, size: int | Sequence[int]) -> Tensor:
    """Return `maps` (N, C, H, W) resized bilinearly to `size`: a side, or the height and width."""
    height, width = (size, size) if isinstance(size, int) else size
    # PyTorch's kernel is vectorized only over the channels of a channels-last tensor.
    if not has_opencv_planes(maps):
        return F.interpolate(maps, (height, width), mode="bilinear")
    return transform_planes(
        maps, (height, width), lambda plane, output: cv2.resize(plane, (width, height), output)
    )


def transform_planes(
    maps: Tensor, size: Sequence[int], transform: Callable[[FloatArray, FloatArray], object]
) -> Tensor:
    """Return planes of `size`, which `transform(plane, output)` fills for each plane of `maps`."""
    result = maps.new_empty(*maps.shape[:2], *size)
    for planes, outputs in zip(maps.numpy(), result.numpy(), strict=True):
        for plane, output in zip(planes, outputs, strict=True):
            transform(plane, output)
    return result


def has_opencv_planes(maps: Tensor) -> bool:
    """Return whether `transform_planes` can read `maps` without a copy."""
    return _is_opencv_compatible(maps) and maps.stride(3) == 1


def _is_opencv_compatible(tensor: Tensor) -> bool:
    return is_on_host(tensor) and tensor.dtype == torch.float32 and not tensor.requires_grad


def _remap_channels(maps: Tensor, bounds: Bounds, points: Tensor, *, is_photo: bool) -> Tensor:
    """Apply OpenCV's equivalent of `grid_sample`, which is twice as fast and is multithreaded."""
    _, channel_count, height, width = maps.shape
    planes = maps[0].numpy()
    scales = width / (bounds.right - bounds.left), height / (bounds.bottom - bounds.top)
    offsets = -bounds.left * scales[0] - 0.5, -bounds.top * scales[1] - 0.5
    # Four planes are copied below, so maps that are larger than a tile are cropped first.
    if channel_count >= 4 and height * width > points.numel():
        corners = np.reshape(get_point_bounds(points), (2, 2)) * scales + offsets
        rows, columns = find_sampled_window(Bounds(*corners.flat), height, width)
        planes = planes[:, rows, columns]
        offsets = offsets[0] - columns.start, offsets[1] - rows.start
    x, y = (
        cv2.addWeighted(axis, scale, axis, 0, offset)
        for axis, scale, offset in zip(points[0].numpy(), scales, offsets, strict=True)
    )
    interpolation = cv2.INTER_CUBIC if is_photo else cv2.INTER_LINEAR
    border_mode = cv2.BORDER_REPLICATE if is_photo else cv2.BORDER_CONSTANT
    result = maps.new_empty(1, channel_count, *x.shape)
    outputs = result[0].numpy()
    # Interleaved channels share the kernel's weights: four cost about as much as one.
    interleaved_count = min(channel_count, 4) if channel_count >= 4 or is_photo else 0
    if interleaved_count:
        pixels = planes.transpose(1, 2, 0)
        if channel_count > 4 or not pixels.flags.c_contiguous:
            pixels = cv2.merge(list(planes[:interleaved_count]))
        samples = cv2.remap(pixels, x, y, interpolation, None, border_mode).reshape(x.size, -1)
        cv2.transpose(samples, outputs[:interleaved_count].reshape(-1, x.size))
    for plane, output in zip(planes[interleaved_count:], outputs[interleaved_count:], strict=True):
        cv2.remap(plane, x, y, interpolation, output, border_mode)
    return result
