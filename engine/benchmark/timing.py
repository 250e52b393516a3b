"""Timing functions and the state that suites share. Importing this module does not import torch."""

import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
from PIL import Image

from engine.faces.alignment import FRAME_PX
from engine.images.decoding import read_photo
from engine.paths import SAMPLE_PHOTO_PATH

if TYPE_CHECKING:
    from engine.devices import Device, DeviceChoice

type Workload = Callable[[], object]

_BASELINE_SAMPLE_COUNT = 5
_MAX_BASELINE_AGE_SECONDS = 15


@dataclass(frozen=True)
class Measurement:
    name: str
    value: float
    unit: str = "ms"
    baseline_name: str = ""
    baseline_value: float | None = None
    baseline_frames: float | None = None
    """`value` in units of one baseline frame."""

    @property
    def speedup(self) -> float | None:
        return None if self.baseline_value is None else self.baseline_value / self.value


@dataclass
class BenchmarkContext:
    device_choice: "DeviceChoice"
    directory: Path
    """A temporary directory for inputs and outputs."""
    _frame_ms: float = field(default=math.nan, init=False)
    _frame_expiry_time: float = field(default=-math.inf, init=False)

    @cached_property
    def device(self) -> "Device":
        from engine.devices import select_device

        return select_device(self.device_choice)

    @cached_property
    def baseline_workload(self) -> Workload:
        """One forward pass of the baseline generator on a 256 px frame."""
        import torch

        from engine.benchmark.baseline import create_baseline_generator

        generator = create_baseline_generator().to(self.device.torch_device)
        frame = torch.rand(1, 3, FRAME_PX, FRAME_PX, device=self.device.torch_device)
        return torch.inference_mode()(lambda: generator(frame).cpu())

    def compare_with_baseline(
        self, name: str, elapsed_ms: float, frame_count: int = 1
    ) -> Measurement:
        """Return `elapsed_ms` with the time of `frame_count` baseline frames as its baseline.

        Consecutive rows share a baseline, so nothing may be running in the background.
        """
        if time.perf_counter() > self._frame_expiry_time:
            self._frame_ms = statistics.median(
                measure_milliseconds(self.baseline_workload) for _ in range(_BASELINE_SAMPLE_COUNT)
            )
            self._frame_expiry_time = time.perf_counter() + _MAX_BASELINE_AGE_SECONDS
        baseline_name = "a baseline frame" if frame_count == 1 else f"{frame_count} baseline frames"
        baseline_ms, baseline_frames = frame_count * self._frame_ms, elapsed_ms / self._frame_ms
        return Measurement(name, elapsed_ms, "ms", baseline_name, baseline_ms, baseline_frames)

    def create_photo(self, megapixels: float) -> Path:
        """Return the path of the sample photo resized to `megapixels`, writing it on first use."""
        path = self.directory / f"{megapixels}.jpg"
        if not path.exists():
            side_px = round(1000 * megapixels**0.5)
            pixels = cv2.resize(
                read_photo(SAMPLE_PHOTO_PATH), (side_px, side_px), interpolation=cv2.INTER_CUBIC
            )
            Image.fromarray(pixels).save(path, quality=92)
        return path


def measure_interleaved(
    name: str,
    workload: Workload,
    baseline_name: str,
    baseline: Workload,
    round_count: int,
    repeat_count: int,
) -> Measurement:
    """Return the median times of `workload` and `baseline`.

    A round runs `baseline` once and `workload` `repeat_count` times, so background load affects
    both. An additional warm-up round is discarded.
    """
    workload_times: list[float] = []
    baseline_times: list[float] = []
    for _ in range(round_count + 1):
        baseline_times.append(measure_milliseconds(baseline))
        workload_times.extend(measure_milliseconds(workload) for _ in range(repeat_count))
    workload_ms = statistics.median(workload_times[repeat_count:])
    baseline_ms = statistics.median(baseline_times[1:])
    return Measurement(name, workload_ms, "ms", baseline_name, baseline_ms)


def measure_milliseconds(workload: Workload) -> float:
    start_time = time.perf_counter()
    workload()
    return 1000 * (time.perf_counter() - start_time)
