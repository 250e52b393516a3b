from datetime import date

import pytest

from engine.age_estimates import Age
from engine.batch.jobs import read_jobs
from engine.batch.row_ages import AgeReviewError, EnteredAges
from engine.errors import UserError

TODAY = date(2027, 1, 7)
DATE_HEADER = "photo,sex,from_age,to_age,birth_date,photo_date"


@pytest.fixture
def read_rows(tmp_path):
    def read_text(text):
        path = tmp_path / "jobs.csv"
        path.write_bytes(text.encode())
        return read_jobs(path)

    return read_text


@pytest.fixture
def parse_ages(read_rows):
    def parse_row_ages(header, cells, confirmed_ages=None):
        [row] = read_rows(f"{header}\na.jpg,F,{cells}")
        return row.parse_job(TODAY, confirmed_ages).ages

    return parse_row_ages


def test_excel_export_with_dates_parses_like_canonical_csv(read_rows):
    [expected] = read_rows("photo,sex,birth_date,photo_date\none.png,female,1990-05-17,1996-03-01")
    row, ambiguous_row = read_rows(
        "\ufeffSpring;;;\r\n;;;\r\nPhoto;Gender;Date of birth;Photo Date\r\n"
        "one.png;F;17.05.1990;1 March 1996\r\n;;;\r\none.png;F;03/04/1990;1996\r\n"
    )
    assert row.parse_job(TODAY) == expected.parse_job(TODAY)
    assert row.parse_job(TODAY).parameters.from_age == 5.7
    with pytest.raises(UserError, match="03/04/1990"):
        ambiguous_row.parse_job(TODAY)


@pytest.mark.parametrize("name", ["CON", "nul.png", "Com1.jpg", "aux.tar.png", "a.png.", "a:b.png"])
def test_output_name_reserved_on_windows_fails_only_its_row(read_rows, name):
    invalid_row, valid_row = read_rows(
        f"photo,sex,from_age,to_age,output\na.jpg,F,6,21,{name}\na.jpg,F,6,21,console"
    )
    with pytest.raises(UserError, match=f'output is "{name}"'):
        invalid_row.parse_output_name()
    assert valid_row.parse_output_name() == "console.png"


@pytest.mark.parametrize(
    "headings",
    [
        "From age,Target age",
        "AgeInPhoto,TargetAge",
        "Age in picture (years),Age to show",
        "age at time of photograph,Progress to:",
        "Photo age,To-Age [yrs]",
    ],
)
def test_age_heading_synonyms_are_recognized(parse_ages, headings):
    ages = parse_ages(f"photo,sex,{headings},DOB", "40,50,1956-11-19")
    assert (ages.from_age, ages.to_age) == (Age(40), Age(50))


@pytest.mark.parametrize("heading", ["Age", "age 2", "to_aeg", "taget age", "Target", "Zielalter"])
def test_unrecognized_age_heading_needs_review_only_if_an_age_is_derived(parse_ages, heading):
    header = f"{DATE_HEADER},{heading}"
    with pytest.raises(AgeReviewError, match="holds 50"):
        parse_ages(header, "40,,1956-11-19,,50")
    assert parse_ages(header, "40,60,1956-11-19,,50").to_age == Age(60)
    assert parse_ages(header, "40,,1956-11-19,,").to_age == Age(70)
    assert parse_ages(header, "40,,1956-11-19,,70").to_age == Age(70)


def test_unrecognized_heading_of_only_age_column_needs_review(parse_ages):
    header = "photo,sex,age,to_age"
    with pytest.raises(AgeReviewError, match='"age" holds 40'):
        parse_ages(header, "40,50")
    assert parse_ages(header, "40,50", EnteredAges(40, 50)).from_age == Age(40)


def test_two_synonyms_of_one_column_need_review(parse_ages):
    with pytest.raises(AgeReviewError):
        parse_ages("photo,sex,from_age,dob,target age,new age", "40,1956-11-19,50,60")


@pytest.mark.parametrize(
    "heading", ["Case no", "Agency", "Agent", "Image", "Village", "Age when missing", "Page count"]
)
def test_unrelated_column_is_ignored(parse_ages, heading):
    assert parse_ages(f"{DATE_HEADER},{heading}", "40,,1956-11-19,,12").to_age == Age(70)


@pytest.mark.parametrize(
    "cells",
    [
        "6,,1956-11-19,1998-10-30",
        "6,50,1956-11-19,1998-10-30",
        "6,50,03/04/1956,1998",
        "60,,2010-01-15,",
        "6,50,1998,1956",
        "6,50,2090,",
    ],
)
def test_age_that_contradicts_dates_needs_review(parse_ages, cells):
    with pytest.raises(AgeReviewError):
        parse_ages(DATE_HEADER, cells)
    ages = parse_ages(DATE_HEADER, cells, EnteredAges(6, 50))
    assert (ages.from_age, ages.to_age) == (Age(6), Age(50))


def test_current_age_column_is_checked_against_birth_date(parse_ages):
    header = "photo,sex,from_age,birth_date,Age now"
    assert parse_ages(header, "40,,50").to_age == Age(50)
    assert parse_ages(header, "40,1956-11-19,69").to_age == Age(70)
    with pytest.raises(AgeReviewError, match="70, not 50"):
        parse_ages(header, "40,1956-11-19,50")


def test_unreadable_date_that_no_age_needs_gives_a_note(parse_ages):
    [note] = parse_ages(DATE_HEADER, "40,50,unknown,1998").notes
    assert 'birth_date is "unknown"' in note
