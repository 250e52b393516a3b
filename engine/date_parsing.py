"""Date parsing that preserves year-only and month-only precision."""

import calendar
import re
import unicodedata
from datetime import date

from engine.ages import MAX_AGE
from engine.dates import DateRange, add_years
from engine.errors import UserError

type _Fields = tuple[int, ...]
"""(year,), (year, month) or (year, month, day). A year under 100 lacks its century."""

# Not calendar.month_name and calendar.day_name, which depend on the locale.
_MONTH_NAMES = tuple(month.name.lower() for month in calendar.Month)
_WEEKDAY_NAMES = tuple(day.name.lower() for day in calendar.Day)
_DIRECTION_MARK = re.compile("[\\u200e\\u200f\\u202a-\\u202e]")
_APPROXIMATE_PREFIX = re.compile(
    r"(?:about|around|circa|approx(?:imately)?\.?|abt\.?|ca?\.?|~)(?![a-z])\s*"
)
_TIME = re.compile(
    r"""
    (?: (?<![\w:./-]) | (?<=\d)[t_] | (?<=[a-z]\d{4}): )  # A space, ISO 8601's T, or SAS's colon.
    (?: \d\d?:\d\d (?: :\d\d (?:[.,]\d+)? )? (?![\d:]) (?:\s*[ap]\.?m\b\.?)?
      | \d\d? (?:\.\d\d){0,2} \s*[ap]\.?m\b\.?
    )
    (?: \s*(?:z|utc|[a-z]{1,3}[sdem]t)\b )? (?: \s*(?:utc|gmt)?[+-]\d\d(?::?\d\d)?\b )?
    """,
    re.VERBOSE,
)
_COMPACT_DATE = re.compile(r"([0-9]{8})(?:[ t_-]?[0-9]{6}z?)?")
_ORDINAL_SUFFIX = re.compile(r"(?<=\d)(?:st|nd|rd|th)")
_ABBREVIATED_YEAR = re.compile(r"['\u2018\u2019][0-9]{2}\b")
_EXIF_DATE = re.compile(r"^([0-9]{4}):([0-9]{2}):")
_TOKEN = re.compile(r"[0-9]+|[a-z]+|[^\s,./_'\u2018\u2019\u2010-\u2015年月日-]")
_FILLER_WORDS = ("the", "of", "at", "on")
_VALID_YEARS = range(1880, 2200)
_MAX_DAY = 31
_CENTURY_YEARS = 100


def parse_date(text: str, field_name: str, today: date | None = None) -> DateRange:
    """Parse `text` in any common format. Raise UserError if it is invalid or ambiguous.

    A two-digit year takes the century that puts the date within a lifetime of `MAX_AGE` years that
    ends `today`.
    """
    # Windows puts invisible direction marks in the dates that are copied from a file's properties.
    normalized = _DIRECTION_MARK.sub("", unicodedata.normalize("NFKC", text)).lower().strip()
    approximate_match = _APPROXIMATE_PREFIX.match(normalized)
    if approximate_match:
        normalized = normalized[approximate_match.end() :]
    try:
        earliest, latest = _parse_bounds(normalized, today or date.today())
    except ValueError as error:
        raise UserError(f'{field_name} is "{text}", {error}') from None
    return DateRange(earliest, latest, is_approximate=bool(approximate_match))


def _parse_bounds(text: str, today: date) -> tuple[date, date]:
    """Return the first and last day of `text`. A ValueError's message is a relative clause."""
    text = _EXIF_DATE.sub(r"\1-\2-", text)
    text = _ORDINAL_SUFFIX.sub(" ", _TIME.sub(" ", text, count=1)).strip(" ,")
    tokens = [token for token in _TOKEN.findall(text) if token not in _FILLER_WORDS]
    weekday_tokens = [token for token in tokens if _find_name(token, _WEEKDAY_NAMES)][:1]
    for token in weekday_tokens:
        tokens.remove(token)
    candidates = [fields for fields in _list_candidates(tokens, text) if _is_valid(fields)]
    if not candidates:
        if re.fullmatch("[0-9]{5}", text):
            raise ValueError(
                "which looks like a spreadsheet's day number. Format the cell as a date."
            )
        raise ValueError(
            "which is not a valid date. Enter one with a four-digit year, such as 2001-05-17, "
            "17 May 2001 or 2001."
        )
    all_bounds = {bounds for fields in candidates for bounds in _list_bounds(fields, today)}
    if not all_bounds:
        raise ValueError(
            f"whose century is unclear: it is not a date in the last {MAX_AGE} years. "
            "Enter a four-digit year."
        )
    for token in weekday_tokens:
        weekday = _find_name(token, _WEEKDAY_NAMES)
        all_bounds = {
            (first, last)
            for first, last in all_bounds
            if first == last and first.isoweekday() == weekday
        }
    if not all_bounds:
        raise ValueError("whose weekday does not match its date. Correct one of them.")
    if len(all_bounds) > 1:
        readings = " or ".join(
            f"{first.day} {_MONTH_NAMES[first.month - 1].capitalize()} {first.year}"
            for first, _ in sorted(all_bounds)
        )
        raise ValueError(
            f"which is ambiguous: it could be {readings}. Enter a four-digit year first, as in "
            "2001-04-03, or the month's name."
        )
    return all_bounds.pop()


