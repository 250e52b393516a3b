"""The old and new values of an edit, for the log. This module imports no torch."""

from collections.abc import Iterator, Mapping, Sequence

from engine.attribute_text import format_controls
from engine.cases.case import MAX_DESCRIPTION_LENGTH, Case, Change, Person, Photo, Pin
from engine.cases.controls import ControlValues
from engine.cases.descriptions import (
    ATTRIBUTE_LABELS,
    LANDMARKS_LABEL,
    describe_landmarks,
    describe_style,
)
from engine.cases.pin_names import identify_pin

_CONTEXT_LENGTH = 30  # The unchanged characters that are kept on each side of a long text's edit.


def list_case_changes(old: Case, new: Case) -> list[Change]:
    if old is new:
        return []
    changes = [*compare_values(_describe_case(old), _describe_case(new))]
    # Photos and relatives that were added or removed appear in the lists of `_describe_case`.
    if len(old.photos) == len(new.photos):
        for old_photo, photo in zip(old.photos, new.photos, strict=True):
            if old_photo != photo:
                changes += compare_values(_describe_photo(old_photo), _describe_photo(photo))
    if len(old.relatives) == len(new.relatives):
        for old_relative, relative in zip(old.relatives, new.relatives, strict=True):
            changes += compare_values(
                old_relative.describe_settings(), relative.describe_settings(), relative.name
            )
    changes += compare_values(_list_unshared_pins(old, new), _list_unshared_pins(new, old))
    old_pins = {pin.result_digest: pin for pin in old.pins}
    for pin in new.pins:
        old_pin = old_pins.get(pin.result_digest, pin)
        changes += compare_values(_describe_pin(old_pin), _describe_pin(pin), identify_pin(pin))
    return changes


def list_control_changes(old: ControlValues, new: ControlValues) -> list[Change]:
    return [*compare_values(_describe_controls(old), _describe_controls(new))]


def compare_values(
    old_values: Mapping[str, str], new_values: Mapping[str, str], label_prefix: str = ""
) -> Iterator[Change]:
    """Yield a change for each label whose value differs. A missing value counts as ""."""
    for label in {**new_values, **old_values}:
        old, new = old_values.get(label, ""), new_values.get(label, "")
        if old != new:
            old, new = _shorten_texts(old, new)
            yield Change(label=", ".join(filter(None, (label_prefix, label))), old=old, new=new)


def _shorten_texts(old: str, new: str) -> Sequence[str]:
    """Return only the edited part of long texts, so that edits of notes cannot fill the case."""
    if max(len(old), len(new)) <= MAX_DESCRIPTION_LENGTH:
        return old, new
    prefix_length = _measure_common_prefix(old, new)
    suffix_length = _measure_common_prefix(old[prefix_length:][::-1], new[prefix_length:][::-1])
    start = max(0, prefix_length - _CONTEXT_LENGTH)
    texts = []
    for text in (old, new):
        stop = min(len(text) - suffix_length + _CONTEXT_LENGTH, start + MAX_DESCRIPTION_LENGTH)
        texts.append("…" * (start > 0) + text[start:stop] + "…" * (stop < len(text)))
    return texts


def _measure_common_prefix(first: str, second: str) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))


def _describe_case(case: Case) -> dict[str, str]:
    approval = f"by {case.approved_by}" if case.approved_by else "yes"
    return {
        **_describe_person(case.person),
        **case.agency.describe_settings(),
        **case.poster.describe_settings(),
        "Photos": ", ".join(photo.name for photo in case.photos),
        "Relatives": ", ".join(relative.name for relative in case.relatives),
        "Poster approved": approval if case.is_approved() else "no",
    }


def _describe_person(person: Person) -> dict[str, str]:
    return {
        "Name": person.name,
        "Case number": person.case_number,
        "Sex": person.sex or "",
        "Born": person.birth_date,
        "Missing since": person.missing_since,
        "Missing from": person.missing_from,
        "Description": person.description,
        "Internal notes": person.notes,
    }


def _describe_photo(photo: Photo) -> dict[str, str]:
    return {
        "Photo taken": photo.date_taken,
        "Age in photo": photo.age,
        LANDMARKS_LABEL: describe_landmarks(photo.landmarks or ()),
        **photo.preprocessing.describe_settings(),
        **photo.retouching.describe_settings(),
    }


def _list_unshared_pins(case: Case, other_case: Case) -> dict[str, str]:
    other_digests = {pin.result_digest for pin in other_case.pins}
    pins = (pin for pin in case.pins if pin.result_digest not in other_digests)
    return {"Looks": "; ".join(map(identify_pin, pins))}


def _describe_pin(pin: Pin) -> dict[str, str]:
    return {
        "name": pin.name,
        "caption": pin.caption,
        "on the poster": "yes" if pin.is_on_poster else "no",
        "internal": "yes" if pin.is_internal else "no",
    }


def _describe_controls(controls: ControlValues) -> dict[str, str]:
    attribute_texts = format_controls(controls.attributes)
    values = {
        "Age to show": controls.to_age.strip() or "age today",
        "Model": controls.model,
        "Weight": f"{controls.body_weight:g}",
        "Ageing": f"{controls.aging_strength:g}",
        **{ATTRIBUTE_LABELS[option]: text for option, text in attribute_texts.items()},
        "Framing": "head and shoulders" if controls.framing == "portrait" else "whole photo",
        "May live as another gender": "yes" if controls.translate_sex else "no",
        "Presentation model": controls.translator_model,
        "Style A": describe_style(controls.first_style),
        "Style B": describe_style(controls.second_style),
        "Blend": f"{controls.blend_fraction:.0%}",
        "Strength": f"{controls.presentation_strength:.0%}",
    }
    for part in (controls.template, controls.studio, controls.resemblance):
        values |= part.describe_settings() if part else {}
    return values
