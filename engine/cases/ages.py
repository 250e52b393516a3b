"""Resolving a person's ages from the ages and dates that the user entered."""

import re
from dataclasses import dataclass
from datetime import date

from engine.age_estimates import (
    Age,
    estimate_age_in_photo,
    estimate_current_age,
    extrapolate_current_age,
    format_age,
)
from engine.ages import MAX_AGE, MIN_SOURCE_AGE, MIN_TARGET_AGE
from engine.date_parsing import parse_date
from engine.dates import DateRange, compute_years_between
from engine.errors import UserError

_AGE_TOLERANCE_YEARS = 1


@dataclass(frozen=True)
class ResolvedAges:
    age_in_photo: Age | None = None
    current_age: Age | None = None
    conflict_message: str = ""
    """Set if the entered age in the photo contradicts the dates."""
    is_birth_date_inexact: bool = False
    """True if the birth date is approximate, or is only a year."""

    @property
    def default_target_age(self) -> Age | None:
        """The current age, raised to the youngest age that can be rendered."""
        if self.current_age and self.current_age.years < MIN_TARGET_AGE:
            return Age(float(MIN_TARGET_AGE))
        return self.current_age

    @property
    def warnings(self) -> list[str]:
        warnings = [self.conflict_message] if self.conflict_message else []
        if self.is_birth_date_inexact and self.current_age and self.current_age.is_approximate:
            warnings.append(
                "The birth date is not exact, so today's age may be out by a year or more."
            )
        return warnings


def resolve_ages(birth_date: str, date_taken: str, age_in_photo: str, today: date) -> ResolvedAges:
    """Return the ages that the three texts give. Each may be blank."""
    return combine_ages(
        parse_optional_date(birth_date, "The birth date", today),
        parse_optional_date(date_taken, "The photo's date", today),
        parse_age(age_in_photo, "The age in the photo", MIN_SOURCE_AGE),
        today,
    )


def combine_ages(
    birth_date: DateRange | None,
    date_taken: DateRange | None,
    entered_age: float | None,
    today: date,
) -> ResolvedAges:
    """Return the age in the photo and on `today`. `entered_age` overrides the dates."""
    computed_age = None
    if birth_date and date_taken:
        computed_age = estimate_age_in_photo(birth_date, date_taken, today)

    current_age = None
    if birth_date:
        current_age = estimate_current_age(birth_date, today)
    elif date_taken and entered_age is not None:
        current_age = extrapolate_current_age(entered_age, date_taken, today)

    conflict_message = ""
    if (
        birth_date
        and entered_age is not None
        and not _is_age_possible(entered_age, birth_date, date_taken, today)
    ):
        upper_bound = f"at most {format_age(estimate_current_age(birth_date, today))}"
        expected = format_age(computed_age) if computed_age else upper_bound
        conflict_message = (
            f"The dates make the age in the photo {expected}, not {entered_age:g}. Check them."
        )
    is_birth_date_inexact = birth_date is not None and (
        birth_date.is_approximate or birth_date.earliest.month != birth_date.latest.month
    )
    age_in_photo = computed_age if entered_age is None else Age(entered_age)
    return ResolvedAges(age_in_photo, current_age, conflict_message, is_birth_date_inexact)


def parse_age(text: str, field_name: str, min_age: int = MIN_TARGET_AGE) -> float | None:
    """Return the age in `text`, or None if it is blank. `field_name` starts the error message."""
    text = text.strip()
    if not text:
        return None
    if re.fullmatch(r"[0-9]{1,3}([.,][0-9]{0,2})?", text):
        age = float(text.replace(",", "."))
        if min_age <= age <= MAX_AGE:
            return age
    raise UserError(f'{field_name} is "{text}". Enter a number from {min_age} to {MAX_AGE}.')


def parse_optional_date(text: str, field_name: str, today: date | None = None) -> DateRange | None:
    return parse_date(text, field_name, today) if text.strip() else None


def _is_age_possible(
    age: float, birth_date: DateRange, date_taken: DateRange | None, today: date
) -> bool:
    """Return whether the dates allow `age`. Each approximate date adds to the tolerance."""
    date_taken = date_taken or DateRange(birth_date.earliest, today)
    tolerance = _AGE_TOLERANCE_YEARS * (1 + birth_date.is_approximate + date_taken.is_approximate)
    min_age = compute_years_between(birth_date.latest, date_taken.earliest)
    max_age = compute_years_between(birth_date.earliest, min(date_taken.latest, today))
    return min_age - tolerance <= age <= max_age + tolerance
