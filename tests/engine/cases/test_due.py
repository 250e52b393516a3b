from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from engine.cases import archive
from engine.cases.case import Case, Person
from engine.cases.due import compute_due_status, iter_due_statuses

TODAY = date(2025, 1, 1)


def compute_status(birth_date, *pins):
    person = Person(birth_date=birth_date, missing_since="2019-03-01")
    return compute_due_status(Path(), Case(person=person, pins=pins), TODAY)


@pytest.fixture
def pin(pinned_case):
    created_at = datetime(2024, 6, 1, tzinfo=UTC)
    return pinned_case[0].pins[0].copy_with(created_at=created_at, birth_date="1990")


@pytest.mark.parametrize(("birth_date", "interval_years"), [("2010", 2), ("1990", 5)])
def test_due_interval_is_2_years_for_child_and_5_for_adult(pin, birth_date, interval_years):
    status = compute_status(birth_date, pin.copy_with(birth_date=birth_date))
    assert status.due_date == date(2024 + interval_years, 6, 1)


def test_case_without_pins_is_due_2_years_after_missing_date():
    status = compute_status("")
    assert (status.latest_pin, status.due_date) == (None, date(2021, 3, 1))


def test_outdated_pin_makes_case_due_until_it_is_replaced(pin):
    hidden_pin = pin.copy_with(is_on_poster=False)
    current_pin = pin.copy_with(birth_date="1980")
    for pins in ([pin], [hidden_pin], [pin, current_pin]):
        status = compute_status("1980", *pins)
        assert (status.is_outdated, status.due_date) == (True, TODAY)
    assert compute_status("1980", hidden_pin, current_pin).due_date == date(2029, 6, 1)


def test_case_that_exhausts_memory_fails_alone(tmp_path, monkeypatch):
    for name in ("large", "small"):
        archive.write_case(tmp_path / f"{name}.likeness", Case(), {})
    parse_index = archive._parse_index

    def parse_or_fail(zip_file, path):
        if path.stem == "large":
            raise MemoryError
        return parse_index(zip_file, path)

    monkeypatch.setattr(archive, "_parse_index", parse_or_fail)
    statuses = {status.path.stem: status for status in iter_due_statuses(tmp_path, TODAY)}
    assert "not enough memory to read large.likeness" in statuses["large"].error_message
    assert statuses["small"].due_date == TODAY
