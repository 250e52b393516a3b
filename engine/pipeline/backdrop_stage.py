"""The stage that replaces the background with a studio backdrop."""

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import compose_affine, warp_image
from engine.pipeline.adjustments import resolve_attribute_change
from engine.pipeline.render_context import RenderContext
from engine.rendering.warping import trace_source_points
from engine.studio.backdrop import create_backdrop
from engine.studio.grid import Grid, select_grid
from engine.studio.matting import estimate_matte, replace_background
from engine.studio.person_segmentation import revise_crown, segment_subject

_MIN_HAIR_LOSS = 0.1  # A smaller change of the hairline leaves the silhouette as it is.


def apply_backdrop(image: ImageArray, context: RenderContext) -> ImageArray:
    cache, choice = context.cache, context.parameters.studio.backdrop
    if choice == "photo":
        return image
    head = cache.attribute_editor.head
    grid = select_grid(context.canvas)
    masks = cache.get_value("silhouette", grid, lambda: segment_subject(head, grid))
    backdrop = cache.get_value(
        "backdrop", (grid, choice), lambda: create_backdrop(head, choice, grid)
    )
    to_grid = compose_affine(grid.from_frame, context.canvas.to_frame)
    coarse_image = warp_image(image, to_grid, grid.size)
    logits, skin_mask, hair_mask = _warp_masks(masks, grid, context).transpose(2, 0, 1).copy()
    change = resolve_attribute_change(cache, context.parameters, context.age)
    if change.target.hairline - change.source.hairline > _MIN_HAIR_LOSS:
        logits = revise_crown(logits, coarse_image, head, grid)
    matte = estimate_matte(
        coarse_image.astype(np.float32), logits, skin_mask, hair_mask, head.blur_px
    )
    return replace_background(image, matte, to_grid, backdrop.render_region)


def _warp_masks(masks: FloatArray, grid: Grid, context: RenderContext) -> FloatArray:
    """Return `masks` (H, W, C), which cover the photo on `grid`, as the edit's warp moves them."""
    source_points = trace_source_points(context.canvas, context.edit, grid.create_frame_points())
    points = cv2.transform(cv2.merge(list(source_points.transpose(2, 0, 1))), grid.from_frame)
    return np.asarray(
        cv2.remap(masks, points, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE),
        np.float32,
    )
