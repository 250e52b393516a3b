"""Face detection: MTCNN proposals on a downscaled image, refined by O-Net on the full photo.

The primary search stops at the first rotation and resolution with a confident face. Pins and
training caches depend on its landmarks. `secondary_search` then adds the remaining faces.

Detection always runs on the CPU in float32, with one thread for each operator, so the landmarks
depend on neither the device nor the thread count. Its strips and batches run concurrently instead.
"""

from collections.abc import Iterator

import numpy as np
import torch

from engine.arrays import FloatArray, ImageArray
from engine.errors import UserError
from engine.faces.alignment import (
    compose_affine,
    invert_affine,
    transform_points,
)
from engine.faces.face import Face
from engine.faces.mtcnn import Mtcnn
from engine.faces.refinement import refine_face
from engine.faces.search_image import create_search_image, get_resize_matrix, rotate_image
from engine.faces.secondary_search import find_secondary_faces
from engine.faces.subject import Subject
from engine.faces.upright_cascade import detect_upright_landmarks
from engine.threads import use_single_threaded_operators

# MTCNN misses faces under 20 px in the search image: 1/32 of the photo's longest side at the
# coarse size, and 1/100 at the fine size.
_COARSE_SEARCH_PX = 640
_FINE_SEARCH_PX = 2000
# Each pass is (longest side of the search image, rotations in degrees).
_SEARCH_PASSES = (
    (_COARSE_SEARCH_PX, (0, 180, 90, 270)),
    (_FINE_SEARCH_PX, (0, 180, 90, 270)),
    (_COARSE_SEARCH_PX, (45, 315, 135, 225)),
)
_PADDING_FRACTION = 0.06  # Of the search image's shorter side, for faces cropped by its border.

# Scores are logits. The thresholds were tuned on training photos.
_HIGH_SCORE = 4.5  # Skips the remaining rotations.
_MEDIUM_SCORE = 2.5  # Skips the remaining passes.
_MIN_SCORE = 1.0
_UPRIGHT_SCORE_BONUS = 2.5  # The margin by which a rotated face must outscore an upright one.
# A face below this fraction of the top-scoring face's size needs _HIGH_SCORE.
_SMALL_FACE_FRACTION = 0.25


class FaceDetector:
    def __init__(self) -> None:
        self._mtcnn = Mtcnn()

    @torch.inference_mode()
    @use_single_threaded_operators()
    def detect_faces(self, photo: ImageArray) -> list[Face]:
        """Return all the faces, left to right, and then the secondary ones that are incidental.

        A distant or cut face that took a number among the others would make a job list's face
        number select another person.
        """
        primary_faces = self.detect_primary_faces(photo)
        if not primary_faces:
            return []
        faces = list(primary_faces)
        incidental_faces: list[Face] = []
        for face in find_secondary_faces(self._mtcnn, photo, primary_faces):
            (incidental_faces if _is_incidental(face, primary_faces, photo) else faces).append(face)
        return _sort_left_to_right(faces) + _sort_left_to_right(incidental_faces)

    @torch.inference_mode()
    @use_single_threaded_operators()
    def detect_primary_faces(self, photo: ImageArray) -> list[Face]:
        """Return the faces of the best pass, left to right. Passes end at a high score."""
        best_faces: list[Face] = []
        for max_side_px, rotations in _SEARCH_PASSES:
            if max_side_px > _COARSE_SEARCH_PX >= max(photo.shape):
                continue  # The coarse pass has already searched at full resolution.
            search_image = create_search_image(photo, max_side_px)
            for degrees in rotations:
                proposals = self._propose_landmarks(photo, search_image, degrees)
                faces = [refine_face(self._mtcnn, photo, landmarks) for landmarks in proposals]
                best_faces = max(best_faces, _filter_detections(faces), key=_score_detections)
                if best_faces and best_faces[0].score >= _HIGH_SCORE:
                    break
            if best_faces and best_faces[0].score >= _MEDIUM_SCORE:
                break
        return _sort_left_to_right(best_faces)

    def detect_single_face(self, photo: ImageArray, name: str) -> Subject:
        """Return the only primary face, for photos that are already cropped to one person."""
        return _require_single_face(photo, self.detect_primary_faces(photo), name)

    def detect_reference_face(self, photo: ImageArray, name: str) -> Subject:
        """Return the only face in `photo`. Otherwise raise a UserError that names `name`."""
        return _require_single_face(photo, self.detect_faces(photo), name)

    def _propose_landmarks(
        self, photo: ImageArray, search_image: ImageArray, degrees: int
    ) -> Iterator[FloatArray]:
        """Yield MTCNN's landmarks on `search_image` rotated by `degrees`, in photo coordinates."""
        padding_px = _PADDING_FRACTION * min(search_image.shape[:2]) + 12
        rotated_image, to_rotated = rotate_image(search_image, degrees, padding_px)
        to_photo = invert_affine(compose_affine(to_rotated, get_resize_matrix(photo, search_image)))
        for landmarks in detect_upright_landmarks(self._mtcnn, rotated_image):
            yield transform_points(to_photo, landmarks)


def _require_single_face(photo: ImageArray, faces: list[Face], name: str) -> Subject:
    if len(faces) != 1:
        raise UserError(f"{name} shows {len(faces)} faces. Use a photo with exactly 1 face.")
    return Subject(photo, faces[0])


def _sort_left_to_right(faces: list[Face]) -> list[Face]:
    return sorted(faces, key=lambda face: face.center[0])


def _is_incidental(face: Face, primary_faces: list[Face], photo: ImageArray) -> bool:
    """Return whether a secondary `face` is cut by the border, or is not a print of its own."""
    margin_px = face.eye_distance_px
    is_cut = (np.minimum(face.center, photo.shape[1::-1] - face.center) < margin_px).any()
    max_eye_distance_px = max(primary.eye_distance_px for primary in primary_faces)
    is_small = face.eye_distance_px < _SMALL_FACE_FRACTION * max_eye_distance_px
    is_parallel = any(
        np.cos(np.radians(face.roll_degrees - primary.roll_degrees)) > np.cos(np.radians(30))
        for primary in primary_faces
    )
    return bool(is_cut or is_small or is_parallel)


def _filter_detections(faces: list[Face]) -> list[Face]:
    """Apply the score thresholds and non-maximum suppression, and sort by descending score."""
    kept_faces: list[Face] = []
    for face in sorted(faces, key=lambda face: -face.score):
        is_small = bool(kept_faces) and (
            face.eye_distance_px < _SMALL_FACE_FRACTION * kept_faces[0].eye_distance_px
        )
        if face.score >= (_HIGH_SCORE if is_small else _MIN_SCORE) and not any(
            kept.contains_points(face.center) for kept in kept_faces
        ):
            kept_faces.append(face)
    return kept_faces


def _score_detections(faces: list[Face]) -> float:
    """Return the first face's score, plus a bonus if its roll is under 45 degrees."""
    if not faces:
        return -np.inf
    eye_delta_x, eye_delta_y = faces[0].landmarks[1] - faces[0].landmarks[0]
    is_upright = eye_delta_x > abs(eye_delta_y)
    return faces[0].score + (_UPRIGHT_SCORE_BONUS if is_upright else 0)
