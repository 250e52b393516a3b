"""A format 1 case opens without data loss, keeps its approval, and verifies."""

import json
import zipfile

from engine.cases.archive import read_case, write_case
from engine.cases.pins import decode_pin_images


def read_archive(path):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    return json.loads(files.pop("case.json")), files


def assert_contains(actual, expected):
    """A later format may add keys, but must keep every saved value."""
    if isinstance(expected, dict):
        for key in expected.keys() - {"format"}:
            assert_contains(actual[key], expected[key])
    elif isinstance(expected, list):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_contains(actual_item, expected_item)
    else:
        assert actual == expected


def test_case_round_trips_with_approval(fixture_directory, tmp_path):
    saved_path, copy_path = fixture_directory / "case.likeness", tmp_path / "copy.likeness"
    write_case(copy_path, *read_case(saved_path))
    (index, files), (expected_index, expected_files) = map(read_archive, (copy_path, saved_path))
    assert_contains(index, expected_index)
    assert files == expected_files
    assert read_case(copy_path)[0].is_approved()


def test_pins_verify(run_cli, fixture_directory):
    assert run_cli("verify", fixture_directory / "case.likeness", "--device", "cpu") == (0, "")


def test_minimal_case_serializes_every_stored_value(fixture_directory):
    path = fixture_directory / "minimal.likeness"
    case, files = read_case(path)
    expected_index, _ = read_archive(path)
    assert_contains(case.model_dump(mode="json"), expected_index)
    assert case.is_approved()
    assert case.pins[1].parameters.presentation and case.pins[1].is_internal
    assert decode_pin_images(case.pins[0], files)[1].shape[1] == 600
