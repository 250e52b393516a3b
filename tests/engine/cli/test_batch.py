import csv

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

from engine.batch import results_table, row_processor, subject_loader
from engine.batch.journal import FORMAT_VERSION
from engine.io.locks import lock_directory

HEADER = "photo,from_age,to_age,sex,output,face,presentation"


@pytest.fixture
def run_batch(run_cli, portrait, two_face_photo, save_image, tmp_path):
    save_image(portrait[:260], "one.png")
    save_image(two_face_photo, "two.png")

    def run_rows(*rows, directory_name="out", options=()):
        """Return the exit status and the rows of results.csv."""
        jobs_path = tmp_path / "jobs.csv"
        jobs_path.write_text("\n".join([HEADER, *rows]))
        output_directory = tmp_path / directory_name
        exit_status, _ = run_cli("batch", jobs_path, "--out", output_directory, *options)
        with (output_directory / "results.csv").open(encoding="utf-8-sig") as file:
            return exit_status, list(csv.DictReader(file))

    return run_rows


def test_row_output_equals_age_command_output(run_batch, run_cli, tmp_path):
    exit_status, results = run_batch("one.png,40,70,F", "one.png,40,70,F")
    age_options = "--from-age", 40, "--to-age", 70, "--sex", "female"
    run_cli("age", tmp_path / "one.png", *age_options, "--out", tmp_path / "a.png")
    assert exit_status == 0
    assert [result["output"] for result in results] == ["one-at-70.png", "one-at-70-2.png"]
    assert (tmp_path / "out/one-at-70.png").read_bytes() == (tmp_path / "a.png").read_bytes()


def test_invalid_rows_fail_without_stopping_batch(run_batch, tmp_path):
    expected = {
        "=1+1,40,70,F": ("failed", "could not be opened"),
        "two.png,40,70,F": ("review", "2 faces"),
        "two.png,40,70,F,good.jpg,2": ("done", ""),
        "one.png,40,60,F,GOOD.JPG": ("failed", "Line 4 writes"),
        "one.png,forty,70,F": ("failed", "from_age is"),
        "one.png,40,170,F": ("failed", "target age is 170"),
        "one.png,40,70,?": ("failed", "female or male"),
        "one.png,40,70,F,../x.png": ("failed", "plain file name"),
        "one.png,40,70,F,results.csv": ("failed", "End the name"),
        "one.png,40,70,F,,1.5": ("failed", "whole number"),
        "one.png,40,70,F,,,other": ("failed", "female or male"),
    }
    exit_status, results = run_batch(*expected)
    assert exit_status == 1
    for result, (status, message) in zip(results, expected.values(), strict=True):
        assert result["status"] == status
        assert message in result["message"]
    assert results[0]["photo"] == "'=1+1"
    assert {path.name for path in tmp_path.glob("out/[!.]*")} == {"good.jpg", "results.csv"}


def test_rerun_renders_only_changed_rows_despite_truncated_journal(run_batch, tmp_path):
    run_batch("one.png,40,70,F,a.png", "one.png,40,60,F,b.png")
    unchanged_path = tmp_path / "out/a.png"
    changed_path = tmp_path / "out/b.png"
    original_mtime = unchanged_path.stat().st_mtime_ns
    original_content = changed_path.read_bytes()
    with (tmp_path / "out/.likeness-batch.jsonl").open("a") as journal:
        journal.write('\n{"format": 1, "na')
    assert run_batch("one.png,40,70,F,a.png", "one.png,40,65,F,b.png")[0] == 0
    assert unchanged_path.stat().st_mtime_ns == original_mtime
    assert changed_path.read_bytes() != original_content


def test_journal_in_newer_format_is_rejected(run_batch, run_cli, tmp_path):
    run_batch("missing.png,40,70,F")
    (tmp_path / "out/.likeness-batch.jsonl").write_text(f'{{"format": {FORMAT_VERSION + 1}}}')
    exit_status, stderr = run_cli("batch", tmp_path / "jobs.csv", "--out", tmp_path / "out")
    assert exit_status == 2
    assert "newer Likeness" in stderr


def test_failed_row_moves_earlier_output_to_stale_directory(run_batch, tmp_path):
    run_batch("one.png,40,70,F,a.png")
    _, [result] = run_batch("two.png,40,70,F,a.png")
    assert "stale" in result["message"]
    assert [path.parent.name for path in tmp_path.glob("out/**/a.png")] == ["stale"]


def test_dry_run_reports_errors_and_writes_nothing(run_batch, run_cli, tmp_path):
    run_batch("one.png,40,70,F", "missing.png,40,70,F")
    output_directory = tmp_path / "new"
    argv = "batch", tmp_path / "jobs.csv", "--out", output_directory, "--dry-run"
    exit_status, stderr = run_cli(*argv)
    assert exit_status == 1
    assert stderr.startswith("Line 3:")
    assert not output_directory.exists()


