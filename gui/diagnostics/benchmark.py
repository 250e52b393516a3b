"""Latency, frame rate and memory measurements of a real main window."""

import statistics
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from engine.ages import AGE_GROUPS, MAX_AGE, MIN_TARGET_AGE
from engine.benchmark.timing import BenchmarkContext, Measurement, Workload, measure_milliseconds
from gui.diagnostics.action_timer import ActionTimer
from gui.diagnostics.driver import WindowDriver, open_driven_window
from gui.diagnostics.inputs import TRANSLATED_POSTER, edit_psd
lazy from gui.diagnostics.brush_benchmark import measure_brushes
lazy from gui.diagnostics.feature_benchmark import measure_features, measure_workbook
lazy from gui.wizard.history import MetricSeries
lazy from gui.wizard.plots import MetricPlots

_MEGAPIXELS_BY_LABEL = {"a small photo": 0.3, "24 MP": 24}
_TIMELINE_TAB_INDEX = 0
_AGE_GRID_TAB_INDEX = 1
_PLOT_POINT_COUNT = 1_000_000


def measure_window(context: BenchmarkContext) -> Iterator[Measurement]:
    with open_driven_window(context.device_choice) as driver:
        driver.wait_until(driver.window.windowHandle().isExposed)
        driver.window.repaint()
        yield Measurement(
            "Window painted before torch has loaded", "torch" not in sys.modules, "(1 is yes)"
        )
        driver.window.start_worker()
        driver.wait_until_idle()
        timers = [
            ActionTimer(driver, context, label, context.create_photo(megapixels))
            for label, megapixels in _MEGAPIXELS_BY_LABEL.items()
        ]
        driver.longest_stall_ms = 0
        for timer in timers:
            yield from _measure_photo(timer)
            yield from _measure_exports(timer)
        yield _pop_longest_stall(driver, "Longest stall of the event loop")
        for timer in timers:
            yield from measure_features(timer)
            yield from measure_brushes(timer)
        yield _pop_longest_stall(driver, "Longest stall with the features and brushes")
        _switch_tabs(driver)
        yield _pop_longest_stall(driver, "Longest stall when switching tabs")
        _open_dialogs(driver)
        yield _pop_longest_stall(driver, "Longest stall when opening a dialog")
        yield _measure_plot_redraw()
        yield _measure_memory_growth(driver, timers[0].photo_path)
        yield measure_workbook(driver, context)
        yield _pop_longest_stall(driver, "Longest stall when opening the .xlsx")


def _pop_longest_stall(driver: WindowDriver, name: str) -> Measurement:
    stall_ms, driver.longest_stall_ms = driver.longest_stall_ms, 0
    return Measurement(name, stall_ms, "ms")


def _measure_photo(timer: ActionTimer) -> Iterator[Measurement]:
    driver = timer.driver
    open_ms = measure_milliseconds(lambda: driver.age_photo(timer.photo_path))
    driver.wait_until_idle()
    name = f"From opening {timer.photo_label} to its exact result"
    yield timer.context.compare_with_baseline(name, open_ms)
    yield from timer.measure_timeline_drag("")
    yield timer.report_duration("A nine-group CAIN row", _measure_age_grid_row(driver), 3)


def _measure_exports(timer: ActionTimer) -> Iterator[Measurement]:
    window = timer.driver.window
    exporter, session = window.exporter, window.session
    directory = timer.context.directory
    psd_path, case_path = directory / "look.psd", directory / "case.likeness"
    timer.driver.wait_for_exact_result()
    actions: dict[str, Workload] = {
        "Saving the picture": lambda: exporter.export_image(directory / "image.png"),
        "Pinning the look": window.pin_controller.pin_result,
        "Saving the poster": lambda: exporter.export_poster("a4", directory / "poster.pdf"),
        "Saving the report": lambda: exporter.export_report(
            session.case.pins[0], directory / "report.pdf"
        ),
        "Saving the case": lambda: window.case_files.store.save_case(case_path),
        "Saving the timeline's 90 frames": lambda: exporter.export_video(
            directory / "video.mp4", (MIN_TARGET_AGE, MAX_AGE)
        ),
        "Saving the PSD": lambda: exporter.export_psd(session.case.pins[0], psd_path),
    }
    for name, action in actions.items():
        yield timer.measure_tasks(name, action)
    edit_psd(psd_path)
    importer = window.workbench.pins_page.edit_importer
    yield timer.measure_tasks(
        "Bringing the PSD back", lambda: importer.import_file(session.case.pins[0], psd_path)
    )
    session.update_case("", poster=TRANSLATED_POSTER)
    yield timer.measure_tasks("Saving a bilingual poster", actions["Saving the poster"])


def _switch_tabs(driver: WindowDriver) -> None:
    workbench = driver.window.workbench
    driver.run_action(driver.window.pin_controller.pin_result)
    for tabs in (workbench.tabs, workbench.inspector):
        for index in (*range(tabs.count()), 0):
            driver.run_action(partial(tabs.setCurrentIndex, index))


def _open_dialogs(driver: WindowDriver) -> None:
    dialogs = driver.window.dialogs
    for show_dialog in (
        dialogs.show_batch_dialog,
        dialogs.show_models_dialog,
        dialogs.show_manual,
        dialogs.show_wizard,
    ):
        driver.run_action(show_dialog)
        driver.run_action(dialogs.close_all)


def _measure_age_grid_row(driver: WindowDriver) -> float:
    """Return the median time, in milliseconds, to render the first row of the age grid."""
    page = driver.window.workbench.result_page
    session = driver.window.session
    page.tabs.setCurrentIndex(_AGE_GRID_TAB_INDEX)
    driver.wait_until_idle()
    durations_ms: list[float] = []

    def render_first_row() -> None:
        # A new source age on each repetition prevents cache hits.
        session.update_photo("", age=str(30 + len(durations_ms)))
        driver.wait_until(
            lambda: all(tile.image for tile in page.age_grid.tiles[: len(AGE_GROUPS)])
        )

    session.set_scrubbing(True)  # Suppresses the exact preview, which would share the worker.
    for _ in range(5):
        durations_ms.append(measure_milliseconds(render_first_row))
        driver.wait_until_idle()
    page.tabs.setCurrentIndex(_TIMELINE_TAB_INDEX)
    session.set_scrubbing(False)
    return statistics.median(durations_ms)


def _measure_memory_growth(driver: WindowDriver, path: Path) -> Measurement:
    resident_mb = []
    for _ in range(200):
        driver.age_photo(path)
        resident_mb.append(psutil.Process().memory_info().rss / 1e6)
    growth_mb = resident_mb[-1] - resident_mb[19]
    return Measurement("Memory at the 200th photo, above that at the 20th", growth_mb, "MB")


def _measure_plot_redraw() -> Measurement:
    steps = np.arange(_PLOT_POINT_COUNT, dtype=np.float64)
    values = np.random.default_rng(0).random(_PLOT_POINT_COUNT)
    series = MetricSeries()
    series.extend(np.stack([steps, values]))
    plots = MetricPlots()
    plots.resize(1000, 500)
    plots.show()

    def redraw_plot() -> None:
        plots.show_series({"age": series})
        plots.grab()

    durations_ms = [measure_milliseconds(redraw_plot) for _ in range(9)]
    plots.close()
    return Measurement(
        "Redrawing a plot of a million points", statistics.median(durations_ms), "ms"
    )
