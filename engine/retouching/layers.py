"""A rendered result before its retouching, and the geometry that places strokes on it.

Retouching these layers runs no network. This module imports no torch.
"""

from dataclasses import dataclass, replace
from typing import Self

import cv2

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import (
    compose_affine,
    create_resize_matrix,
    invert_affine,
    transform_points,
)
from engine.retouching.geometry import FaceGeometry
from engine.retouching.grid import OPACITY_CHANNELS
from engine.retouching.parameters import FeatureShapes, Retouching
from engine.retouching.stroke_raster import StrokeRaster
from engine.retouching.strokes import Tool


@dataclass(frozen=True, eq=False)
class RetouchLayers:
    image: ImageArray
    """The result without retouching."""
    brush_images: dict[Tool, ImageArray]
    """What the keep and weaken brushes reveal. It holds those that were requested."""
    to_frame: FloatArray
    """The affine matrix from pixels of `image` to frame pixels."""
    geometry: FaceGeometry
    raster: StrokeRaster
    """Of the strokes that the layers were rendered for, which later ones usually extend."""

    def has_brush_images(self, tools: set[Tool]) -> bool:
        return tools & OPACITY_CHANNELS.keys() <= self.brush_images.keys()

    def update_features(self, features: FeatureShapes) -> Self:
        if features == self.geometry.features:
            return self
        return replace(self, geometry=replace(self.geometry, features=features))

    def update_retouching(self, retouching: Retouching) -> Self:
        """Return a copy whose `geometry` and `raster` are those of `retouching`."""
        raster = self.raster.rasterize(retouching.strokes)
        return replace(self.update_features(retouching.features), raster=raster)

    def map_to_strokes(self, image_points: FloatArray) -> FloatArray:
        return self.geometry.map_to_photo_frame(transform_points(self.to_frame, image_points))

    def map_to_image(self, stroke_points: FloatArray) -> FloatArray:
        frame_points = self.geometry.map_to_result_frame(stroke_points)
        return transform_points(invert_affine(self.to_frame), frame_points)

    def downscale(self, factor: int) -> Self:
        """Return a copy whose pixels are the means of squares of `factor` × `factor` pixels."""
        height, width = (side // factor for side in self.image.shape[:2])

        def downscale_image(image: ImageArray) -> ImageArray:
            crop = image[: factor * height, : factor * width]
            return cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA)

        return replace(
            self,
            image=downscale_image(self.image),
            brush_images={tool: downscale_image(each) for tool, each in self.brush_images.items()},
            to_frame=compose_affine(self.to_frame, create_resize_matrix(factor, factor)),
        )
