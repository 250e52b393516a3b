import json

import pytest

from engine.benchmark.timing import Measurement
from engine.cli.benchmark import ENGINE_SUITES


def test_model_suite_reports_speedup_over_baseline(run_cli, tmp_path):
    assert run_cli("benchmark", "--only", "models", "--json", tmp_path / "b.json")[0] == 0
    result = json.loads((tmp_path / "b.json").read_text())["figures"][0]
    assert result["work"].startswith("CAIN, one more age")
    assert result["times_faster"] == pytest.approx(result["baseline_value"] / result["value"])


def test_json_report_has_stable_keys(run_cli, tmp_path, monkeypatch):
    monkeypatch.setitem(ENGINE_SUITES, "faces", lambda _: [Measurement("A", 2, "ms", "B", 6)])
    assert run_cli("benchmark", "--only", "faces", "--json", tmp_path / "b.json") == (0, "")
    report = json.loads((tmp_path / "b.json").read_text())
    assert report.keys() == {"device", "figures"}
    assert report["figures"] == [
        {
            "work": "A",
            "value": 2,
            "unit": "ms",
            "baseline": "B",
            "baseline_value": 6,
            "times_faster": 3,
        }
    ]


def test_existing_json_file_is_replaced_only_with_overwrite(run_cli, tmp_path, monkeypatch):
    monkeypatch.setitem(ENGINE_SUITES, "faces", lambda _: [])
    json_path = tmp_path / "b.json"
    json_path.write_text("earlier")
    argv = "benchmark", "--only", "faces", "--json", json_path
    assert run_cli(*argv)[0] == 2
    assert json_path.read_text() == "earlier"
    assert run_cli(*argv, "--overwrite") == (0, "")
    assert json.loads(json_path.read_text())["figures"] == []
