"""A face's five landmarks, their validation, and face selection. This module imports no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import BoolArray, FloatArray
from engine.errors import UserError
from engine.faces.alignment import (
    compute_frame_matrix,
    get_affine_scale,
    invert_affine,
    transform_points,
)

_BOX_IN_FRAME = np.array([[58, 52], [197, 52], [197, 222], [58, 222]], np.float64)
_MAX_OVERLAP_DISTANCE = 0.7  # Between face centers, in eye distances.
_FACE_RADIUS_PX = 70  # In frame pixels.
_MAX_COORDINATE_PX = 1e6

type Points = tuple[tuple[float, float], ...]


@dataclass(frozen=True, eq=False)
class Face:
    landmarks: FloatArray
    """The eyes, the nose and the mouth corners in photo pixels, shape (5, 2)."""
    score: float = 0.0
    """The detector's confidence, as a logit."""

    @property
    def to_frame(self) -> FloatArray:
        return compute_frame_matrix(self.landmarks)

    @property
    def center(self) -> FloatArray:
        return np.asarray(self.landmarks.mean(axis=0))

    @property
    def eye_distance_px(self) -> float:
        return float(np.hypot(*(self.landmarks[1] - self.landmarks[0])))

    @property
    def box(self) -> FloatArray:
        """The corners of the rotated bounding box from forehead to chin, shape (4, 2)."""
        return transform_points(invert_affine(self.to_frame), _BOX_IN_FRAME)

    @property
    def roll_degrees(self) -> float:
        """The counterclockwise rotation of the photo that makes this face upright."""
        cos, sin = self.to_frame[0, :2]
        return float(np.degrees(np.arctan2(sin, cos)))

    def contains_points(self, points: FloatArray) -> BoolArray:
        """Return whether a detection centered at each of `points` (..., 2) duplicates this face."""
        distances_px = np.linalg.norm(points - self.center, axis=-1)
        return np.asarray(distances_px * get_affine_scale(self.to_frame) <= _FACE_RADIUS_PX)

    def overlaps(self, other: Self) -> bool:
        """Return whether `other` is the same face, such as a manually corrected detection."""
        distance_px = np.hypot(*(other.center - self.center))
        return bool(distance_px <= _MAX_OVERLAP_DISTANCE * self.eye_distance_px)


class AmbiguousFaceError(UserError):
    """No single face was detected, so the user must select one or mark its landmarks."""

    def __init__(self, message: str, face_count: int) -> None:
        super().__init__(message)
        self.face_count = face_count


def create_validated_face(landmarks: ArrayLike) -> Face:
    """Return a Face for untrusted `landmarks`, which come from the user or from a file."""
    points = np.asarray(landmarks, np.float64)
    if points.shape == (5, 2) and (abs(points) < _MAX_COORDINATE_PX).all():
        x_axis = points[1] - points[0]
        y_axis = points[3:].mean(axis=0) - points[:2].mean(axis=0)
        # Swapped eyes give a negative area, and would silently align the face upside down.
        signed_area = x_axis[0] * y_axis[1] - x_axis[1] * y_axis[0]
        if signed_area > max(16, 0.25 * max(x_axis @ x_axis, y_axis @ y_axis)):
            return Face(points)
    raise UserError(
        "These points do not make a face. Mark 5 points in this order: the eye on the image's "
        "left, the other eye, the tip of the nose, and the mouth's left and right corners."
    )


def get_landmark_points(face: Face) -> Points:
    return tuple((x, y) for x, y in face.landmarks.tolist())


def select_face(faces: Sequence[Face], number: int | None, name: str, column: str = "face") -> Face:
    """Return face `number` (1-based), which may be None only if there is exactly one face.

    Error messages identify the photo by `name`, and the source of `number` by `column`.
    """
    if not faces:
        raise AmbiguousFaceError(
            f"No face was found in {name}. Use a photo that shows both eyes and the mouth, "
            "or open this one in the window and mark the face by hand.",
            face_count=0,
        )
    if number is None and len(faces) == 1:
        return faces[0]
    if number is not None and 1 <= number <= len(faces):
        return faces[number - 1]
    count_text = "1 face" if len(faces) == 1 else f"{len(faces)} faces"
    out_of_range_text = "" if number is None else f", so there is no face {number}"
    face_list = "".join(
        f"\n  face {face_number}: {face.center[0]:.0f} px from the left and "
        f"{face.center[1]:.0f} px from the top, {face.eye_distance_px:.0f} px between the eyes"
        for face_number, face in enumerate(faces, 1)
    )
    raise AmbiguousFaceError(
        f"{name} shows {count_text}{out_of_range_text}. Specify the face number with "
        f"--{column.replace('_', '-')}, or in a job list's {column} column:{face_list}",
        face_count=len(faces),
    )
