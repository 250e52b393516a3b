"""Extrapolation of an image beyond the photo's border. This module imports no torch.

The result resembles defocus: the border's colors continue, and lose detail with distance. It
cannot contain facial features, because all copied detail has a low amplitude.
"""

from collections.abc import Callable
from functools import partial
from itertools import product

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.arrays import BoolArray, FloatArray, ImageArray
from engine.faces.alignment import compose_affine, create_resize_matrix, create_translation_matrix

# Distances are in frame pixels.
_BORDER_INSET_PX = 2.0  # The outermost pixels of a scan often show the edge of the print.
_FEATHER_PX = 4.0
_DETAIL_SIGMA_PX = 2.0
_DETAIL_RANGE_PX = 10.0
_MAX_DETAIL_LEVEL = 3.5  # In 8-bit levels. Grain is below it, and contours above.
_TILE_PX = 128  # In image pixels.


def outpaint_image(image: ImageArray, is_valid: BoolArray, frame_px_per_px: float) -> ImageArray:
    """Extrapolate the pixels of `image` outside `is_valid` (H, W) in place, and return it.

    The invalid pixels of `image` should be the reflection of the valid ones, which supplies grain.
    """
    if is_valid.all() or not is_valid.any():
        return image
    size = image.shape[1], image.shape[0]
    cell_px = max(1.0, frame_px_per_px)
    coarse_size = np.maximum(1, np.round(np.multiply(size, frame_px_per_px / cell_px))).astype(int)
    colors = np.stack(cv2.split(_downscale_image(image, coarse_size))).astype(np.float32)
    valid_levels = is_valid.view(np.uint8) * np.uint8(255)
    is_covered = cv2.resize(valid_levels, coarse_size.tolist(), interpolation=cv2.INTER_AREA) == 255
    distance_px = cell_px * compute_signed_distance(is_covered) + _BORDER_INSET_PX
    weights = (-distance_px).clip(0, 1) + np.float32(1e-6) * is_covered
    blur = partial(cv2.GaussianBlur, ksize=(0, 0), sigmaX=_DETAIL_SIGMA_PX / cell_px)
    low_pass = _map_planes(blur, colors)
    fill = _map_planes(blur, _extrapolate_planes(colors, weights))
    contrast = blur(np.square(colors - low_pass).mean(axis=0))
    # The clip prevents denormal floats, which are very slow.
    detail_gain = np.exp(-np.square((distance_px / _DETAIL_RANGE_PX).clip(0, 5)))
    detail_gain /= np.sqrt(1 + np.square(contrast / _MAX_DETAIL_LEVEL**2))
    alpha = (distance_px / _FEATHER_PX + 1).clip(0, 1)
    # result = image + alpha * (fill + detail_gain * (image - low_pass) - image)
    offset, gain = alpha * (fill - detail_gain * low_pass), 1 + alpha * (detail_gain - 1)
    return _apply_coarse_maps(image, np.asarray(cv2.merge([*offset, gain]), np.float32), alpha > 0)


def _downscale_image(image: ImageArray, size: NDArray[np.int64]) -> ImageArray:
    """Return about the area average at `size`. OpenCV's is fast only for a factor of 2."""
    halving_count = int(np.log2(max(1, image.shape[1] / size[0])))
    image = cv2.resize(image, (size << halving_count).tolist())
    for _ in range(halving_count):
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return image


def _apply_coarse_maps(image: ImageArray, maps: FloatArray, is_changed: BoolArray) -> ImageArray:
    """Apply the upscaled RGB offset and gain of `maps` (h, w, 4) to `image` in place.

    Tiles that touch no cell of `is_changed` (h, w) are skipped.
    """
    height, width = image.shape[:2]
    to_cells = create_resize_matrix(maps.shape[1] / width, maps.shape[0] / height)
    for top, left in product(range(0, height, _TILE_PX), range(0, width, _TILE_PX)):
        tile = image[top : top + _TILE_PX, left : left + _TILE_PX]
        size = tile.shape[1], tile.shape[0]
        tile_to_cells = compose_affine(to_cells, create_translation_matrix(left, top))
        x, y = tile_to_cells[:, 2].clip(min=0).astype(int)
        column_count, row_count = (to_cells.diagonal() * size).astype(int) + 3
        if not is_changed[y : y + row_count, x : x + column_count].any():
            continue
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        tile_maps = cv2.warpAffine(maps, tile_to_cells, size, None, flags, cv2.BORDER_REPLICATE)
        gain = cv2.cvtColor(cv2.extractChannel(tile_maps, 3), cv2.COLOR_GRAY2RGB)
        offset = cv2.cvtColor(tile_maps, cv2.COLOR_RGBA2RGB)
        tile[:] = cv2.add(tile * gain, offset, dtype=cv2.CV_8U)
    return image


def extrapolate_colors(colors: FloatArray, weights: FloatArray) -> FloatArray:
    """Return `colors` (H, W, C), smoothly extrapolated to where `weights` (H, W) are 0."""
    return np.dstack(list(_extrapolate_planes(colors.transpose(2, 0, 1), weights)))


def _extrapolate_planes(planes: FloatArray, weights: FloatArray) -> FloatArray:
    """As `extrapolate_colors`, for `planes` (C, H, W), over which NumPy broadcasts faster."""
    pyramid: list[FloatArray] = [
        np.concatenate([planes * weights, weights[None]], dtype=np.float32)
    ]
    while max(pyramid[-1].shape[1:]) > 2:
        pyramid.append(_map_planes(cv2.pyrDown, pyramid[-1]))
    total = pyramid[-1].sum(axis=(1, 2), keepdims=True)
    result = np.tile(total[:-1] / (total[-1] + 1e-20), pyramid[-1].shape[1:])
    for level, sums in enumerate(reversed(pyramid)):
        if level:
            result = _map_planes(partial(cv2.pyrUp, dstsize=sums.shape[:0:-1]), result)
        coarse_weight = 0.02 * (1 - sums[-1]).clip(min=0) + 1e-6
        result = (sums[:-1] + coarse_weight * result) / (sums[-1] + coarse_weight)
    return np.asarray(result, np.float32)


def _map_planes(transform: Callable[[FloatArray], ArrayLike], planes: FloatArray) -> FloatArray:
    return np.stack([transform(plane) for plane in planes])


def compute_signed_distance(mask: BoolArray) -> FloatArray:
    """Return each pixel's distance from the outline of `mask`, positive outside. It is finite."""
    outside, inside = (
        cv2.distanceTransform(side.astype(np.uint8), cv2.DIST_L2, 5) for side in (~mask, mask)
    )
    return np.asarray(outside - inside, np.float32).clip(-max(mask.shape), max(mask.shape))
