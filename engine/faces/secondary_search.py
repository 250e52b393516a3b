"""The search for the faces that the primary search omits: rotated, distant or cut by the border."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.arrays import BoolArray, FloatArray, ImageArray
from engine.faces.alignment import (
    compose_affine,
    create_translation_matrix,
    invert_affine,
    transform_points,
)
from engine.faces.cascade import run_cascade
from engine.faces.face import Face
from engine.faces.mtcnn import PNET_INPUT_PX, Mtcnn
from engine.faces.pyramid import Pyramid, Tile
from engine.faces.refinement import refine_face
from engine.faces.search_image import (
    create_search_image,
    get_resize_matrix,
    rotate_image,
    stretch_contrast,
)
from engine.images.downscaling import downscale_by_halving

_SEARCH_PX = 1920
_REFLECTION_SEARCH_PX = 640
# The smallest face is a fraction of the search image's longest side, and at least a size in pixels.
_MIN_DISTANT_FACE = (1 / 120, 16)
_MIN_ROTATED_FACE = (1 / 30, 32)
_MIN_DIAGONAL_FACE = (1 / 21, 45)
_MIN_HALF_FACE_PX = 22  # In pixels of the reflection.
# Logits. They exceed the primary search's, because a false face sends a batch row to review. On
# composites of training photos, whole faces score at least 4.5, and half faces at least 3.
_MIN_SCORE = 4.0
_MIN_HALF_FACE_SCORE = 3.0


def find_secondary_faces(
    mtcnn: Mtcnn, photo: ImageArray, primary_faces: Sequence[Face]
) -> list[Face]:
    """Return the faces in `photo` other than `primary_faces`, which must not be empty."""
    search = _Search(mtcnn, photo, primary_faces)
    search.add_rotated_faces()
    # The faces on one print share its rotation.
    for degrees in sorted({90 * round(face.roll_degrees / 90) % 360 for face in search.faces}):
        search.add_distant_faces(degrees)
        search.add_half_faces(degrees)
    return search.faces[len(primary_faces) :]


class _Search:
    def __init__(self, mtcnn: Mtcnn, photo: ImageArray, faces: Sequence[Face]) -> None:
        self.faces = list(faces)
        self._mtcnn = mtcnn
        self._photo = photo
        self._pyramid = Pyramid(stretch_contrast(downscale_by_halving(photo, _SEARCH_PX)))

    def add_rotated_faces(self) -> None:
        tiles = []
        for degrees in range(0, 360, 45):
            limit = _MIN_DIAGONAL_FACE if degrees % 90 else _MIN_ROTATED_FACE
            tiles += self._pyramid.create_tiles(degrees, self._get_face_px(limit))
        self._add_whole_faces(tiles)

    def add_distant_faces(self, degrees: int) -> None:
        min_face_px, max_face_px = map(self._get_face_px, (_MIN_DISTANT_FACE, _MIN_ROTATED_FACE))
        self._add_whole_faces(self._pyramid.create_tiles(degrees, min_face_px, max_face_px))

    def add_half_faces(self, degrees: int) -> None:
        """Add the faces that a side of the upright photo bisects. A reflection completes them."""
        image = create_search_image(self._pyramid.image, _REFLECTION_SEARCH_PX)
        if min(image.shape[:2]) < _MIN_HALF_FACE_PX:
            return
        padded, to_padded = rotate_image(image, degrees, padding_px=0)
        upright = padded[2:-2, 2:-2]  # The outermost pixels may be padding or a scanner's border.
        to_rotated = compose_affine(create_translation_matrix(-2, -2), to_padded)
        to_upright = compose_affine(to_rotated, get_resize_matrix(self._photo, image))
        for reflection, offset_x in _reflect_sides(upright):
            to_photo = invert_affine(
                compose_affine(create_translation_matrix(offset_x, 0), to_upright)
            )
            pyramid = Pyramid(reflection)
            tiles = [
                tile.crop_central_columns(PNET_INPUT_PX + 2)
                for tile in pyramid.create_tiles(0, _MIN_HALF_FACE_PX)
            ]
            for landmarks in self._propose_landmarks(pyramid, tiles, to_photo):
                face = refine_face(self._mtcnn, reflection, landmarks)
                # A face beside the axis is whole, or is the reflection of a whole face.
                axis_distance_px = abs(face.center[0] - reflection.shape[1] / 2)
                if (
                    face.score >= _MIN_HALF_FACE_SCORE
                    and axis_distance_px < face.eye_distance_px / 2
                ):
                    self._add_face(Face(transform_points(to_photo, face.landmarks), face.score))

    def _add_whole_faces(self, tiles: Sequence[Tile]) -> None:
        to_photo = get_resize_matrix(self._pyramid.image, self._photo)
        for landmarks in self._propose_landmarks(self._pyramid, tiles, to_photo):
            face = refine_face(self._mtcnn, self._photo, transform_points(to_photo, landmarks))
            if face.score >= _MIN_SCORE:
                self._add_face(face)

    def _get_face_px(self, limit: tuple[float, int]) -> float:
        fraction, min_px = limit
        return float(max(fraction * max(self._pyramid.image.shape[:2]), min_px))

    def _propose_landmarks(
        self, pyramid: Pyramid, tiles: Sequence[Tile], to_photo: FloatArray
    ) -> Iterator[FloatArray]:
        """Yield landmarks in pixels of `pyramid`, except within the faces added up to then."""

        def is_eligible(centers: FloatArray) -> BoolArray:
            return self._is_unoccupied(transform_points(to_photo, centers))

        for landmarks in run_cascade(self._mtcnn, pyramid, tiles, is_eligible):
            if is_eligible(landmarks.mean(axis=0)):
                yield landmarks

    def _add_face(self, face: Face) -> None:
        # The second condition rejects a large detection around a smaller known face.
        centers = np.array([known.center for known in self.faces])
        if self._is_unoccupied(face.center) and not face.contains_points(centers).any():
            self.faces.append(face)

    def _is_unoccupied(self, points: FloatArray) -> BoolArray:
        """Return whether each of `points` (..., 2), in photo pixels, is outside all known faces."""
        return np.asarray(~np.any([face.contains_points(points) for face in self.faces], axis=0))


def _reflect_sides(image: ImageArray) -> Iterator[tuple[ImageArray, int]]:
    """Yield the left and then the right side of `image` beside its reflection, and its x offset."""
    height, width = image.shape[:2]
    side_width = min(width, height // 2 + 1)
    left, right = image[:, :side_width], image[:, -side_width:]
    yield np.hstack([left[:, ::-1], left]), side_width
    yield np.hstack([right, right[:, ::-1]]), side_width - width
