"""End-to-end time and peak memory of commands, each run in a subprocess."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

import psutil

from engine.benchmark.timing import (
    BenchmarkContext,
    Measurement,
    measure_interleaved,
    measure_milliseconds,
)
from engine.errors import UserError
from engine.process import build_cli_command

_BATCH_PHOTO_COUNT = 50
_BATCH_TARGET_AGES = (50, 60, 70)
_POLL_INTERVAL_SECONDS = 0.01


def measure_commands(context: BenchmarkContext) -> Iterator[Measurement]:
    yield from _measure_age_command(context)
    yield _measure_batch_command(context)


def _measure_age_command(context: BenchmarkContext) -> Iterator[Measurement]:
    small_command = _build_age_command(context, megapixels=0.3)
    large_command = _build_age_command(context, megapixels=48)
    if not getattr(sys, "frozen", False):  # A frozen app has no interpreter to run the baseline.
        import_command = [sys.executable, "-c", "import torch, torchvision"]
        yield measure_interleaved(
            "likeness age, a small photo",
            lambda: _measure_peak_megabytes(small_command),
            "importing torch and torchvision",
            lambda: _measure_peak_megabytes(import_command),
            round_count=3,
            repeat_count=1,
        )
    start_time = time.perf_counter()
    large_peak = _measure_peak_megabytes(large_command)
    elapsed_ms = 1000 * (time.perf_counter() - start_time)
    yield context.compare_with_baseline("likeness age, 48 MP", elapsed_ms)
    small_peak = _measure_peak_megabytes(small_command)
    yield Measurement("Peak memory for 48 MP, above a small photo's", large_peak - small_peak, "MB")


def _build_age_command(context: BenchmarkContext, megapixels: float) -> list[str]:
    argv = ["age", context.create_photo(megapixels), "--from-age", "40", "--to-age", "70"]
    argv += ["--sex", "female", "--device", context.device_choice]
    argv += ["--out", context.directory / "aged.png", "--overwrite"]
    return build_cli_command(*argv)


def _measure_batch_command(context: BenchmarkContext) -> Measurement:
    rows = []
    for index in range(_BATCH_PHOTO_COUNT):
        photo_name = f"copy {index}.jpg"
        shutil.copyfile(context.create_photo(0.2), context.directory / photo_name)
        rows += [f"{photo_name},40,{to_age},F" for to_age in _BATCH_TARGET_AGES]
    jobs_path = context.directory / "jobs.csv"
    jobs_path.write_text("\n".join(["photo,from_age,to_age,sex", *rows]))
    command = build_cli_command(
        "batch", jobs_path, "--out", context.directory / "batch", "--device", context.device_choice
    )
    elapsed_ms = measure_milliseconds(lambda: _measure_peak_megabytes(command))
    return context.compare_with_baseline(f"likeness batch, {len(rows)} rows", elapsed_ms, len(rows))


def _measure_peak_megabytes(command: list[str]) -> float:
    """Run `command` to completion and return its peak resident memory."""
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    peak_bytes = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak_bytes = max(peak_bytes, process.memory_info().rss)
        time.sleep(_POLL_INTERVAL_SECONDS)
    if exit_status := process.wait():
        raise UserError(
            f"A benchmarked command exited with status {exit_status}. See its message above."
        )
    return peak_bytes / 1e6