def test_edited_output_is_replaced_only_with_overwrite(run_batch, tmp_path):
    run_batch("one.png,40,70,F,a.png")
    (tmp_path / "out/a.png").write_bytes(b"edited")
    _, [result] = run_batch("one.png,40,70,F,a.png")
    assert "--overwrite" in result["message"]
    assert (tmp_path / "out/a.png").read_bytes() == b"edited"
    assert run_batch("one.png,40,70,F,a.png", options=["--overwrite"])[0] == 0


def test_source_photo_of_another_row_is_never_overwritten(run_batch, tmp_path):
    original_content = (tmp_path / "two.png").read_bytes()
    rows = "one.png,40,70,F,two.png", "two.png,40,70,F,a.png,1"
    _, results = run_batch(*rows, directory_name=".", options=["--overwrite"])
    assert "source photo" in results[0]["message"]
    assert (tmp_path / "two.png").read_bytes() == original_content


def test_results_file_missing_from_journal_is_not_overwritten(run_batch, tmp_path):
    (tmp_path / "results.csv").write_text("unrelated\n1")
    assert run_batch("one.png,40,70,F", directory_name=".") == (2, [{"unrelated": "1"}])


def test_locked_output_directory_is_rejected(run_batch, tmp_path):
    run_batch("one.png,40,70,F")
    with lock_directory(tmp_path / "out"):
        assert run_batch("one.png,40,70,F")[0] == 2


def test_results_give_photo_and_age_notes_on_every_run(run_batch):
    _, [result] = run_batch("one.png,1,60,F")
    for note in ("The face is small", "very young child", "The gap is 59 years"):
        assert note in result["message"]
    assert run_batch("one.png,1,60,F") == (0, [result])


def test_face_on_later_page_is_found_unless_row_has_a_page(run_cli, portrait, save_image, tmp_path):
    pages = [Image.fromarray(portrait[:260])]
    save_image(Image.new("RGB", (64, 64)), "a.tif", save_all=True, append_images=pages)
    results_path = tmp_path / "out/results.csv"
    for page, expected in (("", "This is page 2 of 2"), ("1", "No face")):
        (tmp_path / "jobs.csv").write_text(f"photo,sex,from_age,to_age,page\na.tif,F,40,50,{page}")
        run_cli("batch", tmp_path / "jobs.csv", "--out", tmp_path / "out")
        assert expected in results_path.read_text("utf-8-sig")


def test_overwrite_replaces_output_without_stale_copy(run_batch, tmp_path):
    run_batch("one.png,40,70,F,a.png")
    assert run_batch("one.png,40,60,F,a.png", options=["--overwrite"])[0] == 0
    assert not (tmp_path / "out/stale").exists()


def test_results_file_is_current_while_batch_runs(run_batch, tmp_path, monkeypatch):
    rows = "one.png,40,70,F", "one.png,40,60,F"
    run_batch(*rows)
    observed_statuses = []

    def record_statuses(*_, **__):
        lines = (tmp_path / "out/results.csv").read_text("utf-8-sig").splitlines()
        observed_statuses.append([row["status"] for row in csv.DictReader(lines)])
        return b"image"

    monkeypatch.setattr(results_table, "_MAX_WRITE_TIME_FRACTION", float("inf"))
    monkeypatch.setattr(row_processor, "encode_result", record_statuses)
    run_batch(*rows, options=["--overwrite"])
    assert observed_statuses == [["waiting", "waiting"], ["done", "waiting"]]


@pytest.mark.parametrize(
    "allocate_too_much",
    [
        lambda: np.empty(2**60, np.uint8),
        lambda: torch.empty(2**60, dtype=torch.uint8),
        lambda: cv2.resize(np.zeros((1, 1), np.uint8), (2**30, 2**30)),
    ],
    ids=["numpy", "torch", "opencv"],
)
def test_row_that_exhausts_memory_fails_alone(run_batch, monkeypatch, allocate_too_much):
    decode_source_photo = subject_loader.decode_source_photo

    def decode_or_fail(file, name, preprocessing):
        if name == "two.png":
            allocate_too_much()
        return decode_source_photo(file, name, preprocessing)

    monkeypatch.setattr(subject_loader, "decode_source_photo", decode_or_fail)
    exit_status, results = run_batch("two.png,40,70,F", "one.png,40,70,F")
    assert (exit_status, [result["status"] for result in results]) == (1, ["failed", "done"])
    assert "not enough memory for two.png" in results[0]["message"]
