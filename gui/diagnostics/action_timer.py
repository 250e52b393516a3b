"""Timing of a user's actions on one photo in a driven window."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from engine.benchmark.timing import BenchmarkContext, Measurement, Workload, measure_milliseconds
from gui.diagnostics.driver import WindowDriver

_DRAG_SECONDS = 3
_MOUSE_REPORT_INTERVAL_SECONDS = 0.008  # A 125 Hz mouse.


@dataclass(frozen=True)
class ActionTimer:
    driver: WindowDriver
    context: BenchmarkContext
    photo_label: str
    """Appended to the name of each measurement."""
    photo_path: Path

    def report_duration(self, name: str, elapsed_ms: float, frame_count: int = 1) -> Measurement:
        """Wait for the background tasks, which would slow the baseline, and compare with it."""
        self.driver.wait_until_idle()
        name = f"{name}, {self.photo_label}"
        return self.context.compare_with_baseline(name, elapsed_ms, frame_count)

    def measure_call(self, name: str, workload: Workload) -> Measurement:
        """Time `workload`, which waits for its own result."""
        self.driver.wait_until_idle()
        return self.report_duration(name, measure_milliseconds(workload))

    def measure_tasks(self, name: str, action: Workload) -> Measurement:
        """Time `action` and the tasks that it submits."""
        return self.measure_call(name, lambda: self.driver.run_action(action))

    def measure_timeline_drag(self, name_suffix: str) -> Iterator[Measurement]:
        frame_rate = _measure_drag_frame_rate(self.driver)
        release_ms = measure_milliseconds(self.driver.wait_for_exact_result)
        name = f"Dragging the timeline{name_suffix}, {self.photo_label}"
        yield Measurement(name, frame_rate, "frames/s")
        yield self.report_duration(f"From release to the exact frame{name_suffix}", release_ms)


def _measure_drag_frame_rate(driver: WindowDriver) -> float:
    """Sweep the slider between ages 5 and 85, and return the distinct frames shown per second."""
    page = driver.window.workbench.result_page
    slider = page.timeline.slider
    start_time = time.perf_counter()
    last_move_seconds = 0.0
    frame_keys = set()

    def advance_drag() -> bool:
        nonlocal last_move_seconds
        elapsed_seconds = time.perf_counter() - start_time
        if elapsed_seconds > last_move_seconds + _MOUSE_REPORT_INTERVAL_SECONDS:
            last_move_seconds = elapsed_seconds
            slider.set_value(45 + 40 * math.sin(2 * elapsed_seconds))
        image = page.result_view.image
        frame_keys.add(image.cacheKey() if image else 0)
        return elapsed_seconds > _DRAG_SECONDS

    slider.setSliderDown(True)
    driver.wait_until(advance_drag)
    slider.setSliderDown(False)
    return (len(frame_keys) - 1) / _DRAG_SECONDS
