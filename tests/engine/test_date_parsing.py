import contextlib
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.date_parsing import parse_date
from engine.dates import DateRange
from engine.errors import UserError

TODAY = date(2027, 1, 4)
FOUR_DIGIT_YEAR_FORMATS = [
    "%Y-%m-%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%Y/%m/%d 00:00:00",
    "%A, %B %d, %Y",
    "%d%b%Y",
    "%Y%m%d",
    "%Y:%m:%d 10:11:12",
    "%a %b %d 10:11:12 %Y",
]


def parse_text(text):
    return parse_date(text, "The date", TODAY)


@given(st.dates(date(1900, 1, 1), date(2100, 1, 1)), st.sampled_from(FOUR_DIGIT_YEAR_FORMATS))
def test_common_formats_round_trip(expected, date_format):
    assert parse_text(expected.strftime(date_format)) == DateRange(expected, expected)


@given(st.dates(date(1936, 1, 5), TODAY), st.sampled_from(["%d-%b-%y", "%d.%m.%y", "%d%b%y"]))
def test_two_digit_year_within_max_age_round_trips(expected, date_format):
    assert parse_text(expected.strftime(date_format)) == DateRange(expected, expected)


@given(
    st.dates(date(1936, 1, 5), TODAY),
    st.sampled_from(["%d/%m/%y", "%m/%d/%y", "%y-%m-%d", "%d-%m-%y", "%d%m%Y", "%m%d%Y"]),
)
def test_numeric_date_is_correct_or_reported_as_ambiguous(expected, date_format):
    try:
        assert parse_text(expected.strftime(date_format)).midpoint == expected
    except UserError as error:
        assert "ambiguous" in str(error)


@pytest.mark.parametrize(
    "text",
    [
        "Sunday the 17th of May 1970",
        "Sun., May 17th, '70",
        "17thMay1970",
        "17MAY1970:10:11:12",
        "5/17/70 3:04 PM",
        "70/05/17",
        "17\u201305\u20131970",
        "17 May 1970 at 3pm",
        "17 May 1970, 10.30 a.m.",
        "10:11 17 May 1970",
        "1970:05:17",
        "1970:05:17 23:11:12.50-05:00",
        "1970-05-17T10:11:12Z",
        "Sun, 17 May 1970 10:11:12 +0100",
        "Sun May 17 10:11:12 BST 1970",
        "19700517_101112",
        "\u200e17 \u200eMay \u200e1970,\u202f10:11",
        "1970年5月17日",
    ],
)
def test_spellings_of_one_day_are_equal(text):
    assert parse_text(text) == DateRange(date(1970, 5, 17), date(1970, 5, 17))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("May-70", DateRange(date(1970, 5, 1), date(1970, 5, 31))),
        ("about '08", DateRange(date(2008, 1, 1), date(2008, 12, 31), is_approximate=True)),
        ("Tue 03/04/2001", DateRange(date(2001, 4, 3), date(2001, 4, 3))),
    ],
)
def test_partial_date_or_weekday_gives_expected_range(text, expected):
    assert parse_text(text) == expected


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("03/04/2001", "ambiguous: it could be 4 March 2001 or 3 April 2001"),
        ("03/04/2001 10:11 a.m.", "ambiguous"),
        ("17-05-08", "ambiguous"),
        ("17 May 30", "century"),
        ("5 Jan 27", "century"),
        ("Monday 17 May 1970", "weekday"),
        ("25705", "day number"),
        ("2001-02-30", "not a valid"),
        ("0000:00:00 00:00:00", "not a valid"),
        ("May 17", "four-digit year"),
        ("40", "four-digit year"),
        ("170570", "four-digit year"),
        ("2001-2003", "not a valid"),
        ("1998-99", "not a valid"),
    ],
)
def test_error_names_cause(text, expected_message):
    with pytest.raises(UserError, match=expected_message):
        parse_text(text)


@given(st.text("0129-./: mayc~'tsun", max_size=20))
def test_arbitrary_text_gives_ordered_range_or_user_error(text):
    with contextlib.suppress(UserError):
        date_range = parse_text(text)
        assert date_range.earliest <= date_range.midpoint <= date_range.latest
