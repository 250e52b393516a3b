"""Creating and decoding pins. This module imports no torch."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from engine.arrays import FloatArray, ImageArray
from engine.cases.case import FORMAT_VERSION, Photo, Pin, get_timestamp
from engine.cases.facts import targets_current_age
from engine.cases.photo_geometry import crop_faces
from engine.errors import UserError
from engine.faces.alignment import compose_affine, invert_affine, transform_points
from engine.faces.face import Face, create_validated_face, get_landmark_points
from engine.faces.subject import Subject
from engine.headline import format_headline
from engine.images.decoding import decode_photo, decode_source_photo
from engine.images.encoding import encode_png, encode_result
from engine.images.preprocessing import Preprocessing
from engine.io.hashing import FileContents, hash_bytes
from engine.models.digests import compute_model_digest
from engine.models.library import get_model_path, get_model_title
from engine.render_parameters import RenderParameters
from engine.rendering.framing import Canvas, create_framed_canvas, render_original
from engine.retouching.parameters import Retouching
from engine.version import VERSION

if TYPE_CHECKING:
    from engine.faces.detection import FaceDetector
    from engine.pipeline import AgingPipeline


def create_pin(
    pipeline: "AgingPipeline",
    photo: Photo,
    subject: Subject,
    parameters: RenderParameters,
    warnings: list[str],
    birth_date: str = "",
) -> tuple[Pin, FileContents]:
    """Render a portrait, and return its pin with the two PNG files that the pin references."""
    from engine.pipeline.result_landmarks import locate_result_landmarks
    from engine.pipeline.studio_warnings import get_studio_warnings

    canvas = create_framed_canvas(subject, "portrait", template=parameters.template)
    image = pipeline.render_image(subject, parameters, canvas)
    result_png = encode_result(image, format_headline(parameters), Path("pin.png"))
    original_png = encode_png(render_original(canvas))
    original_points = transform_points(
        get_photo_to_canvas(canvas, subject.face), subject.face.landmarks
    )
    result_points = pipeline.run_on_subject(
        subject, lambda cache: locate_result_landmarks(cache, parameters, canvas)
    )
    studio_warnings = pipeline.run_on_subject(
        subject, lambda cache: get_studio_warnings(cache, parameters)
    )
    model_names = parameters.model_names
    pin = Pin(
        format=FORMAT_VERSION,
        photo=photo.copy_with(retouching=Retouching()),
        other_faces=tuple(map(get_landmark_points, subject.other_faces)),
        parameters=parameters.replace_models([get_model_title(name) for name in model_names]),
        applied_attributes=pipeline.resolve_applied_attributes(subject, parameters),
        model_digests=tuple(compute_model_digest(get_model_path(name)) for name in model_names),
        result_digest=hash_bytes(result_png),
        original_digest=hash_bytes(original_png),
        original_landmarks=get_landmark_points(Face(original_points.round(2))),
        result_landmarks=get_landmark_points(Face(result_points.round(2))),
        warnings=tuple(dict.fromkeys((*warnings, *studio_warnings))),
        created_at=get_timestamp(),
        version=VERSION,
        device=str(pipeline.device),
        environment=pipeline.device.describe_environment(),
        birth_date=birth_date,
        is_internal=parameters.presentation is not None,
    )
    pin = pin.copy_with(is_current_age=targets_current_age(pin, birth_date))
    return pin, {pin.result_digest: result_png, pin.original_digest: original_png}


def decode_pin_images(pin: Pin, files: FileContents) -> tuple[ImageArray, ImageArray]:
    """Return the source crop, and the rendered image without its label band."""
    original, result = (
        decode_photo(io.BytesIO(files[digest]), "A pinned picture").pixels
        for digest in (pin.original_digest, pin.result_digest)
    )
    return original, result[: len(original)]


def load_subject(
    photo: Photo, files: FileContents, get_faces: Callable[[ImageArray], Sequence[Face]]
) -> Subject:
    """Decode `photo`, and return its chosen face with the faces that `get_faces` gives."""
    if photo.landmarks is None:
        raise UserError(f"No face is chosen in {photo.name}. Choose the person's under Photo.")
    pixels = _decode_pixels(photo, files, photo.preprocessing)
    return Subject(pixels, create_validated_face(photo.landmarks), tuple(get_faces(pixels)), files)


def detect_subject(detector: "FaceDetector", photo: Photo, files: FileContents) -> Subject:
    """Return the chosen face of `photo`, with the same other faces as the window finds.

    Detection precedes the retouching, since it can miss a face that a crop or a stroke half hides.
    """
    faces: tuple[Face, ...] = ()
    preprocessing = photo.preprocessing
    if preprocessing.retouching:
        faces = crop_faces(
            detector.detect_faces(_decode_pixels(photo, files, preprocessing.remove_retouching())),
            preprocessing,
        )
    return load_subject(photo, files, lambda pixels: faces or detector.detect_faces(pixels))


def _decode_pixels(photo: Photo, files: FileContents, preprocessing: Preprocessing) -> ImageArray:
    content = io.BytesIO(files[photo.file_digest])
    return decode_source_photo(content, photo.name, preprocessing).pixels


def get_photo_to_canvas(canvas: Canvas, face: Face) -> FloatArray:
    """Return the affine matrix from photo pixels to `canvas`, which frames `face`."""
    return compose_affine(invert_affine(canvas.to_frame), face.to_frame)
