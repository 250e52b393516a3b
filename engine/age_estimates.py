"""Ages from dates that may cover a month or a year, with their uncertainty."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from engine.dates import DateRange, compute_years_between
from engine.errors import UserError

# A date's key is its YYYYMMDD number, so the difference of two keys counts whole years.
_KEYS_PER_YEAR = 10_000
_MAX_YEAR_FRACTION = 0.9  # Ages have one decimal.
_CACHE_SIZE = 4096


@dataclass(frozen=True)
class Age:
    years: float
    """The model's input. Its integer part is the likeliest age in whole years."""
    is_approximate: bool = False
    """True if the dates allow another age in whole years."""


def format_age(age: Age) -> str:
    """Return the age in whole years, as "6" or "about 6"."""
    whole_years = math.floor(age.years)
    return f"about {whole_years}" if age.is_approximate else str(whole_years)


@lru_cache(_CACHE_SIZE)
def estimate_age_in_photo(birth_date: DateRange, date_taken: DateRange, today: date) -> Age:
    """Return the age at the ranges' midpoints, clamped to the likeliest whole year."""
    _validate_photo_date(date_taken, today)
    if date_taken.latest < birth_date.earliest:
        raise UserError(
            f"The photo's date ({date_taken.latest}) is before the birth date "
            f"({birth_date.earliest}). Correct one of them."
        )
    age = _estimate_whole_years(birth_date, date_taken, today)
    midpoint_age = compute_midpoint_age(birth_date, date_taken, today)
    years = min(max(midpoint_age, age.years), age.years + _MAX_YEAR_FRACTION)
    return Age(years, age.is_approximate)


@lru_cache(_CACHE_SIZE)
def estimate_current_age(birth_date: DateRange, today: date) -> Age:
    """Return the likeliest age on `today`, in whole years."""
    return _estimate_whole_years(birth_date, DateRange(today, today), today)


def extrapolate_current_age(age_in_photo: float, date_taken: DateRange, today: date) -> Age:
    """Return the likeliest age on `today`, in whole years, when the birth date is unknown."""
    _validate_photo_date(date_taken, today)
    min_elapsed, median_elapsed, max_elapsed = (
        compute_years_between(min(day, today), today)
        for day in (date_taken.latest, date_taken.midpoint, date_taken.earliest)
    )
    # A whole-number age is truncated, so the true age is up to a year more.
    truncation = 1 if age_in_photo.is_integer() else 0
    min_years = math.floor(age_in_photo + min_elapsed)
    is_ambiguous = age_in_photo + truncation + max_elapsed > min_years + 1
    years = math.floor(age_in_photo + truncation / 2 + median_elapsed)
    return Age(float(years), is_ambiguous or date_taken.is_approximate)


def compute_midpoint_age(birth_date: DateRange, date_taken: DateRange, today: date) -> float:
    """Return the years between the ranges' midpoints, rounded down to one decimal."""
    years = compute_years_between(birth_date.midpoint, min(date_taken.midpoint, today))
    return max(0.0, years) * 10 // 1 / 10


def _validate_photo_date(date_taken: DateRange, today: date) -> None:
    if date_taken.earliest > today:
        raise UserError(
            f"The photo's date is in the future ({date_taken.earliest}). "
            f"Enter a date up to {today}."
        )


def _estimate_whole_years(birth_date: DateRange, end_date: DateRange, today: date) -> Age:
    """Return the mode of the age over every pair of days with birth ≤ end ≤ `today`."""
    if birth_date.earliest > today:
        raise UserError(
            f"The birth date is in the future ({birth_date.earliest}). Enter a date up to {today}."
        )
    birth_keys = _list_date_keys(birth_date, today)
    end_keys = _list_date_keys(end_date, today)
    min_years = max(0, (end_keys[0] - birth_keys[-1]) // _KEYS_PER_YEAR)
    max_years = (end_keys[-1] - birth_keys[0]) // _KEYS_PER_YEAR

    def count_pairs(years: int) -> int:
        birthday_keys = (key + years * _KEYS_PER_YEAR for key in birth_keys)
        return sum(
            bisect_left(end_keys, key + _KEYS_PER_YEAR) - bisect_left(end_keys, key)
            for key in birthday_keys
        )

    likeliest_years = max(range(max_years, min_years - 1, -1), key=count_pairs)
    is_approximate = min_years < max_years or birth_date.is_approximate or end_date.is_approximate
    return Age(float(likeliest_years), is_approximate)


def _list_date_keys(date_range: DateRange, today: date) -> list[int]:
    """Return the ascending keys of the days in `date_range`, up to `today`."""
    ordinals = range(date_range.earliest.toordinal(), min(date_range.latest, today).toordinal() + 1)
    days = map(date.fromordinal, ordinals)
    return [day.year * _KEYS_PER_YEAR + day.month * 100 + day.day for day in days]
