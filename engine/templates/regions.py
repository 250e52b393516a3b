"""The regions of a face on the grid, from its dense landmarks."""

from functools import cached_property

import cv2
import numpy as np

from engine.arrays import FloatArray
from engine.attributes import AttributeValues
from engine.faces import landmarks
from engine.templates.maps import (
    GRID_Y,
    blur_map,
    fill_polygons,
    measure_signed_distance,
    ramp_values,
)

_FOREHEAD_LANDMARKS = [16, 17, 0, 1, 2]  # The mesh ends in the middle of the forehead.
_FOREHEAD_EXTENSIONS_PX = (8, 22, 26, 22, 8)
_LID_MARGIN_PX = 6
_GLASSES_MARGIN_PX = 16
_BROW_OFFSET_PX = 2.5  # The landmarks are on a brow's upper edge.


class FaceRegions:
    """A distance is in pixels, and is positive inside its region."""

    def __init__(self, points: FloatArray, attributes: AttributeValues) -> None:
        """`points` are the dense landmarks in grid pixels, (75, 2)."""
        self.points, self.attributes = points, attributes
        self.eye_y = float(points[[landmarks.LEFT_IRIS, landmarks.RIGHT_IRIS], 1].mean())
        self.nose_y = float(points[landmarks.NOSE_TIP, 1])
        self.chin_y = float(points[landmarks.CHIN, 1])

    @cached_property
    def outline_distance(self) -> FloatArray:
        outline = self.points[landmarks.OUTLINE].copy()
        outline[_FOREHEAD_LANDMARKS, 1] -= _FOREHEAD_EXTENSIONS_PX
        # The blur rounds the polygon's corners, and the offset restores the area that it removes.
        return blur_map(measure_signed_distance(fill_polygons(outline)), 4) + 0.5

    @cached_property
    def brow_distances(self) -> list[FloatArray]:
        brows = self.points[landmarks.BROWS].reshape(2, 5, 2) + np.array([0, _BROW_OFFSET_PX])
        return [measure_signed_distance(fill_polygons(brow, thickness_px=7)) for brow in brows]

    @cached_property
    def brow_distance(self) -> FloatArray:
        return np.asarray(np.maximum(*self.brow_distances))

    @cached_property
    def feature_distance(self) -> FloatArray:
        """For the eyes, the base of the nose and the lips."""
        parts = landmarks.LEFT_EYE, landmarks.RIGHT_EYE, landmarks.NOSE_BASE, landmarks.LIPS
        return measure_signed_distance(fill_polygons(*(self._get_hull(part) for part in parts)))

    @cached_property
    def eye_zone_distance(self) -> FloatArray:
        """For the eyes and their lids, or for the glasses if the face has any."""
        eyes = fill_polygons(
            self._get_hull(landmarks.LEFT_EYE), self._get_hull(landmarks.RIGHT_EYE)
        )
        margin_px = _GLASSES_MARGIN_PX if self.attributes.glasses > 0.5 else _LID_MARGIN_PX
        return measure_signed_distance(eyes) + margin_px

    @cached_property
    def upper(self) -> FloatArray:
        """1 above the eyes."""
        return ramp_values(GRID_Y - self.eye_y, 8, -10)

    @cached_property
    def core_distance(self) -> FloatArray:
        """For the convex hull of the eyes and the lips."""
        parts = np.r_[landmarks.LEFT_EYE, landmarks.RIGHT_EYE, landmarks.LIPS]
        return measure_signed_distance(fill_polygons(self._get_hull(parts.tolist())))

    @cached_property
    def beard_zone(self) -> FloatArray:
        """1 below the nose if the face has a beard."""
        has_beard = ramp_values(self.attributes.beard, 0.25, 0.45)
        return has_beard * ramp_values(GRID_Y - self.nose_y, -4, 12)

    @cached_property
    def bare_skin(self) -> FloatArray:
        """1 on the face, except on its features, brows and beard."""
        return (
            ramp_values(self.outline_distance, 1, 5)
            * (1 - self.beard_zone)
            * ramp_values(self.feature_distance, -3, -7)
            * ramp_values(self.brow_distance, -1, -4)
        )

    @cached_property
    def cheeks(self) -> FloatArray:
        """The part of `bare_skin` that neither a fringe nor a beard covers."""
        rows = ramp_values(GRID_Y - self.eye_y, 6, 12) * ramp_values(GRID_Y - self.nose_y, 16, 6)
        return self.bare_skin * rows * ramp_values(self.outline_distance, 6, 14)

    def _get_hull(self, indices: slice | list[int]) -> FloatArray:
        hull = cv2.convexHull(self.points[indices].astype(np.float32))
        return np.asarray(hull, np.float32).reshape(-1, 2)
