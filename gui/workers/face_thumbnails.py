"""Thumbnails of the faces of relatives and templates. Call these on the worker thread."""

import io

from PySide6.QtGui import QImage

from engine.arrays import ImageArray
from engine.cases.relatives import Relative
from engine.faces.reference import FaceReference
from engine.faces.subject import Subject
from engine.images.decoding import decode_photo
from engine.io.hashing import FileContents
from engine.rendering.framing import create_framed_canvas, render_original
from gui.workers.images import convert_to_qimage, downscale_image

_THUMBNAIL_PX = 192


def render_face_thumbnail(subject: Subject) -> ImageArray:
    """Return an upright portrait of the head and shoulders."""
    # The other faces are omitted, because blurring them would require segmentation.
    canvas = create_framed_canvas(Subject(subject.photo, subject.face), "portrait", _THUMBNAIL_PX)
    return render_original(canvas)


def create_subject_thumbnail(subject: Subject) -> QImage:
    return convert_to_qimage(render_face_thumbnail(subject))


def load_face_thumbnail(reference: FaceReference, files: FileContents) -> QImage:
    return create_subject_thumbnail(reference.load_subject(files))


def load_relative_thumbnail(relative: Relative, files: FileContents) -> QImage:
    """Return the thumbnail of the relative's face, or of the whole photo if none is selected."""
    if relative.reference:
        return load_face_thumbnail(relative.reference, files)
    pixels = decode_photo(io.BytesIO(files[relative.preview_digest]), relative.name).pixels
    return convert_to_qimage(downscale_image(pixels, _THUMBNAIL_PX))
