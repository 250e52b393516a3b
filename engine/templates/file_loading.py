"""Loading a template from a file, for `age` and job lists."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from engine.arrays import ImageArray
from engine.errors import UserError
from engine.faces.face import AmbiguousFaceError, Face, get_landmark_points, select_face
from engine.faces.reference import FaceReference
from engine.images.decoding import decode_source_photo, open_photo_file
from engine.images.preprocessing import Preprocessing
from engine.io.hashing import FileContents, hash_bytes
from engine.portrait_options import TemplateOptions
from engine.rendering.framing import Framing
from engine.templates.parameters import Template
from engine.templates.warnings import get_template_warnings


@dataclass(frozen=True)
class LoadedTemplate:
    template: Template
    files: FileContents
    """The value for `Subject.files`."""


def load_template(
    path: Path, options: TemplateOptions, detect_faces: Callable[[ImageArray], list[Face]]
) -> LoadedTemplate:
    """Return the template at `path`, which is a photo or a `LibraryEntry.record_path`."""
    if path.suffix == ".json":
        # Deferred on Python 3.12 too: it imports pydantic, which `age` does not otherwise need.
        from engine.templates.library import read_entry

        entry = read_entry(path)
        reference, content = entry.reference, entry.read_content()
    else:
        reference, content = _read_photo(path, options.face_number, detect_faces)
    template = Template(reference, options.is_mirrored, options.keeps_hair_color)
    return LoadedTemplate(template, {reference.file_digest: content})


def _read_photo(
    path: Path, face_number: int | None, detect_faces: Callable[[ImageArray], list[Face]]
) -> tuple[FaceReference, bytes]:
    """Return the face on the first page, and the file. Raise UserError if it is ambiguous."""
    name = f"The template {path.name}"
    with open_photo_file(path) as file:
        # Decoding first rejects a large file that is not an image before it is read into memory.
        pixels = decode_source_photo(file, name, Preprocessing()).pixels
        file.seek(0)
        content = file.read()
    faces = detect_faces(pixels)
    try:
        face = select_face(faces, face_number, name, "template_face")
    except AmbiguousFaceError as error:
        # A plain UserError, because a batch's review selects the face in the photo only.
        message = f"No face was found in the template {path.name}. Use a portrait from the front."
        raise UserError(str(error) if faces else message) from error
    reference = FaceReference(
        file_digest=hash_bytes(content),
        name=path.name,
        size=(pixels.shape[1], pixels.shape[0]),
        landmarks=get_landmark_points(face),
        other_faces=tuple(get_landmark_points(other) for other in faces if other is not face),
    )
    return reference, content


def get_template_notes(face: Face, template: Template | None, framing: Framing) -> list[str]:
    """Return the template's warnings, and a note if it overrides `framing`."""
    if template is None:
        return []
    notes = get_template_warnings(face, template)
    if framing == "photo":
        notes.append("A template always gives a portrait, so the whole photo is not shown.")
    return notes
