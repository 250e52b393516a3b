"""Per-pixel affine color maps over a part of the frame, at any resolution."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor

from engine.rendering.sampling import Bounds, find_window, sample_rectangle
from engine.rendering.tensor_ops import compute_luma


class Box(NamedTuple):
    """The frame pixels from (`left`, `top`) up to, but excluding, (`right`, `bottom`)."""

    left: int
    top: int
    right: int
    bottom: int

    def get_bounds(self) -> Bounds:
        """Return the outer pixel edges."""
        return Bounds(*(edge - 0.5 for edge in self))


@dataclass(frozen=True, eq=False)
class Overlay:
    """Maps a pixel to `(1 + a) * luma + (1 + b) * (rgb - luma) + offset`. Zeros are the identity.

    The map is affine in the photo's pixels, so detail finer than `maps` survives wherever the
    overlay is not opaque.
    """

    maps: Tensor
    """a, b and an optional RGB offset, (1, 2 or 5, H, W). They tile `box`, 0 at its edge."""
    box: Box
    is_rigid: bool = False
    """Whether it follows only the similarity transform that best fits the warp at its center."""
    precedes_tones: bool = False
    """Whether it restores the photo, so that the edit's tones and other overlays apply on top."""

    @classmethod
    def from_premultiplied(cls, color: Tensor, alpha: Tensor, box: Box) -> Self:
        """Return the overlay that composites premultiplied `color` (1, 3, H, W) with `alpha`."""
        return cls(torch.cat([-alpha, -alpha, color], dim=1), box)

    def apply_in_place(self, images: Tensor, frame_points: Tensor) -> None:
        """Apply the maps at `frame_points` (1, 2, H, W) to `images` (1, 3, H, W), in place."""
        bounds = self.box.get_bounds()
        if window := find_window(frame_points, bounds):
            maps = sample_rectangle(self.maps, bounds, frame_points[..., *window])
            pixels = images[..., *window]
            apply_affine_maps(pixels, maps, out=pixels)


def apply_affine_maps(images: Tensor, maps: Tensor, out: Tensor | None = None) -> Tensor:
    """Return `images` under `Overlay.maps` of the same size. `out` may be `images`."""
    luma_gain, chroma_gain, offset = maps.tensor_split([1, 2], dim=1)
    bias = compute_luma(images).mul_(luma_gain - chroma_gain)
    result = torch.addcmul(bias, images, 1 + chroma_gain, out=out)
    return result.add_(offset) if offset.numel() else result
