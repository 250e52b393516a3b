"""Rendering of one tile of a canvas under an edit, on the edit's device."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from engine.arrays import FloatArray, ImageArray
from engine.rendering import sampling
from engine.rendering.edit import Edit, apply_tones
from engine.rendering.framing import Canvas
from engine.rendering.overlay import Box, Overlay
from engine.rendering.sampling import (
    Bounds,
    find_sampled_window,
    find_window,
    sample_rectangle,
)
from engine.rendering.tensor_ops import (
    apply_smoothstep,
    compute_luma,
    create_pixel_grid,
)
from engine.rendering.warping import (
    apply_rigid_warp,
    compute_tile_source_points,
    reflect_points,
    transform_grid,
    transform_to_frame,
)
from engine.transfers import get_constant, upload_array

_TONE_FEATHER_PX = 4  # In frame pixels. The tones taper to 0 over this distance from a neighbor.

_gpu_sources: WeakKeyDictionary[Canvas, Tensor] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class TileRenderer:
    """The first four fields are the arguments of `composite_edit`."""

    canvas: Canvas
    edit: Edit
    overlays: Sequence[Overlay]
    monochrome_tint: FloatArray | None
    is_outpainted: bool

    def render_tile(self, rows: range, columns: range) -> tuple[Tensor, Tensor | None]:
        """Return the 8-bit channels (3, H, W), and which pixels (H, W) come from the photo.

        The mask is None unless `is_outpainted`, or if all the pixels are known to be inside.
        """
        canvas = self.canvas
        # Outpainting thresholds the mask, which would amplify an interpolation error.
        points, neighbor_distance = compute_tile_source_points(
            canvas, self.edit, rows, columns, is_exact=self.is_outpainted
        )
        is_inside = None
        if self.is_outpainted and not _is_known_inside(points, canvas.source):
            # The warp moves the photo's border too, as when a chin grows past it.
            points, is_inside = reflect_points(points, canvas.source)
        warped = edited = _sample_source(canvas, points)
        if self.monochrome_tint is not None or neighbor_distance is not None:
            edited = warped.clone()
        self._apply_colors(edited, transform_to_frame(canvas, points), rows, columns)
        if self.monochrome_tint is not None:
            edited = _apply_luma_change(warped, edited, self.monochrome_tint)
        if neighbor_distance is not None:
            edited = warped.lerp(edited, apply_smoothstep(neighbor_distance / _TONE_FEATHER_PX))
        levels = edited[0].mul_(255).add_(0.5).clamp_(0, 255)
        # The direct conversion to uint8 is not vectorized.
        return levels.to(torch.int16).to(torch.uint8), is_inside

    @cached_property
    def _tone_bounds(self) -> Bounds | None:
        return self.edit.find_tone_bounds()

    def _apply_colors(self, pixels: Tensor, points: Tensor, rows: range, columns: range) -> None:
        """Apply the tones and overlays in place. `pixels` come from the frame's `points`."""
        for overlay in self.overlays:
            if overlay.precedes_tones:
                overlay.apply_in_place(pixels, points)
        if self._tone_bounds and (window := find_window(points, self._tone_bounds)):
            tones = self.edit.sample_tones(points[..., *window])
            pixels[..., *window] = apply_tones(pixels[..., *window], tones)
        for overlay in self.overlays:
            if overlay.is_rigid:
                canvas_points = create_pixel_grid(rows, columns, points.device)
                frame_points = transform_grid(self.canvas.to_frame, canvas_points)
                rigid_points = apply_rigid_warp(self.canvas, self.edit, overlay.box, frame_points)
                overlay.apply_in_place(pixels, rigid_points)
            elif not overlay.precedes_tones:
                overlay.apply_in_place(pixels, points)


def _is_known_inside(points: Tensor, source: ImageArray) -> bool:
    if not sampling.is_on_host(points):
        return False
    left, top, right, bottom = sampling.get_point_bounds(points)
    return min(left, top, source.shape[1] - 1 - right, source.shape[0] - 1 - bottom) >= 0


def _sample_source(canvas: Canvas, points: Tensor) -> Tensor:
    """Return `canvas.source` at `points`, in [0, 1]."""
    height, width = canvas.source.shape[:2]
    if sampling.is_on_host(points):
        # A float32 copy of a whole photo would be large, so only the sampled part is converted.
        rows, columns = find_sampled_window(sampling.get_point_bounds(points), height, width)
        box = Box(columns.start, rows.start, columns.stop, rows.stop)
        pixels = _upload_pixels(canvas.source[rows, columns], points.device)
    else:
        if canvas not in _gpu_sources:
            _gpu_sources[canvas] = _upload_pixels(canvas.source, points.device)
        box, pixels = Box(0, 0, width, height), _gpu_sources[canvas]
    return sample_rectangle(pixels, box.get_bounds(), points, is_photo=True)


def _apply_luma_change(original: Tensor, edited: Tensor, monochrome_tint: FloatArray) -> Tensor:
    """Return `original` moved to the luma of `edited` along the quadratic tint curve."""
    original_luma = compute_luma(original)
    edited_luma = compute_luma(edited)
    linear, quadratic = get_constant(tuple(monochrome_tint.flat), original.device).view(2, 3, 1, 1)
    slope: Tensor = 1 + linear + quadratic * (edited_luma + original_luma)
    return original + (edited_luma - original_luma) * slope


def _upload_pixels(image: ImageArray, device: torch.device) -> Tensor:
    """Return `image` as a channels-last batch in [0, 1]."""
    pixels = upload_array(image.copy(), device, torch.uint8).float().div_(255)
    return pixels[None].permute(0, 3, 1, 2)
