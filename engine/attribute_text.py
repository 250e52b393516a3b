"""Parsing and formatting attribute values for the command line, job lists and documents."""

import re
from collections.abc import Mapping
from typing import Any

from engine.attributes import AttributeControls
from engine.errors import UserError

FIELDS_BY_OPTION = {"grey": "gray", "hairline": "hairline", "beard": "beard", "glasses": "glasses"}
"""The `AttributeControls` field of each option, which is also the name of a job list column."""
AUTOMATIC_TEXT = "auto"

_AUTOMATIC_KEYWORDS = ("", AUTOMATIC_TEXT, "automatic", "default", "unknown", "n/a", "-", "?")
_BOOLEAN_KEYWORDS = {
    **dict.fromkeys(("yes", "y", "true", "on"), 1.0),
    **dict.fromkeys(("no", "n", "false", "off", "none"), 0.0),
}
_KEYWORDS_BY_FIELD = {
    "gray": _BOOLEAN_KEYWORDS,
    # "yes" could mean that the hairline remains, or that it recedes.
    "hairline": {"full": 0.0, "receding": 0.5, "bald": 1.0},
    "beard": _BOOLEAN_KEYWORDS | {"clean-shaven": 0.0, "stubble": 0.3, "full": 1.0},
    "glasses": _BOOLEAN_KEYWORDS,
}
_EXPECTED_TEXT_BY_FIELD = {
    "gray": "0 (no grey) to 1 (all grey), a percentage such as 50%",
    "hairline": "0 (full hair) to 1 (bald), a percentage such as 50%",
    "beard": "0 (clean-shaven) to 1 (a full beard), a percentage such as 50%",
    "glasses": "yes, no",
}
_NUMBER_PATTERN = re.compile(r"((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]\d\d)?)\s*(%?)")
_DESCRIPTIONS_BY_FIELD = {
    "gray": {
        0.0: "no grey",
        0.1: "a little grey",
        0.25: "some grey",
        0.5: "half grey",
        0.75: "mostly grey",
        1.0: "all grey",
    },
    "hairline": {
        0.0: "full hair",
        0.25: "slightly receding",
        0.5: "receding",
        0.75: "balding",
        1.0: "bald on top",
    },
    "beard": {0.0: "clean-shaven", 0.3: "stubble", 0.65: "short beard", 1.0: "full beard"},
    "glasses": {0.0: "no glasses", 1.0: "glasses"},
}


def parse_attribute(option: str, text: str) -> float | bool | None:
    """Return the value of `text` for a key of `FIELDS_BY_OPTION`, or None if it is automatic."""
    field = FIELDS_BY_OPTION[option]
    keyword = text.strip().casefold()
    if keyword in _AUTOMATIC_KEYWORDS:
        return None
    value = _KEYWORDS_BY_FIELD[field].get(keyword)
    if match := _NUMBER_PATTERN.fullmatch(keyword):
        # Rounding makes "7%" equal to "0.07", so that both give one render key.
        value = round(float(match[1].replace(",", ".")) / (100 if match[2] else 1), 6)
    if value is None or value > 1 or (field == "glasses" and value not in (0, 1)):
        raise UserError(
            f'{option} is "{text}". Enter {_EXPECTED_TEXT_BY_FIELD[field]}, or {AUTOMATIC_TEXT}.'
        )
    return bool(value) if field == "glasses" else value


def parse_controls(texts_by_option: Mapping[str, str]) -> AttributeControls:
    """Return the controls in `texts_by_option`. Other keys are ignored, and any may be missing."""
    values: dict[str, Any] = {
        field: parse_attribute(option, texts_by_option.get(option, ""))
        for option, field in FIELDS_BY_OPTION.items()
    }
    return AttributeControls(**values)


def format_controls(controls: AttributeControls) -> dict[str, str]:
    """Return the text of every option: the inverse of `parse_controls`."""
    texts = {field: f"{value:g}" for field, value in controls.get_explicit_values().items()}
    if controls.glasses is not None:
        texts["glasses"] = "yes" if controls.glasses else "no"
    return {option: texts.get(field, AUTOMATIC_TEXT) for option, field in FIELDS_BY_OPTION.items()}


def describe_attribute(field: str, value: float) -> str:
    """Return the description, such as "stubble", of the level that is nearest to `value`."""
    descriptions = _DESCRIPTIONS_BY_FIELD[field]
    return descriptions[min(descriptions, key=lambda level: abs(level - value))]


def describe_applied_attributes(
    controls: AttributeControls, applied: AttributeControls
) -> dict[str, str]:
    """Return a text for every option, such as "0.3 (stubble, automatic)".

    `applied` holds the values in the image that was rendered with `controls`.
    """
    control_texts, applied_texts = format_controls(controls), format_controls(applied)
    applied_values = applied.get_explicit_values()
    texts = {}
    for option, field in FIELDS_BY_OPTION.items():
        if field not in applied_values:
            texts[option] = "left to the model"
            continue
        details = [] if field == "glasses" else [describe_attribute(field, applied_values[field])]
        if control_texts[option] == AUTOMATIC_TEXT:
            details.append("automatic")
        elif control_texts[option] != applied_texts[option]:
            details.append(f"set to {control_texts[option]}")
        texts[option] = applied_texts[option] + (f" ({', '.join(details)})" if details else "")
    return texts
