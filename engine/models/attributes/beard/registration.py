"""The warp between a subject's lower face and the mean shape, on which the beard tables lie."""

from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

from engine.faces.alignment import FRAME_PX
from engine.models.growth_prior import compute_warp_grid
from engine.rendering.overlay import Box
from engine.rendering.sampling import resize_maps
from engine.rendering.tensor_ops import sample_maps

CANONICAL_BOX = Box(48, 96, 208, 256)
"""The part of the mean shape's frame that canonical maps cover, at any resolution."""
CHEEK_REGION = slice(32, 50), slice(34, 126)
"""The canonical rows and columns of the cheeks and nose, which no beard covers."""


@dataclass(frozen=True, eq=False)
class Registration:
    dense_landmarks: Tensor
    mean_shape: Tensor

    @cached_property
    def canonical_grid(self) -> Tensor:
        """The normalized frame coordinates of each canonical pixel, (1, 2, 160, 160)."""
        grid = compute_warp_grid(self.mean_shape[None], self.dense_landmarks[None])
        left, top, right, bottom = CANONICAL_BOX
        return resize_maps(grid, FRAME_PX)[..., top:bottom, left:right]

    @cached_property
    def _frame_grid(self) -> Tensor:
        """The normalized canonical coordinates of each frame pixel, (1, 2, 256, 256)."""
        grid = compute_warp_grid(self.dense_landmarks[None], self.mean_shape[None])
        points = (resize_maps(grid, FRAME_PX) + 1) * FRAME_PX / 2 - 0.5
        return normalize_to_box(points, CANONICAL_BOX)

    def warp_to_canonical(self, frame_maps: Tensor) -> Tensor:
        """Return `frame_maps`, which cover the frame at any resolution, as canonical maps."""
        return sample_maps(frame_maps, self.canonical_grid)

    def warp_to_box(self, canonical_maps: Tensor, box: Box) -> Tensor:
        """Return `canonical_maps` over `box`, which lies in the frame, at the frame's scale."""
        grid = self._frame_grid[..., box.top : box.bottom, box.left : box.right]
        return sample_maps(canonical_maps, grid)


def normalize_to_box(points: Tensor, box: Box) -> Tensor:
    """Return `points` (1, 2, H, W), in frame pixels, mapped to [-1, 1] over `box`."""
    origin = points.new_tensor([box.left, box.top])[:, None, None] - 0.5
    size = points.new_tensor([box.right - box.left, box.bottom - box.top])[:, None, None]
    return (points - origin) * (2 / size) - 1
