"""A poster's portraits: their pixels, their landmarks and the text of their labels."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np

from engine.age_estimates import Age
from engine.cases.ages import parse_optional_date, resolve_ages
from engine.cases.case import Case, Photo, Pin
from engine.cases.facts import get_pinned_photo_age
from engine.cases.pin_geometry import locate_pin_landmarks
from engine.cases.pins import decode_pin_images, detect_subject, get_photo_to_canvas, load_subject
from engine.cases.poster import get_unpinned_poster_photo
from engine.cases.publishing import validate_blurring, validate_facts
from engine.errors import UserError
from engine.faces.alignment import transform_points
from engine.faces.face import Face
from engine.faces.subject import Subject
from engine.headline import format_headline
from engine.images.portrait_alignment import FaceImage
from engine.io.hashing import FileContents
from engine.languages import Languages, translate_lines, translate_phrase, translate_preset
from engine.rendering.framing import create_framed_canvas, render_original
lazy from engine.faces.detection import FaceDetector

type _ImageLoader = Callable[[], list[FaceImage]]

_cached_images: dict[Hashable, list[FaceImage]] = {}
"""Those of the last poster, since its preview is rendered again after every edit."""


@dataclass(frozen=True)
class Portrait:
    """`title`, `note` and `caption` have one line for each language."""

    image: FaceImage
    title: str
    note: str
    """The disclaimer, or the statement that the photograph is real."""
    is_generated: bool
    caption: str = ""


def create_portraits(
    case: Case, files: FileContents, detector: FaceDetector | None
) -> list[Portrait]:
    """Return the real photo, followed by the result of each pin on the poster."""
    if photo := get_unpinned_poster_photo(case):
        key = photo.file_digest, photo.preprocessing, photo.landmarks
        [image] = _load_cached({key: partial(_load_photo_image, photo, files, detector)})[key]
        return [_create_real_portrait(image, photo, _get_age(case, photo), case.poster.languages)]
    pins = case.get_poster_pins()
    if not pins:
        raise UserError("The poster has no photo. Add one under Case.")
    validate_facts(case, pins)
    images = _load_cached(
        {_get_key(pin): partial(_load_pin_images, pin, files, detector) for pin in pins}
    )
    real_portrait = _create_real_portrait(
        images[_get_key(pins[0])][0],
        case.get_current_photo(pins[0]),
        get_pinned_photo_age(pins[0]),
        case.poster.languages,
    )
    return [
        real_portrait,
        *(_create_generated_portrait(images[_get_key(pin)][1], pin, case) for pin in pins),
    ]


def _get_key(pin: Pin) -> Hashable:
    return pin.original_digest, pin.result_digest


def _load_cached(loaders: dict[Hashable, _ImageLoader]) -> dict[Hashable, list[FaceImage]]:
    images = {key: _cached_images.get(key) or load() for key, load in loaders.items()}
    _cached_images.clear()
    _cached_images.update(images)
    return images


def _load_pin_images(
    pin: Pin, files: FileContents, detector: FaceDetector | None
) -> list[FaceImage]:
    """Return the original and the result."""
    if pin.is_from_format_1:
        validate_blurring(detector or FaceDetector(), pin, files)
    original, result = map(
        FaceImage, decode_pin_images(pin, files), locate_pin_landmarks(pin, files), strict=True
    )
    if pin.parameters.template:
        # The stored original has the template's crop, which can extend far beyond the photo.
        faces = [Face(np.array(points)) for points in pin.other_faces]
        original = _crop_portrait(load_subject(pin.photo, files, lambda _pixels: faces))
    return [original, result]


def _load_photo_image(
    photo: Photo, files: FileContents, detector: FaceDetector | None
) -> list[FaceImage]:
    return [_crop_portrait(detect_subject(detector or FaceDetector(), photo, files))]


def _crop_portrait(subject: Subject) -> FaceImage:
    """Return the portrait, in which the other faces are blurred."""
    canvas = create_framed_canvas(subject, "portrait")
    landmarks = transform_points(get_photo_to_canvas(canvas, subject.face), subject.face.landmarks)
    return FaceImage(render_original(canvas), landmarks)


def _get_age(case: Case, photo: Photo) -> Age | None:
    return resolve_ages(
        case.person.birth_date, photo.date_taken, photo.age, date.today()
    ).age_in_photo


def _create_real_portrait(
    image: FaceImage, photo: Photo, age: Age | None, languages: Languages
) -> Portrait:
    key, year = "real_photo", None
    with suppress(UserError):
        if date_taken := parse_optional_date(photo.date_taken, ""):
            key = "real_photo_about" if date_taken.is_approximate else "real_photo_in"
            year = date_taken.midpoint.year
    note = "\n".join(translate_phrase(key, language, year=year) for language in languages)
    title = translate_lines("photo_title", languages, age).upper() if age else ""
    return Portrait(image, title, note, is_generated=False)


def _create_generated_portrait(image: FaceImage, pin: Pin, case: Case) -> Portrait:
    languages = case.poster.languages
    return Portrait(
        image,
        format_headline(pin.parameters, languages),
        translate_lines("disclaimer", languages),
        is_generated=True,
        caption="\n".join(translate_preset("caption", pin.caption, languages, case.person.sex)),
    )
