import json

from training.scan_directory import ScanDirectory


def test_scan_writes_samples_and_report_with_stable_keys(run_cli, dataset, tmp_path):
    exit_status, _ = run_cli("scan", dataset, "--out", tmp_path)
    assert exit_status == 0
    assert (tmp_path / "samples.jpg").exists()
    keys = set(json.loads((tmp_path / "scan.json").read_bytes()))
    assert keys == {
        "done",
        "total",
        "finished",
        "layouts",
        "notes",
        "by_year",
        "skipped",
        "model_labelled",
    }
    report = ScanDirectory(tmp_path).read_report()
    assert report.count_by_group([0, 20]) == [("0 to 19", 3), ("20 and over", 9)]
