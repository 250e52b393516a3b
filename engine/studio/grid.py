"""The coarse pixel grid on which a silhouette is computed."""

from dataclasses import dataclass

import cv2
import numpy as np

from engine.arrays import FloatArray
from engine.faces.alignment import (
    compose_affine,
    create_resize_matrix,
    create_translation_matrix,
    get_corners,
    invert_affine,
    transform_points,
)
from engine.rendering.framing import Canvas
from engine.rendering.overlay import Box

# In frame pixels.
_PORTRAIT_BOX = np.array([-48, -64, 304, 368])  # Any portrait, and the reach of a warp.
_STEP_PX = 64  # Canvases that differ only in resolution then share a grid.
_MAX_GRID_SIDE_PX = 768


@dataclass(frozen=True)
class Grid:
    """A pixel grid over `box`, with at most one pixel per frame pixel."""

    box: Box

    @property
    def scale(self) -> float:
        left, top, right, bottom = self.box
        return min(1.0, _MAX_GRID_SIDE_PX / max(right - left, bottom - top))

    @property
    def size(self) -> tuple[int, int]:
        left, top, right, bottom = self.box
        return round(self.scale * (right - left)), round(self.scale * (bottom - top))

    @property
    def from_frame(self) -> FloatArray:
        translation = create_translation_matrix(-self.box.left, -self.box.top)
        return compose_affine(create_resize_matrix(self.scale, self.scale), translation)

    def create_frame_points(self) -> FloatArray:
        """Return the frame coordinates of each pixel, shape (H, W, 2)."""
        points = cv2.merge(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in self.size)))
        return np.asarray(cv2.transform(points, invert_affine(self.from_frame)))


def select_grid(canvas: Canvas) -> Grid:
    """Return the grid of a portrait, enlarged if `canvas` shows more of the photo."""
    corners = transform_points(canvas.to_frame, get_corners(*canvas.size))
    signs = np.array([-1, -1, 1, 1])
    excess_px = signs * (np.r_[corners.min(axis=0), corners.max(axis=0)] - _PORTRAIT_BOX)
    step_counts = np.ceil(excess_px.clip(min=0) / _STEP_PX).astype(int)
    return Grid(Box(*(_PORTRAIT_BOX + signs * _STEP_PX * step_counts).tolist()))
