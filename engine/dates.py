"""The range of days that a date covers, and arithmetic in years."""

from dataclasses import dataclass
from datetime import date, timedelta


@dataclass(frozen=True)
class DateRange:
    """The inclusive range of days that a typed date covers: one day, a month or a year."""

    earliest: date
    latest: date
    is_approximate: bool = False

    @property
    def midpoint(self) -> date:
        return self.earliest + timedelta((self.latest - self.earliest).days // 2)

    @property
    def is_exact(self) -> bool:
        return self.earliest == self.latest and not self.is_approximate


def compute_years_between(start: date, end: date) -> float:
    """Return the elapsed years. The integer part increments on each anniversary of `start`."""
    whole_years = end.year - start.year - ((end.month, end.day) < (start.month, start.day))
    previous_anniversary = add_years(start, whole_years)
    next_anniversary = add_years(start, whole_years + 1)
    return whole_years + (end - previous_anniversary) / (next_anniversary - previous_anniversary)


def add_years(start: date, years: int) -> date:
    """Return `start` plus `years`. 29 February maps to 1 March in a common year."""
    return date(start.year + years, start.month, 1) + timedelta(start.day - 1)
