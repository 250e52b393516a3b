"""Adding and replacing pins, and rendering one from current facts. It imports no torch."""

from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from engine.attributes import get_control_warnings
from engine.cases.ages import ResolvedAges, resolve_ages
from engine.cases.case import Case, Photo, Pin
from engine.cases.photo_geometry import transfer_retouching
from engine.cases.pins import create_pin, detect_subject
from engine.cases.poster import MAX_POSTER_PINS
from engine.errors import UserError
from engine.faces.quality import get_age_warnings, get_photo_warnings
from engine.io.hashing import FileContents
from engine.models.library import RETIRED_MODELS, find_model_by_digest, list_models
from engine.render_parameters import RenderParameters
from engine.templates.warnings import get_template_warnings

if TYPE_CHECKING:
    from engine.faces.detection import FaceDetector
    from engine.pipeline import AgingPipeline


def remake_pin(
    pipeline: "AgingPipeline", detector: "FaceDetector", case: Case, pin: Pin, files: FileContents
) -> tuple[Pin, FileContents]:
    """Return a new pin with the controls of `pin` and the facts of `case`, and its files."""
    photo = copy_fading_correction(pin, case.get_current_photo(pin))
    birth_date = case.person.birth_date
    ages = resolve_ages(birth_date, photo.date_taken, photo.age, date.today())
    retouching = transfer_retouching(pin.parameters.retouching, pin.photo, photo)
    parameters = replace(_update_parameters(case, pin, ages), retouching=retouching)
    subject = detect_subject(detector, photo, files)
    warnings = [
        *get_photo_warnings(subject),
        *ages.warnings,
        *get_age_warnings(parameters.from_age, parameters.to_age),
        *get_control_warnings(parameters.attributes, parameters.to_age),
        *get_template_warnings(subject.face, parameters.template),
    ]
    return create_pin(pipeline, photo, subject, parameters, warnings, birth_date)


def copy_fading_correction(pin: Pin, photo: Photo) -> Photo:
    """Return `photo` with the fading correction of `pin`, which is a control of the look."""
    correct_fading = pin.photo.preprocessing.correct_fading
    return photo.copy_with(
        preprocessing=replace(photo.preprocessing, correct_fading=correct_fading)
    )


def add_pin(case: Case, pin: Pin) -> Case:
    """Return `case` with `pin`, or `case` itself if an up-to-date pin has the same image."""
    duplicates = [other for other in case.pins if other.result_digest == pin.result_digest]
    if not all(map(case.list_changed_facts, duplicates)):
        return case
    if duplicates:
        return replace_pin(case, duplicates[0], pin)
    has_free_slot = len(case.get_poster_pins()) < MAX_POSTER_PINS
    pin = pin.copy_with(is_on_poster=has_free_slot and not pin.is_internal)
    return case.copy_with(pins=(*case.pins, pin))


def replace_pin(case: Case, old_pin: Pin, new_pin: Pin) -> Case:
    """Return `case` with `new_pin` at the index of `old_pin`, and with its flags and texts.

    `old_pin` may have been published, so it moves to the end as a record, unless its image is the
    same as that of `new_pin`. Another pin with that image, such as the base of an edited pin, is
    merged into `new_pin`.
    """
    duplicates = [
        pin for pin in case.pins if pin.result_digest == new_pin.result_digest and pin != old_pin
    ]
    merged_pins = [*(pin for pin in duplicates if not pin.is_replaced), old_pin]
    # A clearance to publish one presentation does not cover the opposite one.
    is_internal = any(pin.is_internal for pin in merged_pins) or (
        new_pin.is_internal and new_pin.parameters.sex != old_pin.parameters.sex
    )
    was_on_poster = any(pin.is_on_poster for pin in merged_pins)
    pins = [pin for pin in case.pins if pin not in duplicates]
    pins[pins.index(old_pin)] = new_pin.copy_with(
        is_internal=is_internal,
        is_on_poster=was_on_poster and not is_internal,
        name=merged_pins[0].name,
        caption=old_pin.caption or merged_pins[0].caption,
    )
    if old_pin.result_digest != new_pin.result_digest:
        pins.append(old_pin.copy_with(is_replaced=True, is_on_poster=False))
    approved_digest = None if was_on_poster else case.approved_digest
    return case.copy_with(pins=pins, approved_digest=approved_digest)


def _update_parameters(case: Case, pin: Pin, ages: ResolvedAges) -> RenderParameters:
    if ages.age_in_photo is None:
        raise UserError(
            f"The age in {pin.photo.name} is missing. Enter it, or the birth date and the "
            "photo's date, then make the look again."
        )
    parameters = replace(
        pin.parameters,
        from_age=ages.age_in_photo.years,
        sex=case.person.sex or pin.parameters.sex,
    )
    if pin.is_current_age and ages.default_target_age:
        parameters = parameters.replace_target_age(ages.default_target_age)
    return parameters.replace_models(_find_model_names(pin))


def _find_model_names(pin: Pin) -> list[str]:
    """Return the installed models of `pin`, or the successors of those that were updated."""
    names_by_title = {model.title: model.name for model in list_models()}
    names = []
    for title, digest in zip(pin.parameters.model_names, pin.model_digests, strict=True):
        name = find_model_by_digest(digest) or names_by_title.get(title)
        if name is None:
            raise UserError(
                f"The model {title} is not installed. Import it, or pin the look with another "
                "model and remove this one."
            )
        names.append(RETIRED_MODELS.get(name, name))
    return names
