"""The job list's columns, and the headings by which users name them."""

import difflib
import re
from collections import Counter
from collections.abc import Collection

from engine.attribute_text import FIELDS_BY_OPTION
from engine.errors import UserError
from engine.portrait_options import STUDIO_CHOICES, TEMPLATE_OPTIONS

REQUIRED_COLUMNS = ("photo", "sex")
PREFERRED_SYNONYMS = {"gender": "sex", "date_of_birth": "birth_date", "dob": "birth_date"}
"""These apply first, so that "DOB" is the birth date even beside "Birth year"."""
SUBJECT_COLUMNS = ("page", "face", "sex", "from_age", "birth_date", "photo_date", "output")
"""With the photo, these identify the person. A change discards the face chosen in review."""
APPEARANCE_COLUMNS = (
    "to_age",
    "current_age",
    "presentation",
    "style",
    *FIELDS_BY_OPTION,
    *TEMPLATE_OPTIONS,
    *STUDIO_CHOICES,
)
"""A column that `JobRow.parse_job` reads must be in one of the two tuples, to enter the keys."""

_HEADINGS_BY_COLUMN = {
    "from_age": "from age, age from, age in photo, age in the photo, age at photo, photo age, "
    "age at time of photo, age when taken, age when photo taken, age when photo was taken, "
    "age when photographed, age then, source age, start age, starting age, original age",
    "to_age": "to age, age to, target age, age target, age to show, show at age, desired age, "
    "requested age, new age, end age, final age, output age, progress to, progress to age, "
    "progressed to, progressed age, progression age, age progressed to, aged to",
    "current_age": "current age, age now, age today, today's age, present age",
    "birth_date": "birth date, date of birth, dob, born, birthday, birth year, year of birth",
    "photo_date": "photo date, date of photo, date taken, photo taken, date photo taken, "
    "photo year, year of photo, year taken",
    "grey": "grey, gray, grey hair, gray hair",
    "hairline": "hairline, hair loss",
    "beard": "beard",
    "glasses": "glasses, eyeglasses, spectacles",
    "template": "template, template photo",
    "template_face": "template face, template face number",
    "mirror_template": "mirror template, mirror the template, template mirrored",
    "template_hair_colour": "template hair colour, template hair color, template's hair colour",
}
_PHOTO_WORD = re.compile(r"photograph(?!ed)|picture|image")
_UNIT_SUFFIX = re.compile(r"[\W_]+(in[\W_]+)?(years|yrs?|y)[\W_]*$")
_AGE_WORD = re.compile(
    r"(?<![a-z])(age[sd]?|âge|years|yrs|how.old|target|edad|età|idade|leeftijd)(?![a-z])"
    r"|alter(?![a-z])|^(to|from)$"
)
_UNUSED_AGE_WORD = re.compile(r"missing|disappear|last.?seen")
_MIN_HEADING_SIMILARITY = 0.85  # "agent" and "stage" score 0.8.


def _normalize_heading(heading: str) -> str:
    """Return `heading` without case, separators and a unit, so that spellings compare equal."""
    text = _PHOTO_WORD.sub("photo", _UNIT_SUFFIX.sub("", heading.casefold()))
    return re.sub(r"[\W_]+", "", text)


_COLUMNS_BY_HEADING = {
    _normalize_heading(heading): column
    for column, headings in _HEADINGS_BY_COLUMN.items()
    for heading in headings.split(",")
}
_AGE_HEADINGS = [name for name, column in _COLUMNS_BY_HEADING.items() if column.endswith("_age")]


def get_column_names(headings: Collection[str]) -> list[str]:
    """Return `headings` with each synonym replaced, unless two headings name one column."""
    columns = [_COLUMNS_BY_HEADING.get(_normalize_heading(name), name) for name in headings]
    counts = Counter(columns)
    for option in (*FIELDS_BY_OPTION, *TEMPLATE_OPTIONS):
        if counts[option] > 1:
            raise UserError(f"The list has {counts[option]} columns for {option}. Keep one.")
    return [
        column if counts[column] == 1 else heading
        for heading, column in zip(headings, columns, strict=True)
    ]


def find_unrecognized_age_columns(columns: Collection[str]) -> tuple[str, ...]:
    """Return the unknown `columns` that could hold the age in the photo or the target age."""
    return tuple(
        column
        for column in columns
        if column not in (*REQUIRED_COLUMNS, *SUBJECT_COLUMNS, *APPEARANCE_COLUMNS)
        and not _UNUSED_AGE_WORD.search(column)
        and (_AGE_WORD.search(column) or _resembles_age_heading(column))
    )


def _resembles_age_heading(heading: str) -> bool:
    normalized = _normalize_heading(heading)
    is_transposition = sorted(normalized) in map(sorted, _AGE_HEADINGS)
    matches = difflib.get_close_matches(normalized, _AGE_HEADINGS, 1, _MIN_HEADING_SIMILARITY)
    return is_transposition or bool(matches)
