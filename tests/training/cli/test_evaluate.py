import csv

import main


def run_evaluate(dataset, output_directory, *options):
    assert main.main(["evaluate", str(dataset), "--out", str(output_directory), *options]) == 0
    assert (output_directory / "sheet.jpg").exists()


def read_rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_aging_table_has_both_directions_and_report_states_metric_biases(capsys, dataset, tmp_path):
    run_evaluate(dataset, tmp_path, "--groups", "20", "50")
    to_older, to_younger = read_rows(tmp_path / "ageing.csv")
    assert (to_older["from"], to_older["to"]) == ("20 to 49", "50 and over")
    assert float(to_older["estimated age"]) > float(to_younger["estimated age"]) + 5
    report = capsys.readouterr().out
    assert "weaker matcher than FaceNet" in report
    assert "Warning: this model was trained against a face analyser" in report


def test_translation_table_has_row_per_target_sex(dataset, tmp_path):
    run_evaluate(dataset, tmp_path, "--model", "munit")
    assert [row["to"] for row in read_rows(tmp_path / "presentation.csv")] == ["male", "female"]


def test_non_empty_output_directory_is_rejected(run_cli, dataset):
    _, message = run_cli("evaluate", dataset, "--out", dataset)
    assert "not an empty directory" in message
