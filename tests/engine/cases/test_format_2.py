import json
import zipfile
from pathlib import Path

import torch

from engine.cases.archive import read_case, write_case
from engine.cases.verification import verify_pin
from engine.devices import get_cpu_device
from engine.pipeline import AgingPipeline

CASE_PATH = Path(__file__).parents[2] / "fixtures" / "format_2" / "case.likeness"


def read_index_json(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("case.json"))


def assert_contains(actual, expected):
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value)
    elif isinstance(expected, list):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_contains(actual_item, expected_item)
    else:
        assert actual == expected


def test_saving_keeps_every_value_and_the_approval(tmp_path):
    path = tmp_path / "saved.likeness"
    write_case(path, *read_case(CASE_PATH))
    assert_contains(read_index_json(path), read_index_json(CASE_PATH) | {"format": 3})
    assert read_case(path)[0].is_approved()


def test_pin_verifies_with_its_own_framing(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)  # Selects float32.
    case, files = read_case(CASE_PATH)
    result = verify_pin(AgingPipeline(get_cpu_device()), case.pins[0], files)
    assert result.succeeded, result.explanation
