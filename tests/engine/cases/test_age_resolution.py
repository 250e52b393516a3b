from collections import Counter
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.age_estimates import Age, estimate_age_in_photo, format_age
from engine.cases.ages import resolve_ages
from engine.dates import DateRange, compute_years_between
from engine.errors import UserError
from engine.headline import format_headline
from engine.render_parameters import RenderParameters

TODAY = date(2027, 1, 4)


@pytest.mark.parametrize(
    ("birth_date", "date_taken", "entered_age", "expected_photo_age", "expected_current_age"),
    [
        ("2002", "2008", "", "about 6", "about 24"),
        ("2004", "2010", "", "about 6", "about 22"),
        ("2002", "March 2008", "", "about 5", "about 24"),
        ("May 2002", "2008", "", "about 6", "24"),
        ("May 2002", "May 2008", "", "about 6", "24"),
        ("May 2002", "August 2008", "", "6", "24"),
        ("January 2002", "August 2008", "", "6", "about 24"),
        ("1 Jan 2002", "2008", "", "6", "25"),
        ("2002", "31 Dec 2008", "", "6", "about 24"),
        ("about 1 May 2002", "1 Aug 2008", "", "about 6", "about 24"),
        ("29 Feb 2004", "28 Feb 2010", "", "5", "22"),
        ("2008", "2008", "", "0", "about 18"),
        ("May 2002", "2027", "", "24", "24"),
        ("2002", "2008", "5", "5", "about 24"),
        ("", "about 2001", "31", "31", "about 57"),
        ("", "1 May 2001", "31", "31", "about 57"),
        ("", "4 Jan 2001", "31", "31", "57"),
    ],
)
def test_ages_are_likeliest_whole_years_and_approximate_only_if_ambiguous(
    birth_date, date_taken, entered_age, expected_photo_age, expected_current_age
):
    ages = resolve_ages(birth_date, date_taken, entered_age, TODAY)
    assert format_age(ages.age_in_photo) == expected_photo_age
    assert format_age(ages.current_age) == expected_current_age


@given(
    st.dates(date(1980, 1, 1), date(2000, 1, 1)),
    st.integers(1, 20),
    st.integers(-40, 40),
    st.integers(1, 31),
    st.integers(1, 31),
)
def test_age_in_photo_is_mode_over_all_day_pairs(
    first_day, years, offset_days, birth_day_count, photo_day_count
):
    first_photo_day = first_day + timedelta(365 * years + offset_days)
    birth_days = [first_day + timedelta(index) for index in range(birth_day_count)]
    photo_days = [first_photo_day + timedelta(index) for index in range(photo_day_count)]
    counts = Counter(
        int(compute_years_between(start, end)) for start in birth_days for end in photo_days
    )
    age = estimate_age_in_photo(
        DateRange(birth_days[0], birth_days[-1]), DateRange(photo_days[0], photo_days[-1]), TODAY
    )
    assert counts[int(age.years)] == max(counts.values())
    assert age.is_approximate == (len(counts) > 1)


def test_exact_dates_keep_fractional_age():
    assert resolve_ages("1 Jan 2002", "15 July 2008", "", TODAY).age_in_photo == Age(6.5)


def test_current_age_is_unknown_without_dates():
    assert resolve_ages("", "", "31", TODAY).current_age is None


@pytest.mark.parametrize(
    ("birth_date", "date_taken", "entered_age", "expected_conflict"),
    [
        ("2005-01-01", "2010", "15", True),
        ("2005-01-01", "2012-12-01", "6", True),
        ("2005-01-01", "2012-12-01", "7", False),
        ("2002", "2008", "5", False),
        ("2002", "about 2008", "8", False),
        ("2010-01-15", "", "60", True),
        ("2010-01-15", "", "0", False),
    ],
)
def test_age_that_dates_exclude_gives_warning(
    birth_date, date_taken, entered_age, expected_conflict
):
    warnings = resolve_ages(birth_date, date_taken, entered_age, TODAY).warnings
    assert any("Check them" in warning for warning in warnings) == expected_conflict


@pytest.mark.parametrize(
    ("birth_date", "date_taken", "expected_message"),
    [("2005", "2001", "before the birth"), ("2005", "2028", "future"), ("2028", "", "future")],
)
def test_impossible_dates_are_rejected(birth_date, date_taken, expected_message):
    with pytest.raises(UserError, match=expected_message):
        resolve_ages(birth_date, date_taken, "", TODAY)


@pytest.mark.parametrize(
    ("from_age", "target_age", "expected"),
    [
        (6, Age(24, is_approximate=True), "AGE-PROGRESSED TO ABOUT 24"),
        (24.4, Age(24), "AGE-PROGRESSED TO 24"),
        (24, Age(23.9), "AGE-REGRESSED TO 23"),
    ],
)
def test_headline_names_direction_and_age(from_age, target_age, expected):
    parameters = RenderParameters(from_age, 1, "male").replace_target_age(target_age)
    assert format_headline(parameters) == expected
