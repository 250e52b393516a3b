"""A photo file that has been decoded for import, and references to its faces."""

import io
from dataclasses import dataclass

from engine.cases.case import Photo
from engine.faces.face import Points, create_validated_face, get_landmark_points
from engine.faces.reference import FaceReference
from engine.images.page_search import find_face_pages
from engine.images.preprocessing import Preprocessing
from engine.io.hashing import hash_bytes
from gui.workers.context import WorkerContext
from gui.workers.photo_loading import LoadedPhoto, load_photo


@dataclass(frozen=True)
class ImportedPhoto:
    photo: Photo
    content: bytes
    loaded_photo: LoadedPhoto

    def get_single_face_landmarks(self) -> Points | None:
        """Return the landmarks of the only detected face, or None if the count is not 1."""
        faces = self.loaded_photo.faces
        return get_landmark_points(faces[0]) if len(faces) == 1 else None

    def create_reference(self, landmarks: Points) -> FaceReference:
        face = create_validated_face(landmarks)
        height, width = self.loaded_photo.pixels.shape[:2]
        other_faces = (other for other in self.loaded_photo.faces if not face.overlaps(other))
        return FaceReference(
            file_digest=self.photo.file_digest,
            name=self.photo.name,
            size=(width, height),
            landmarks=landmarks,
            other_faces=tuple(map(get_landmark_points, other_faces)),
            preprocessing=self.photo.preprocessing,
        )


def import_photo(context: WorkerContext, name: str, content: bytes) -> ImportedPhoto:
    """Decode `content` at its first page that has a face, or at page 1 if none has."""
    photo = Photo(file_digest=hash_bytes(content), name=name)
    loaded_photo = load_photo(context, photo, content)
    if not loaded_photo.faces:
        pages = find_face_pages(
            io.BytesIO(content), name, loaded_photo.page_count, context.detector.detect_faces
        )
        if page := next(pages, None):
            photo = photo.copy_with(preprocessing=Preprocessing(page))
            loaded_photo = load_photo(context, photo, content)
    return ImportedPhoto(photo, content, loaded_photo)
