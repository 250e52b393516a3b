"""Application of an edit to the photo's pixels, at any resolution and with one resampling."""

import math
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import pairwise, product

import cv2
import numpy as np
import torch
import torch.nn.functional as F

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import (
    EXTENDED_FRAME_PX,
    FRAME_PX,
    MARGIN_PX,
    compose_affine,
    create_translation_matrix,
    get_affine_scale,
    get_corners,
    invert_affine,
    transform_points,
)
from engine.rendering import sampling
from engine.rendering.edit import Edit
from engine.rendering.framing import Canvas, create_photo_mask, sample_photo
from engine.rendering.outpainting import outpaint_image
from engine.rendering.overlay import Overlay
from engine.rendering.sampling import (
    resize_maps,
)
from engine.rendering.tensor_ops import (
    blur_binomial,
    downsample_2x,
)
from engine.rendering.tile_rendering import TileRenderer
from engine.threads import map_concurrently, use_single_threaded_operators

_TILE_PX = 400  # Each thread needs about 20 MB for a tile. Smaller tiles are slower.
_GPU_TILE_PX = 3072  # Any portrait is one tile, and so one download.


def composite_edit(
    canvas: Canvas,
    edit: Edit,
    monochrome_tint: FloatArray | None,
    overlays: Sequence[Overlay] = (),
) -> ImageArray:
    """Return `canvas` with a single-sample `edit` applied. Other pixels keep their values.

    By default, `overlays` apply in order after the edit's tones, and move with its warp.
    """
    for overlay in overlays:
        if overlay.precedes_tones:
            edit = _inpaint_tones(edit, overlay)
    width, height = canvas.size
    frame_corners = get_corners(EXTENDED_FRAME_PX, EXTENDED_FRAME_PX) - MARGIN_PX
    corners = transform_points(invert_affine(canvas.to_frame), frame_corners)
    left, top = np.clip(np.floor(corners.min(axis=0)), 0, canvas.size).astype(int)
    right, bottom = np.clip(np.ceil(corners.max(axis=0)), 0, canvas.size).astype(int)
    image = np.empty((height, width, 3), np.uint8)
    is_valid = create_photo_mask(canvas)
    renderer = TileRenderer(canvas, edit, overlays, monochrome_tint, is_valid is not None)

    @torch.inference_mode()  # The mode is thread-local.
    def fill_tile(spans: tuple[range, range]) -> None:
        rows, columns = spans
        tile = np.s_[rows.start : rows.stop, columns.start : columns.stop]
        if top <= rows.start < bottom and left <= columns.start < right:
            channels, is_inside = renderer.render_tile(rows, columns)
            cv2.merge(list(channels.cpu().numpy()), image[tile])
            if is_valid is not None:
                is_valid[tile] = True if is_inside is None else is_inside.cpu().numpy()
        else:
            image[tile] = sample_photo(_crop_canvas(canvas, rows, columns))

    is_on_host = sampling.is_on_host(edit.flow)
    tile_px = _TILE_PX if is_on_host else _GPU_TILE_PX
    tiles = product(
        _split_into_tiles((0, top, bottom, height), tile_px),
        _split_into_tiles((0, left, right, width), tile_px),
    )
    is_concurrent = is_on_host and max(bottom - top, right - left) > tile_px
    with use_single_threaded_operators() if is_concurrent else nullcontext():
        map_concurrently(fill_tile, list(tiles))
    if is_valid is None:
        return image
    return outpaint_image(image, is_valid, get_affine_scale(canvas.to_frame))


def _inpaint_tones(edit: Edit, overlay: Overlay) -> Edit:
    """Return `edit` without the generator's response to the pixels that `overlay` replaces."""
    left, top, right, bottom = overlay.box
    opacity = resize_maps(-overlay.maps[:, :1], (bottom - top, right - left))
    weights = 1 - F.pad(opacity, (left, FRAME_PX - right, top, FRAME_PX - bottom))
    size = edit.tones.shape[2:]
    tone_weights = resize_maps(weights, size).square() + 1e-4
    sums = downsample_2x(torch.cat([edit.tones * tone_weights, tone_weights], dim=1))
    sums = blur_binomial(blur_binomial(sums))
    local_mean = resize_maps(sums[:, :-1] / sums[:, -1:], size)
    tones = local_mean.lerp(edit.tones, tone_weights - 1e-4)
    return replace(edit, tones=tones, detail_gain=edit.detail_gain * weights)


def _split_into_tiles(edges: Sequence[int], tile_px: int) -> Iterator[range]:
    """Yield ranges of at most `tile_px` that cover the ascending `edges` and cross none."""
    for start, stop in pairwise(edges):
        tile_count = math.ceil((stop - start) / tile_px)
        for index in range(tile_count):  # Equal sizes balance the threads.
            yield range(
                *(start + (stop - start) * edge // tile_count for edge in (index, index + 1))
            )


def _crop_canvas(canvas: Canvas, rows: range, columns: range) -> Canvas:
    to_canvas = create_translation_matrix(columns.start, rows.start)
    return replace(
        canvas,
        size=(len(columns), len(rows)),
        to_source=compose_affine(canvas.to_source, to_canvas),
        to_frame=compose_affine(canvas.to_frame, to_canvas),
    )
