"""Comparison of the facts that a pin was rendered from with the case's current facts."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from engine.age_estimates import Age
from engine.ages import MIN_SOURCE_AGE
from engine.cases.ages import ResolvedAges, parse_age, parse_optional_date, resolve_ages
from engine.cases.photo_geometry import get_uncropped_landmarks, list_exposing_tools
from engine.errors import UserError

if TYPE_CHECKING:
    from engine.cases.case import Person, Photo, Pin

_MAX_LANDMARK_SHIFT = 0.1  # In eye distances. It allows for a second detection of the same face.
_MAX_ROTATION_ERROR_PX = 1e-3


def list_changed_facts(pin: "Pin", person: "Person", photo: "Photo") -> list[str]:
    """Return the names of the facts of `pin` that differ in `person` and `photo`.

    The target age and the other controls are the user's choices, and are not facts.
    """
    pinned_photo = pin.photo
    # A photo date that is added later only captions the photo, because the pin has an entered age.
    is_date_changed = bool(pinned_photo.date_taken.strip()) and _values_differ(
        parse_optional_date, pinned_photo.date_taken, photo.date_taken
    )
    is_changed_by_name = {
        "birth date": _is_birth_date_changed(pin, person.birth_date),
        "photo's date": is_date_changed,
        "age in the photo": _values_differ(
            partial(parse_age, min_age=MIN_SOURCE_AGE), pinned_photo.age, photo.age
        ),
        "sex": person.sex not in (None, pin.parameters.sex),
        "chosen face": not _is_same_face(pinned_photo, photo),
    }
    names = [name for name, is_changed in is_changed_by_name.items() if is_changed]
    # The pin's stored pixels would publish what the user has since cropped away or blurred.
    return names if "chosen face" in names else names + list_exposing_tools(pinned_photo, photo)


def resolve_pinned_ages(pin: "Pin", birth_date: str | None) -> ResolvedAges:
    """Return the ages on the day of `pin`. They are None if `birth_date` is unknown or invalid."""
    if birth_date is None:
        return ResolvedAges()
    try:
        return resolve_ages(birth_date, pin.photo.date_taken, pin.photo.age, pin.created_at.date())
    except UserError:
        return ResolvedAges()


def get_pinned_photo_age(pin: "Pin") -> Age:
    return resolve_pinned_ages(pin, pin.birth_date).age_in_photo or Age(pin.parameters.from_age)


def targets_current_age(pin: "Pin", birth_date: str | None) -> bool:
    """Return whether `pin` shows the age that `birth_date` gives on the day that it was made."""
    age = resolve_pinned_ages(pin, birth_date).default_target_age
    return age is not None and age.years == math.floor(pin.parameters.to_age)


def _is_birth_date_changed(pin: "Pin", birth_date: str) -> bool:
    if pin.birth_date is None:
        return True
    if not _values_differ(parse_optional_date, pin.birth_date, birth_date):
        return False
    # A birth date that is added later changes nothing if it confirms the pin's ages.
    return bool(
        pin.birth_date.strip()
        or not targets_current_age(pin, birth_date)
        or resolve_pinned_ages(pin, birth_date).conflict_message
    )


def _values_differ(parse: Callable[[str, str], object], pinned_text: str, text: str) -> bool:
    """Compare parsed values, so that retyping one in another format is not a change."""
    try:
        return pinned_text != text and parse(pinned_text, "") != parse(text, "")
    except UserError:
        return True


def _is_same_face(pinned_photo: "Photo", photo: "Photo") -> bool:
    if pinned_photo.preprocessing.page != photo.preprocessing.page:
        return False
    if pinned_photo.landmarks is None or photo.landmarks is None:
        return pinned_photo.landmarks == photo.landmarks
    pinned_points, points = (
        get_uncropped_landmarks(each) @ np.array([1, 1j]) for each in (pinned_photo, photo)
    )
    turns = (photo.preprocessing.quarter_turns - pinned_photo.preprocessing.quarter_turns) % 4
    offsets = points - pinned_points * 1j**turns
    if turns:
        # Turning the photo also translates the points, by an amount that depends on its size.
        return bool(abs(offsets - offsets[0]).max() <= _MAX_ROTATION_ERROR_PX)
    eye_distance_px = abs(pinned_points[1] - pinned_points[0])
    return bool(abs(offsets).max() <= _MAX_LANDMARK_SHIFT * eye_distance_px)
