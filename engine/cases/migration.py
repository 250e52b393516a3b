"""Migration of a format 1 case, whose pins do not record the birth date that they were made from.

It changes no stored value, and infers the new fields from the pins' ages and from the log.
"""

import math
from dataclasses import replace

from engine.age_estimates import compute_midpoint_age
from engine.cases.ages import parse_optional_date
from engine.cases.case import FORMAT_VERSION, Case, Photo, Pin
from engine.cases.facts import resolve_pinned_ages, targets_current_age
from engine.dates import compute_years_between
from engine.errors import UserError

# Texts and a threshold that format 1 releases used. They must not follow the current code.
_BIRTH_DATE_LOG_MESSAGE = "Gave the birth date"
_UNDO_LOG_PREFIX = "Undid: "
_CONFLICT_WARNING_PREFIX = "The dates make the age in the photo"
_MAX_AGE_DISCREPANCY_YEARS = 2

_COMPUTED_AGE_PRECISION_YEARS = 0.1
_FLOAT_TOLERANCE_YEARS = 0.01


def migrate_format_1(case: Case) -> Case:
    return case.copy_with(
        format=FORMAT_VERSION,
        photos=[_migrate_photo(photo) for photo in case.photos],
        pins=[_migrate_pin(case, pin) for pin in case.pins],
    )


def _migrate_photo(photo: Photo) -> Photo:
    """Return `photo` in its file's own pixel grid, which its landmarks use."""
    return photo.copy_with(preprocessing=replace(photo.preprocessing, square_pixels=False))


def _migrate_pin(case: Case, pin: Pin) -> Pin:
    pin = pin.copy_with(photo=_migrate_photo(pin.photo))
    birth_date = _infer_birth_date(case, pin)
    if birth_date is None:
        return pin.copy_with(birth_date=None, is_current_age=_may_target_current_age(pin))
    is_current_age = targets_current_age(pin, birth_date)
    current_age = resolve_pinned_ages(pin, birth_date).default_target_age
    is_approximate = is_current_age and current_age is not None and current_age.is_approximate
    return pin.copy_with(
        birth_date=birth_date,
        is_current_age=is_current_age,
        parameters=replace(pin.parameters, is_to_age_approximate=is_approximate),
    )


def _infer_birth_date(case: Case, pin: Pin) -> str | None:
    """Return the birth date at the creation of `pin`, or None if it has changed and is unknown."""
    birth_date = case.person.birth_date
    is_consistent = _is_consistent_with_birth_date(pin, birth_date)
    if is_consistent and targets_current_age(pin, birth_date):
        return birth_date
    messages = [entry.message for entry in case.log]
    # Undo and redo entries quote the digest too, so the first match is the creation.
    pin_index = next(
        (index for index, message in enumerate(messages) if pin.result_digest in message),
        len(messages),
    )
    if not _count_birth_date_edits(messages[pin_index:]):
        return birth_date if is_consistent else None
    was_blank = pin.photo.age.strip() and not _count_birth_date_edits(messages[:pin_index])
    return "" if was_blank else None


def _is_consistent_with_birth_date(pin: Pin, birth_date_text: str) -> bool:
    """Return whether `birth_date_text` reproduces the source age and the warnings of `pin`."""
    has_entered_age = bool(pin.photo.age.strip())
    try:
        birth_date = parse_optional_date(birth_date_text, "")
        date_taken = parse_optional_date(pin.photo.date_taken, "")
    except UserError:
        return False
    if not (birth_date and date_taken):
        return has_entered_age
    computed_age = compute_midpoint_age(birth_date, date_taken, pin.created_at.date())
    discrepancy_years = abs(computed_age - pin.parameters.from_age)
    if not has_entered_age:
        return discrepancy_years < _FLOAT_TOLERANCE_YEARS
    has_warning = any(warning.startswith(_CONFLICT_WARNING_PREFIX) for warning in pin.warnings)
    return has_warning or discrepancy_years <= _MAX_AGE_DISCREPANCY_YEARS


def _count_birth_date_edits(log_messages: list[str]) -> int:
    """Return the number of edits and redos, minus the number of undos."""
    return sum(
        -1 if message.startswith(_UNDO_LOG_PREFIX) else 1
        for message in log_messages
        if message.endswith(_BIRTH_DATE_LOG_MESSAGE)
    )


def _may_target_current_age(pin: Pin) -> bool:
    """Return whether the source age plus the time since the photo can be the target age."""
    try:
        date_taken = parse_optional_date(pin.photo.date_taken, "")
    except UserError:
        date_taken = None
    if date_taken is None:
        return True  # Today's age is the default target.
    pin_date = pin.created_at.date()
    parameters = pin.parameters
    if pin.photo.age.strip():
        earliest, latest, precision_years = date_taken.earliest, date_taken.latest, 1.0
    else:
        earliest = latest = date_taken.midpoint
        precision_years = _COMPUTED_AGE_PRECISION_YEARS
    min_age, max_age = (
        parameters.from_age + compute_years_between(min(day, pin_date), pin_date)
        for day in (latest, earliest)
    )
    min_age -= _FLOAT_TOLERANCE_YEARS
    max_age += precision_years + _FLOAT_TOLERANCE_YEARS
    return math.floor(min_age) <= math.floor(parameters.to_age) <= max_age
