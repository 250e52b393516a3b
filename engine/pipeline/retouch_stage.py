"""The layers that the retouching of a result needs."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from engine.arrays import ImageArray
from engine.faces.alignment import create_valid_mask, invert_affine, transform_points
from engine.faces.subject import Subject
from engine.pipeline.render_context import RenderContext
from engine.rendering.compositing import composite_edit
from engine.rendering.edit import Edit
from engine.rendering.framing import Canvas
from engine.retouching.geometry import AgedFace, FaceGeometry
from engine.retouching.layers import RetouchLayers
from engine.retouching.stroke_raster import StrokeRaster
from engine.retouching.strokes import Tool

type EditRenderer = Callable[[Edit], tuple[ImageArray, RenderContext]]


def create_retouch_layers(image: ImageArray, context: RenderContext) -> RetouchLayers:
    """Return the layers of the rendered `image`, without brush images."""
    retouching = context.parameters.retouching
    aged_face = AgedFace(
        flow=context.edit.flow[0].permute(1, 2, 0).float().cpu().numpy(),
        dense_landmarks=context.cache.attribute_editor.head.dense_landmarks.double().cpu().numpy(),
        neighbor_distance=context.canvas.neighbor_distance,
    )
    geometry = FaceGeometry(aged_face, retouching.features)
    latest_rasters = context.cache.get_value("stroke_raster", None, lambda: [StrokeRaster()])
    latest_rasters[0] = latest_rasters[0].rasterize(retouching.strokes)
    return RetouchLayers(image, {}, context.canvas.to_frame, geometry, latest_rasters[0])


def add_brush_images(
    layers: RetouchLayers,
    tools: Collection[Tool],
    render_edit: EditRenderer,
    model_edit: Edit,
    subject: Subject,
    canvas: Canvas,
) -> RetouchLayers:
    """Return `layers` with the images that `tools` reveal.

    `subject` and `canvas` are those of the real photo, also if there is a template.
    """
    images = dict(layers.brush_images)
    null_edit = model_edit.scale(0.0)
    if "keep" in tools and "keep" not in images:
        # The photo takes the result's shape, so that a mole stays at its position on the face.
        flow = model_edit.flow.new_tensor(layers.geometry.aged_face.flow).permute(2, 0, 1)[None]
        original = composite_edit(canvas, replace(null_edit, flow=flow), None)
        corners = transform_points(invert_affine(canvas.to_frame), subject.frame.corners)
        is_valid = create_valid_mask(corners, canvas.size)[..., None]
        images["keep"] = np.where(is_valid, original, layers.image)
    if "weaken" in tools and "weaken" not in images:
        images["weaken"], _ = render_edit(replace(null_edit, flow=model_edit.flow))
    return replace(layers, brush_images=images)
