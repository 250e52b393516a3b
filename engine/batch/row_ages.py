"""Resolving a row's ages from its age and date cells, and detecting those that need review."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from engine.age_estimates import Age, format_age
from engine.cases.ages import ResolvedAges, combine_ages, parse_optional_date
from engine.dates import DateRange
from engine.errors import UserError
from engine.io.tables import TableRow

_MAX_CURRENT_AGE_DISCREPANCY_YEARS = 1  # A birthday may have passed since the list was written.
_YEAR_PATTERN = re.compile(r"(?<!\d)\d{4}(?!\d)")


@dataclass(frozen=True)
class EnteredAges:
    """Ages from a row's cells or from review. An age that is None follows from the dates."""

    from_age: float | None = None
    to_age: float | None = None


@dataclass(frozen=True)
class RowAges:
    from_age: Age
    to_age: Age
    notes: tuple[str, ...]


class AgeReviewError(UserError):
    """The row's ages are doubtful, so the user must correct the list or confirm them."""

    def __init__(self, message: str, to_age: float | None) -> None:
        super().__init__(message)
        self.to_age = to_age
        """The unconfirmed target age, if the row gives one."""


def resolve_row_ages(
    row: TableRow, unrecognized_columns: Sequence[str], today: date, confirmed: EnteredAges | None
) -> RowAges:
    """Return the row's ages. Raise AgeReviewError if they are doubtful and not `confirmed`."""
    entered = confirmed or EnteredAges(_parse_age(row, "from_age"), _parse_age(row, "to_age"))
    resolved, notes = _combine_with_dates(row, entered, today)
    from_age = resolved.age_in_photo
    to_age = resolved.default_target_age if entered.to_age is None else Age(entered.to_age)
    doubts = [resolved.conflict_message]
    if entered.to_age is None and (current_age := _parse_age(row, "current_age")) is not None:
        doubts.append(_describe_current_age_conflict(current_age, resolved.current_age))
        if not row.get_text("birth_date"):
            to_age = Age(current_age)
    if entered.from_age is None or entered.to_age is None:
        doubts += [
            _describe_unrecognized_cell(row, column, (from_age, to_age))
            for column in unrecognized_columns
        ]
    if any(doubts) and not confirmed:
        raise AgeReviewError(" ".join(filter(None, doubts)), to_age.years if to_age else None)
    if from_age is None:
        raise UserError("from_age is empty. Enter a number, or birth_date and photo_date.")
    if to_age is None:
        raise UserError("to_age is empty. Enter a number, or birth_date.")

    notes += [warning for warning in resolved.warnings if warning != resolved.conflict_message]
    if confirmed:
        notes.insert(0, "The ages were confirmed in review.")
    return RowAges(from_age, to_age, tuple(notes))


def _parse_age(row: TableRow, column: str) -> float | None:
    return row.get_number(column) if row.get_text(column) else None


def _combine_with_dates(
    row: TableRow, entered: EnteredAges, today: date
) -> tuple[ResolvedAges, list[str]]:
    """Return the ages, and notes. A date from which no age is computed cannot fail the row."""
    needs_photo_date = entered.from_age is None or (
        entered.to_age is None and not row.get_text("birth_date")
    )
    needs_birth_date = entered.from_age is None or entered.to_age is None
    birth_date, birth_notes = _parse_date_cell(row, "birth_date", is_required=needs_birth_date)
    photo_date, photo_notes = _parse_date_cell(row, "photo_date", is_required=needs_photo_date)
    try:
        resolved = combine_ages(birth_date, photo_date, entered.from_age, today)
    except UserError as error:
        if needs_photo_date:
            raise
        # The dates contradict each other or today, and so cannot confirm the entered age.
        ages = combine_ages(birth_date if needs_birth_date else None, None, entered.from_age, today)
        resolved = ResolvedAges(ages.age_in_photo, ages.current_age, conflict_message=str(error))
    return resolved, birth_notes + photo_notes


def _parse_date_cell(
    row: TableRow, column: str, *, is_required: bool
) -> tuple[DateRange | None, list[str]]:
    """Return the date, and a note if it is unreadable and not `is_required`."""
    text = row.get_text(column)
    try:
        return parse_optional_date(text, column), []
    except UserError:
        if is_required:
            raise
    # The year of an ambiguous date, such as 03/04/1990, is enough to check an age.
    if year_match := _YEAR_PATTERN.search(text):
        with suppress(UserError):
            return parse_optional_date(year_match[0], column), []
    return None, [f'{column} is "{text}", which is not a date, so the ages were not checked.']


def _describe_current_age_conflict(entered_age: float, computed_age: Age | None) -> str:
    if computed_age is None:
        return ""
    tolerance_years = _MAX_CURRENT_AGE_DISCREPANCY_YEARS + computed_age.is_approximate
    if abs(entered_age - computed_age.years) <= tolerance_years:
        return ""
    return (
        f"The dates make today's age {format_age(computed_age)}, not {entered_age:g}. Check them."
    )


def _describe_unrecognized_cell(row: TableRow, column: str, ages: Sequence[Age | None]) -> str:
    """Return a message, or "" if the cell has no number or only repeats one of `ages`."""
    text = row.get_text(column)
    if not re.search(r"\d", text) or text in {str(int(age.years)) for age in ages if age}:
        return ""
    return (
        f'The column "{column.replace("_", " ")}" holds {text}, and its heading does not say which '
        "age that is. Rename it from_age or to_age, or remove it."
    )
