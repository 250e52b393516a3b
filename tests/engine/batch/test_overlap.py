"""The concurrency of loading, rendering and writing in a batch."""

import csv
import threading
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image

from engine.batch import prefetching, row_processor, subject_loader
from engine.batch.config import BatchConfig
from engine.batch.jobs import read_jobs
from engine.batch.runner import run_batch
from engine.devices import get_cpu_device
from engine.faces.face import Face

FACE = Face(np.array([[10, 10], [20, 10], [15, 16], [11, 21], [19, 21]], float))
ROW_COUNT = 4
TIMEOUT_SECONDS = 30


@pytest.fixture(params=[1, 2], ids=["calling thread", "workers"])
def thread_count(request):
    previous_count = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield request.param
    torch.set_num_threads(previous_count)


@pytest.fixture
def batch(tmp_path, monkeypatch, thread_count):
    """Return a list with a photo for each row. `hooks[stage]` is called with the row index."""
    for index in range(ROW_COUNT):
        Image.new("L", (64, 32), index).save(tmp_path / f"{index}.png")
    rows = [f"{index}.png,F,40,65,{index}.png" for index in range(ROW_COUNT)]
    jobs_path = tmp_path / "jobs.csv"
    jobs_path.write_text("\n".join(["photo,sex,from_age,to_age,output", *rows]))
    config = BatchConfig(jobs_path, read_jobs(jobs_path), tmp_path / "out")
    hooks, calls = {}, []

    def run_stage(stage, pixels, result):
        calls.append((stage, threading.current_thread()))
        if stage in hooks:
            hooks[stage](int(pixels[0, 0, 0]))
        return result

    detector = SimpleNamespace(detect_faces=lambda pixels: run_stage("detect", pixels, [FACE]))
    pipeline = SimpleNamespace(
        device=get_cpu_device(),
        set_device=lambda _: None,
        validate_ages=lambda *_: None,
        run_on_subject=lambda *_: [],
        render_image=lambda subject, *_: run_stage("render", subject.photo, subject.photo),
    )
    monkeypatch.setattr(
        row_processor, "encode_result", lambda image, *_, **__: run_stage("encode", image, b"image")
    )
    monkeypatch.setattr(subject_loader, "get_photo_warnings", lambda _: [])
    monkeypatch.setattr(subject_loader, "create_framed_canvas", lambda *_, **__: None)

    def read_statuses():
        lines = config.results_path.read_text("utf-8-sig").splitlines()
        statuses = [row["status"] for row in csv.DictReader(lines)]
        written_names = {path.name for path in config.output_directory.glob("*.png")}
        assert written_names == {f"{i}.png" for i in range(ROW_COUNT) if statuses[i] == "done"}
        return statuses

    return SimpleNamespace(
        start_run=lambda: run_batch(config, pipeline, detector),
        read_statuses=read_statuses,
        output_directory=config.output_directory,
        hooks=hooks,
        calls=calls,
    )


def create_raising_hook(error_type, failing_index):
    def raise_error(index):
        if index == failing_index:
            raise error_type

    return raise_error


def test_three_stages_run_concurrently_and_results_keep_their_order(batch):
    barrier = threading.Barrier(3, timeout=TIMEOUT_SECONDS)
    for stage, row_index in (("encode", 0), ("render", 1), ("detect", 2)):
        batch.hooks[stage] = lambda index, expected=row_index: index == expected and barrier.wait()
    names = [result.output_name for result in filter(None, batch.start_run())]
    assert names == [f"{index}.png" for index in range(ROW_COUNT)]
    assert len(batch.calls) == 3 * ROW_COUNT


def test_workers_render_concurrently(batch, thread_count):
    barrier = threading.Barrier(thread_count, timeout=TIMEOUT_SECONDS)
    batch.hooks["render"] = lambda index: index < thread_count and barrier.wait()
    list(batch.start_run())
    assert len({thread for stage, thread in batch.calls if stage == "render"}) == thread_count


def test_file_created_after_rendering_is_not_replaced(batch):
    path = batch.output_directory / "1.png"
    batch.hooks["encode"] = lambda index: index == 1 and path.write_text("unrelated")
    statuses = [result.status for result in filter(None, batch.start_run())]
    assert (statuses, path.read_text()) == (["done", "failed", "done", "done"], "unrelated")


def test_rerun_loads_no_photo(batch):
    list(batch.start_run())
    batch.calls.clear()
    list(batch.start_run())
    assert batch.calls == []


def test_large_photos_are_not_overlapped(batch, monkeypatch):
    monkeypatch.setattr(prefetching, "_MAX_OVERLAPPED_MEGAPIXELS", 0.001)
    list(batch.start_run())
    assert {thread for _, thread in batch.calls} == {threading.current_thread()}
    assert batch.read_statuses() == ["done"] * ROW_COUNT


def test_cancellation_writes_only_the_yielded_rows_and_joins_threads(batch):
    with closing(batch.start_run()) as results:
        next(filter(None, results))
    assert batch.read_statuses() == ["done", "waiting", "waiting", "waiting"]
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("batch-")]


@pytest.mark.parametrize("stage", ["detect", "render", "encode"])
def test_memory_error_fails_only_its_row(batch, stage):
    batch.hooks[stage] = create_raising_hook(MemoryError, 1)
    list(batch.start_run())
    assert batch.read_statuses() == ["done", "failed", "done", "done"]


@pytest.mark.parametrize("stage", ["detect", "render", "encode"])
def test_unexpected_error_ends_run_after_recording_earlier_rows(batch, stage):
    batch.hooks[stage] = create_raising_hook(ZeroDivisionError, 2)
    with pytest.raises(ZeroDivisionError):
        list(batch.start_run())
    assert batch.read_statuses() == ["done", "done", "waiting", "waiting"]
