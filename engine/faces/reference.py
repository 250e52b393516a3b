"""A stored reference to a face in another photo, such as a template or a relative."""

import io
from dataclasses import dataclass, field

from engine.faces.face import Face, Points, create_validated_face
from engine.faces.subject import Subject
from engine.images.decoding import decode_source_photo
from engine.images.preprocessing import Preprocessing
from engine.io.hashing import FileContents


@dataclass(frozen=True)
class FaceReference:
    file_digest: str
    name: str
    size: tuple[int, int]
    """The width and height of the preprocessed photo."""
    landmarks: Points
    other_faces: tuple[Points, ...] = ()
    preprocessing: Preprocessing = field(default_factory=Preprocessing)

    def __post_init__(self) -> None:
        for points in (self.landmarks, *self.other_faces):
            create_validated_face(points)

    @property
    def face(self) -> Face:
        return create_validated_face(self.landmarks)

    def load_subject(self, files: FileContents) -> Subject:
        content = io.BytesIO(files[self.file_digest])
        pixels = decode_source_photo(content, self.name, self.preprocessing).pixels
        return Subject(pixels, self.face, tuple(map(create_validated_face, self.other_faces)))
