"""Incremental rasterization of a result's strokes. This module imports no torch."""

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from engine.arrays import FloatArray
from engine.retouching.grid import (
    FLOW,
    GRID_ORIGIN,
    GRID_SIZE,
    OPACITY_CHANNELS,
    compute_grid_box,
    create_empty_maps,
    get_border_weights,
    get_grid_points,
    sample_grid,
)
from engine.retouching.strokes import Stroke

# In brush radii.
_FEATHER = 0.5
_MAX_LIQUIFY_STEP = 0.2  # The falloff's peak slope is 1.54, so a step cannot fold the image.


@dataclass(frozen=True, eq=False)
class StrokeRaster:
    """Immutable, so that threads can share it. `maps` depends on `strokes` alone."""

    strokes: tuple[Stroke, ...] = ()
    maps: FloatArray = field(default_factory=create_empty_maps)
    previous_maps: FloatArray = field(default_factory=create_empty_maps)
    """The maps before the last stroke."""
    coverage: FloatArray = field(default_factory=lambda: np.zeros(GRID_SIZE[::-1], np.float32))
    """Of the last stroke. A maximum, so that its opacity is constant where it crosses itself."""

    def rasterize(self, strokes: tuple[Stroke, ...]) -> "StrokeRaster":
        """Return the raster of `strokes`. Only new segments are drawn, if none was removed."""
        if strokes == self.strokes:
            return self
        if not self.strokes:
            raster = self
        elif self._is_prefix_of(strokes):
            stroke = strokes[len(self.strokes) - 1]
            raster = self._draw_segments(stroke, len(self.strokes[-1].points))
        else:
            raster = StrokeRaster()
        for stroke in strokes[len(raster.strokes) :]:
            raster = StrokeRaster((*raster.strokes, stroke), raster.maps, raster.maps)
            raster = raster._draw_segments(stroke, 0)
        return raster

    def _is_prefix_of(self, strokes: tuple[Stroke, ...]) -> bool:
        index = len(self.strokes) - 1
        if len(strokes) <= index:
            return False
        points = strokes[index].points[: len(self.strokes[index].points)]
        return self.strokes == (*strokes[:index], replace(strokes[index], points=points))

    def _draw_segments(self, stroke: Stroke, start_index: int) -> "StrokeRaster":
        """Return a copy whose last stroke is `stroke`, drawn from point `start_index` on."""
        maps, coverage = self.maps.copy(), self.coverage.copy()
        # The repeated first point makes a click a segment of length 0.
        points = np.array((stroke.points[0], *stroke.points)[start_index:]) - GRID_ORIGIN
        for start, end in pairwise(points):
            if stroke.tool == "liquify":
                _push_maps(maps, start, end, stroke)
            else:
                self._paint_segment(maps, coverage, np.array([start, end], np.float32), stroke)
        return StrokeRaster((*self.strokes[:-1], stroke), maps, self.previous_maps, coverage)

    def _paint_segment(
        self, maps: FloatArray, coverage: FloatArray, segment: FloatArray, stroke: Stroke
    ) -> None:
        box = compute_grid_box(segment, stroke.radius)
        x, y = np.moveaxis(get_grid_points()[box] - segment[0], 2, 0)
        dx, dy = segment[1] - segment[0]
        fraction = ((x * dx + y * dy) / (dx * dx + dy * dy + 1e-6)).clip(0, 1)
        distance = np.hypot(x - fraction * dx, y - fraction * dy) / stroke.radius
        ramp = ((1 - distance) / _FEATHER).clip(0, 1)
        coverage[box] = np.maximum(coverage[box], ramp * ramp * (3 - 2 * ramp))
        opacity = stroke.strength * coverage[box]
        previous = self.previous_maps[box]
        if stroke.tool == "erase":
            maps[box] = previous * (1 - opacity[..., None])
        else:
            channel = OPACITY_CHANNELS[stroke.tool]
            opacity *= get_border_weights()[box]
            maps[box][..., channel] = 1 - (1 - previous[..., channel]) * (1 - opacity)


def _push_maps(maps: FloatArray, start: FloatArray, end: FloatArray, stroke: Stroke) -> None:
    """Compose `maps` in place with a warp that moves the pixels under the brush along with it."""
    step_count = math.ceil(math.dist(start, end) / (_MAX_LIQUIFY_STEP * stroke.radius))
    for center in np.linspace(start, end, step_count + 1, dtype=np.float32)[1:]:
        box = compute_grid_box(center[None], stroke.radius)
        points = get_grid_points()[box]
        if not points.size:
            continue
        x, y = np.moveaxis((points - center) / stroke.radius, 2, 0)
        weights = (1 - x * x - y * y).clip(min=0) ** 2 * get_border_weights()[box]
        step = ((start - end) * stroke.strength / step_count).astype(np.float32)
        flow = weights[..., None] * step
        moved = sample_grid(maps, points + flow)
        moved[..., FLOW] += flow
        maps[box] = moved
