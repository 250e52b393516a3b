"""Coordinates between a result and the photo's frame. This module imports no torch."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from engine.arrays import FloatArray
from engine.faces.alignment import (
    EXTENDED_FRAME_PX,
    MARGIN_PX,
    compose_affine,
    create_resize_matrix,
    create_translation_matrix,
)
from engine.retouching.feature_flow import compute_feature_flow
from engine.retouching.grid import GRID_ORIGIN, GRID_SIZE, get_grid_points, sample_grid
from engine.retouching.parameters import FeatureShapes

_INVERSION_STEPS = 10  # Fixed-point iterations.
_NEIGHBOR_FEATHER_PX = 16  # Twice the largest offset of a feature, so the warp cannot fold.


@dataclass(frozen=True, eq=False)
class AgedFace:
    """The geometry of a result before its retouching."""

    flow: FloatArray
    """`Edit.flow`, shape (S, S, 2)."""
    dense_landmarks: FloatArray
    """In the photo's frame."""
    neighbor_distance: FloatArray | None

    @cached_property
    def source_points(self) -> FloatArray:
        """The grid coordinates in the photo's frame of each sample of the result's frame."""
        return get_grid_points() + _resample_to_grid(self.flow, 0)

    @cached_property
    def feature_weights(self) -> FloatArray | None:
        """0 on other people and 1 away from them, with four equal channels."""
        if self.neighbor_distance is None:
            return None
        distance = _resample_to_grid(self.neighbor_distance, _NEIGHBOR_FEATHER_PX)
        return np.dstack(4 * [(distance / _NEIGHBOR_FEATHER_PX).clip(max=1)])


@dataclass(frozen=True, eq=False)
class FaceGeometry:
    """Strokes are stored before both warps, so they follow the age and the feature sliders."""

    aged_face: AgedFace
    features: FeatureShapes

    @cached_property
    def feature_maps(self) -> FloatArray:
        """The maps of `features` over the result's frame."""
        face = self.aged_face
        maps = compute_feature_flow(face.dense_landmarks, self.features)
        if self.features == FeatureShapes():
            return maps
        maps = sample_grid(maps, face.source_points)
        return maps if face.feature_weights is None else maps * face.feature_weights

    @cached_property
    def stroke_points(self) -> FloatArray:
        """The grid coordinates in a `StrokeRaster` of each sample of the result's frame."""
        # A view of each x and y as one complex number is five times as fast as a channel slice.
        points = self.aged_face.source_points.view(np.complex64)
        return (points + self.feature_maps.view(np.complex64)[..., :1]).view(np.float32)

    def map_to_photo_frame(self, result_points: FloatArray) -> FloatArray:
        """Return the stroke coordinates of `result_points` (N, 2), which are in frame pixels."""
        grid_points = (result_points - GRID_ORIGIN).clip(0, np.subtract(GRID_SIZE, 1))
        offsets = sample_grid(self.stroke_points, grid_points[None])[0] - grid_points
        return np.asarray(result_points + offsets)

    def map_to_result_frame(self, stroke_points: FloatArray) -> FloatArray:
        """Return the inverse of `map_to_photo_frame`."""
        points = stroke_points
        for _ in range(_INVERSION_STEPS):
            points = points + stroke_points - self.map_to_photo_frame(points)
        return points


def _resample_to_grid(maps: FloatArray, outside_value: float) -> FloatArray:
    """Return `maps`, which cover the extended frame, over the retouching grid."""
    scale = EXTENDED_FRAME_PX / len(maps)
    offset = create_translation_matrix(*(-MARGIN_PX - np.array(GRID_ORIGIN)))
    matrix = compose_affine(offset, create_resize_matrix(scale, scale))
    channels = [  # OpenCV's warp of two channels is not vectorized.
        cv2.warpAffine(channel, matrix, GRID_SIZE, borderValue=(outside_value,))
        for channel in cv2.split(maps.astype(np.float32))
    ]
    return np.asarray(cv2.merge(channels), np.float32)
