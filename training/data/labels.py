"""Parsing and validation of one photo's row of labels."""

import re
from dataclasses import dataclass

import numpy as np

from engine.ages import Sex, parse_sex
from engine.arrays import FloatArray
from engine.errors import UserError
from engine.io.tables import TableRow

_LANDMARK_NAMES = ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")
MAX_LABEL_AGE = 120
_CLOSED_RANGE_PATTERN = re.compile(r"(\d{1,3})\s*(?:-|\u2013|_|to)\s*(\d{1,3})")
_OPEN_RANGE_PATTERN = re.compile(r"(?:more than|over)\s*(\d{1,3})|(\d{1,3})\s*\+", re.IGNORECASE)
_DATE_PATTERN = re.compile(r"\d+[-. ]+[^\W\d]{3,4}\.?|[^\W\d]{3,4}[-. ]+\d+|\d+[-/.]\d+[-/.]\d+.*")


class DateInAgeColumnError(UserError):
    """A spreadsheet converted an age range to a date, which invalidates the whole table."""


@dataclass(frozen=True)
class Label:
    """`age` or `sex` is None if the layout lacks it; the face analyzer then predicts it."""

    photo_name: str
    age: float | None
    sex: Sex | None
    stratum: str
    """The source and group columns. Training pairs faces only within a stratum."""
    person: str
    landmarks: FloatArray | None


def parse_label(row: TableRow) -> Label:
    landmarks = _parse_landmarks(row) if row.get_text("left_eye_x") else None
    age = _parse_age(row) if "age" in row.cells else None
    sex = parse_sex(row.get_text("sex")) if "sex" in row.cells else None
    if age is None and sex is None:
        raise UserError("The photo's path specifies neither age nor sex. Rename or move it.")
    return Label(
        photo_name=row.get_text("photo"),
        age=age,
        sex=sex,
        stratum=f"{row.get_text('source')}/{row.get_text('group')}",
        person=row.get_text("person"),
        landmarks=landmarks,
    )


def parse_age_range_midpoint(text: str) -> float | None:
    """Return 25 for "20-29" and 75 for "70+". Return None if `text` is not an age range."""
    if (match := _CLOSED_RANGE_PATTERN.fullmatch(text)) and int(match[1]) <= int(match[2]):
        return (int(match[1]) + int(match[2]) + 1) / 2
    if match := _OPEN_RANGE_PATTERN.fullmatch(text):
        return int(match[1] or match[2]) + 5
    return None


def _parse_landmarks(row: TableRow) -> FloatArray:
    landmarks = np.array(
        [[row.get_number(f"{name}_{axis}") for axis in "xy"] for name in _LANDMARK_NAMES]
    )
    if np.array_equal(landmarks[0], landmarks[1]):
        raise UserError(
            f"left_eye and right_eye are both at {landmarks[0].tolist()}. "
            "Correct or clear the landmark columns."
        )
    return landmarks


def _parse_age(row: TableRow) -> float:
    text = row.get_text("age")
    if (age := parse_age_range_midpoint(text)) is None:
        if _DATE_PATTERN.fullmatch(text):
            raise DateInAgeColumnError(
                f'The age "{text}" looks like a date. Excel converts ranges such as 3-9 to dates. '
                "Use a copy of the labels that Excel has not saved, or import the column as text."
            )
        age = row.get_number("age")
    if not 0 <= age <= MAX_LABEL_AGE:
        raise UserError(f"age is {age:g}. Enter an age from 0 to {MAX_LABEL_AGE}.")
    return age
