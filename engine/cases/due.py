"""Computing the date on which a case is due for a new age progression."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from engine.cases.ages import parse_optional_date
from engine.cases.archive import is_case_path, read_index
from engine.cases.case import Case, Pin
from engine.cases.facts import resolve_pinned_ages
from engine.dates import add_years
from engine.errors import UserError

_INITIAL_DELAY_YEARS = 2
_CHILD_INTERVAL_YEARS = 2
_ADULT_INTERVAL_YEARS = 5
_MIN_ADULT_AGE = 18


@dataclass(frozen=True)
class DueStatus:
    path: Path
    name: str = ""
    latest_pin: Pin | None = None
    due_date: date | None = None
    is_outdated: bool = False
    error_message: str = ""


def compute_due_status(path: Path, case: Case, today: date) -> DueStatus:
    """Return the status of `case`. Internal and outdated pins do not count as progressions."""
    person = case.person
    public_pins = [pin for pin in case.pins if not pin.is_internal]
    current_pins = [pin for pin in public_pins if not case.list_changed_facts(pin)]
    is_outdated = any(map(case.list_changed_facts, case.get_poster_pins())) or (
        bool(public_pins) and not current_pins
    )
    latest_pin = max(
        public_pins if is_outdated else current_pins,
        key=lambda pin: pin.created_at.timestamp(),
        default=None,
    )
    due_date = today
    if latest_pin and not is_outdated:
        due_date = _compute_next_date(latest_pin, person.birth_date)
    elif not latest_pin and (missing := parse_optional_date(person.missing_since, "Missing since")):
        due_date = add_years(missing.midpoint, _INITIAL_DELAY_YEARS)
    return DueStatus(path, person.name, latest_pin, due_date, is_outdated)


def iter_due_statuses(directory: Path, today: date) -> Iterator[DueStatus]:
    """Yield a status for every case under `directory`, including unreadable ones."""
    for path in filter(is_case_path, directory.rglob("*")):
        try:
            yield compute_due_status(path, read_index(path), today)
        except UserError as error:
            yield DueStatus(path, error_message=str(error))


def _compute_next_date(pin: Pin, birth_date: str) -> date:
    age = resolve_pinned_ages(pin, birth_date).current_age or pin.parameters.target_age
    interval_years = _CHILD_INTERVAL_YEARS if age.years < _MIN_ADULT_AGE else _ADULT_INTERVAL_YEARS
    return add_years(pin.created_at.date(), interval_years)
