"""Application of a retouching to a result's layers, tile by tile. This module imports no torch."""

import math
from itertools import product

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import (
    compose_affine,
    create_translation_matrix,
    get_corners,
    invert_affine,
    transform_points,
)
from engine.retouching.grid import (
    FLOW,
    GRID_ORIGIN,
    OPACITY_CHANNELS,
    compute_grid_box,
    create_empty_maps,
    get_grid_points,
    sample_grid,
)
from engine.retouching.layers import RetouchLayers
from engine.retouching.parameters import Retouching
from engine.retouching.strokes import Tool

_TILE_PX = 192
_CUBIC_SUPPORT_PX = 3
_BLEND_ORDER: tuple[Tool, ...] = ("weaken", "keep")

type Region = tuple[slice, slice]
"""Rows and columns, with explicit bounds."""


class RetouchCompositor:
    """Renders a region of the layers, and redraws only the tiles that a new retouching changes."""

    def __init__(
        self,
        layers: RetouchLayers,
        region: Region | None = None,
        interpolation: int = cv2.INTER_CUBIC,
    ) -> None:
        self._interpolation = interpolation
        self.layers = layers
        """Its geometry and raster follow the last retouching."""
        height, width = layers.image.shape[:2]
        self._region = region or (slice(0, height), slice(0, width))
        self._image = layers.image[self._region].copy()
        self._maps = create_empty_maps()
        origin_offset = create_translation_matrix(*np.negative(GRID_ORIGIN))
        self._to_grid = compose_affine(origin_offset, layers.to_frame)
        self._tiles = [
            (tile, compute_grid_box(transform_points(self._to_grid, _get_region_corners(tile)), 1))
            for tile in product(
                _split_into_tiles(self._region[0]), _split_into_tiles(self._region[1])
            )
        ]
        # Converts the flow channels from frame pixels to image pixels.
        self._channel_matrix = np.eye(4, dtype=np.float32)
        self._channel_matrix[FLOW, FLOW] = invert_affine(layers.to_frame)[:, :2]

    def render_image(self, retouching: Retouching) -> ImageArray:
        """Return the retouched region. The next call overwrites the returned array."""
        self.layers = self.layers.update_retouching(retouching)
        geometry, raster = self.layers.geometry, self.layers.raster
        maps = geometry.feature_maps
        if retouching.strokes:
            maps = sample_grid(raster.maps, geometry.stroke_points)
            maps += geometry.feature_maps
        top, left = (axis.start for axis in self._region)
        for (rows, columns), grid_box in self._tiles:
            if not np.array_equal(maps[grid_box], self._maps[grid_box]):
                self._image[_shift_slice(rows, -top), _shift_slice(columns, -left)] = (
                    self._render_tile((rows, columns), maps, grid_box)
                )
        self._maps = maps
        return self._image

    def _render_tile(self, tile: Region, maps: FloatArray, grid_box: Region) -> ImageArray:
        rows, columns = tile
        width, height = columns.stop - columns.start, rows.stop - rows.start
        coarse_maps = cv2.transform(maps[grid_box], self._channel_matrix)
        magnitudes = [cv2.norm(channel, cv2.NORM_INF) for channel in cv2.split(coarse_maps)]
        to_coarse = compose_affine(
            create_translation_matrix(-grid_box[1].start, -grid_box[0].start),
            compose_affine(self._to_grid, create_translation_matrix(columns.start, rows.start)),
        )
        tile_maps = cv2.warpAffine(
            coarse_maps, to_coarse, (width, height), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        channels = cv2.split(tile_maps)
        max_offset_px = max(magnitudes[FLOW])
        padding_px = math.ceil(max_offset_px) + _CUBIC_SUPPORT_PX
        top, left = (max(axis.start - padding_px, 0) for axis in tile)
        points = cv2.merge(channels[FLOW]) + get_grid_points()[:height, :width]
        points = cv2.add(points, (columns.start - left, rows.start - top, 0, 0))

        def sample_layer(image: ImageArray) -> ImageArray:
            if not max_offset_px:
                return image[tile]
            source = image[top : rows.stop + padding_px, left : columns.stop + padding_px]
            return cv2.remap(source, points, None, self._interpolation, None, cv2.BORDER_REFLECT)

        pixels = sample_layer(self.layers.image)
        for tool in _BLEND_ORDER:
            channel = OPACITY_CHANNELS[tool]
            if magnitudes[channel] and tool in self.layers.brush_images:
                revealed = sample_layer(self.layers.brush_images[tool])
                pixels = cv2.blendLinear(revealed, pixels, channels[channel], 1 - channels[channel])
        return pixels


def apply_retouching(layers: RetouchLayers, retouching: Retouching) -> ImageArray:
    """Return the retouched image. Pixels that `retouching` does not reach keep their values."""
    if retouching == Retouching():
        return layers.image
    return RetouchCompositor(layers).render_image(retouching)


def _split_into_tiles(axis: slice) -> list[slice]:
    starts = range(axis.start, axis.stop, _TILE_PX)
    return [slice(start, min(start + _TILE_PX, axis.stop)) for start in starts]


def _shift_slice(axis: slice, offset: int) -> slice:
    return slice(axis.start + offset, axis.stop + offset)


def _get_region_corners(region: Region) -> FloatArray:
    rows, columns = region
    corners = get_corners(columns.stop - columns.start, rows.stop - rows.start)
    return np.asarray(corners + np.array([columns.start, rows.start]))