def _find_name(token: str, names: tuple[str, ...]) -> int | None:
    """Return the 1-based index of the name that `token` spells or abbreviates."""
    indices = (index for index, name in enumerate(names, 1) if name.startswith(token))
    return next(indices, None) if len(token) >= 3 else None


def _list_candidates(tokens: list[str], text: str) -> list[_Fields]:
    """Return every interpretation of `tokens`. `text` has the punctuation between them."""
    if match := _COMPACT_DATE.fullmatch(text):
        digits = match[1]
        year, first, second = int(digits[4:]), int(digits[:2]), int(digits[2:4])
        year_first = int(digits[:4]), int(digits[4:6]), int(digits[6:])
        candidates = [year_first, (year, first, second), (year, second, first)]
        return [fields for fields in candidates if fields[0] in _VALID_YEARS]
    months = [month for token in tokens if (month := _find_name(token, _MONTH_NAMES))]
    numbers = [token for token in tokens if re.fullmatch("[0-9]{1,2}|[1-9][0-9]{3}", token)]
    if len(months) > 1 or not len(tokens) == len(months) + len(numbers) <= 3:
        return []
    # Locales that separate the fields with dots put the day before the month.
    is_day_first = bool(re.search(r"[0-9]\.\s*[0-9]", text))
    all_fields: list[_Fields] = []
    for year_index in _list_year_indices(numbers, text, len(tokens)):
        values = [int(number) for number in numbers]
        year = values.pop(year_index)
        if months or len(values) < 2 or year_index == 0:
            all_fields.append((year, *months, *values))
        else:
            all_fields.append((year, *reversed(values)))
            if not is_day_first:
                all_fields.append((year, *values))
    return all_fields


def _list_year_indices(numbers: list[str], text: str, field_count: int) -> list[int]:
    """Return the indices of the `numbers` that could be the year."""
    if indices := [index for index, number in enumerate(numbers) if len(number) == 4]:
        return indices
    if not numbers:
        return []
    last_index = len(numbers) - 1
    has_day = field_count == 3
    if has_day and int(numbers[0]) > _MAX_DAY:
        return [0]
    if len(numbers[-1]) != 2:
        return []
    if has_day:
        could_be_iso = re.search("[0-9]{2}-[0-9]{2}-[0-9]{2}", text)
        return [0, last_index] if could_be_iso else [last_index]
    # "May 17" may be a day, and a lone "40" may be an age in the wrong field.
    is_year = _ABBREVIATED_YEAR.search(text) or (int(numbers[-1]) > _MAX_DAY and field_count == 2)
    return [last_index] if is_year else []


def _is_valid(fields: _Fields) -> bool:
    year, *other_fields = fields
    # 2000 is a leap year, and the other years of a century repeat their leap days.
    return bool(_compute_bounds(year + 2000 if year < _CENTURY_YEARS else year, *other_fields))


def _list_bounds(fields: _Fields, today: date) -> list[tuple[date, date]]:
    """Return the bounds of `fields` in each century that is possible."""
    year, *other_fields = fields
    if year >= _CENTURY_YEARS:
        return list(filter(None, [_compute_bounds(*fields)]))
    century = today.year - today.year % _CENTURY_YEARS
    return [
        bounds
        for full_year in (century - _CENTURY_YEARS + year, century + year)
        if (bounds := _compute_bounds(full_year, *other_fields))
        and bounds[0] <= today < add_years(bounds[1], MAX_AGE + 1)
    ]


def _compute_bounds(
    year: int, month: int | None = None, day: int | None = None
) -> tuple[date, date] | None:
    """Return the first and last day that the fields cover, or None if they are invalid."""
    if year not in _VALID_YEARS:
        return None
    try:
        if month is None:
            return date(year, 1, 1), date(year, 12, 31)
        if day is None:
            return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1])
        return date(year, month, day), date(year, month, day)
    except ValueError:
        return None
