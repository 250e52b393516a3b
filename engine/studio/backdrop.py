"""A plain studio backdrop with the exposure, tint and grain of a photo."""

from dataclasses import dataclass

import cv2
import numpy as np

from engine.arrays import FloatArray
from engine.channels import repeat_channel
from engine.faces.alignment import compose_affine, create_resize_matrix, get_affine_scale
from engine.models.attributes.head import Head, resample_maps
from engine.rendering.overlay import Box
from engine.studio.grid import Grid
from engine.studio.matting import warp_map
from engine.studio.parameters import Backdrop
from engine.templates.maps import to_luma
from engine.templates.texture import create_grain

# The RGB behind the head, and far from it.
_COLORS: dict[Backdrop, tuple[tuple[int, int, int], tuple[int, int, int]]] = {
    "grey": ((184, 185, 188), (128, 130, 134)),
    "blue": ((140, 170, 204), (78, 108, 152)),
    "white": ((250, 250, 250), (236, 236, 238)),
}
# In frame pixels.
_LIGHT_CENTER = (127.5, 150)
_LIGHT_RADIUS_PX = 190
_FACE_BOX = Box(72, 88, 184, 200)
_MAX_GRAIN_SCALE = 4
_MAX_GRAIN_LEVEL = 1.5
_FULL_EXPOSURE_LEVEL = 190  # A face with darker highlights gets a darker backdrop.
_MIN_EXPOSURE = 0.6


@dataclass(frozen=True, eq=False)
class BackdropImage:
    colors: FloatArray
    """8-bit levels over a `Grid`, (H, W, 3)."""
    grain: FloatArray
    """A tile of luma noise."""
    grain_scale: float
    """The pixels of `grain` per pixel of `colors`."""

    def render_region(self, to_grid: FloatArray, size: tuple[int, int]) -> FloatArray:
        to_grain = compose_affine(create_resize_matrix(self.grain_scale, self.grain_scale), to_grid)
        # Downscaling averages grain out.
        gain = min(1.0, 1 / get_affine_scale(to_grain))
        grain = gain * warp_map(self.grain, to_grain, size, cv2.BORDER_WRAP)
        return warp_map(self.colors, to_grid, size) + repeat_channel(grain)


def create_backdrop(head: Head, backdrop: Backdrop, grid: Grid) -> BackdropImage:
    scale = int(
        np.clip(round(1 / get_affine_scale(head.subject.face.to_frame)), 1, _MAX_GRAIN_SCALE)
    )
    crop = head.extract_crop(_FACE_BOX, scale)
    face_colors = 255 * crop.image[0].permute(1, 2, 0).cpu().numpy()
    luma = to_luma(face_colors)
    skin_mask = resample_maps(head.skin_mask, _FACE_BOX, scale) * crop.valid_mask
    grain = create_grain(luma, np.zeros_like(luma), skin_mask[0, 0].cpu().numpy() > 0.5)
    # The skin's own texture, such as wrinkles or stubble, also measures as grain.
    grain *= min(0.7, _MAX_GRAIN_LEVEL / (float(grain.std()) + 1e-6))

    radii = np.linalg.norm(grid.create_frame_points() - _LIGHT_CENTER, axis=2) / _LIGHT_RADIUS_PX
    center_color, edge_color = np.array(_COLORS[backdrop], np.float32)
    colors = edge_color + np.exp(-np.square(radii))[..., None] * (center_color - edge_color)
    if backdrop != "white":
        colors *= np.clip(np.percentile(luma, 98) / _FULL_EXPOSURE_LEVEL, _MIN_EXPOSURE, 1)
    if (tint := head.subject.monochrome_tint) is not None:
        colors = _apply_tint(to_luma(colors), face_colors.mean(axis=(0, 1)), tint)
    return BackdropImage(colors.astype(np.float32), grain, scale / grid.scale)


def _apply_tint(luma: FloatArray, reference_color: FloatArray, tint: FloatArray) -> FloatArray:
    """Return the colors with `luma` on the `Subject.monochrome_tint` through `reference_color`."""
    levels, reference_level = luma[..., None], to_luma(reference_color)
    slope = 1 + tint[0] + tint[1] * (levels + reference_level) / 255
    return np.asarray(reference_color + (levels - reference_level) * slope)
