"""A format 1 batch directory resumes."""

import shutil

import pytest

from engine.models import digests


@pytest.fixture
def output_directory(fixture_directory, tmp_path):
    return shutil.copytree(fixture_directory / "batch", tmp_path / "batch") / "output"


@pytest.fixture
def resume_batch(run_cli, output_directory):
    def rerun_batch(model="cain-v1"):
        """Return the status of each row."""
        argv = "batch", output_directory.parent / "jobs.csv", "--out", output_directory
        run_cli(*argv, "--framing", "photo", "--device", "cpu", "--model", model)
        lines = (output_directory / "results.csv").read_text("utf-8-sig").splitlines()
        return [line.split(",")[2] for line in lines[1:]]

    return rerun_batch


def get_image_timestamps(directory):
    return {path.name: path.stat().st_mtime_ns for path in directory.glob("*.*g")}


def test_finished_rows_are_not_rendered_again(resume_batch, output_directory):
    timestamps = get_image_timestamps(output_directory)
    assert len(timestamps) == 3
    assert resume_batch() == ["done", "done", "done", "review"]
    assert get_image_timestamps(output_directory) == timestamps


def test_face_chosen_in_review_is_used_for_a_missing_output(resume_batch, output_directory):
    (output_directory / "chosen.jpg").unlink()
    assert resume_batch() == ["done", "done", "done", "review"]
    assert (output_directory / "chosen.jpg").exists()


def test_names_and_chosen_face_survive_row_inserted_after_upgrade(resume_batch, output_directory):
    timestamps = get_image_timestamps(output_directory)
    resume_batch()
    jobs_path = output_directory.parent / "jobs.csv"
    header, *rows = jobs_path.read_text().splitlines()
    jobs_path.write_text("\n".join([header, "missing.jpg,40,70,F", *reversed(rows)]))
    assert resume_batch() == ["failed", "review", "done", "done", "done"]
    assert get_image_timestamps(output_directory) == timestamps


def test_finished_rows_are_rendered_again_after_renderer_change(
    resume_batch, output_directory, monkeypatch
):
    timestamps = get_image_timestamps(output_directory)
    monkeypatch.setattr(digests, "RENDERER_VERSION", digests.RENDERER_VERSION + 1)
    assert resume_batch() == ["done", "done", "done", "review"]
    assert not get_image_timestamps(output_directory).items() & timestamps.items()


def test_current_default_model_renders_again_and_keeps_earlier_images(
    resume_batch, output_directory
):
    earlier_images = {path.read_bytes() for path in output_directory.glob("*.*g")}
    assert resume_batch(model="cain") == ["done", "done", "done", "review"]
    stale_images = {path.read_bytes() for path in (output_directory / "stale").iterdir()}
    assert stale_images == earlier_images
