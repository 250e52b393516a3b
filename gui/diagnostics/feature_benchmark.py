"""Latency of the face search, the portrait's optional features, and a large job list."""

from collections.abc import Iterator
from datetime import date
from functools import partial

from engine.benchmark.timing import BenchmarkContext, Measurement, measure_milliseconds
from engine.benchmark.xlsx import Cell, encode_xlsx
from engine.studio.parameters import Studio
from gui.diagnostics.action_timer import ActionTimer
from gui.diagnostics.driver import WindowDriver
from gui.diagnostics.inputs import write_mirrored_photo
from gui.workers.task import Task, create_single_step

_WORKBOOK_ROW_COUNT = 50_000


def measure_features(timer: ActionTimer) -> Iterator[Measurement]:
    """Time each feature from its first use on the photo to the exact result."""
    driver = timer.driver
    template_path = write_mirrored_photo(timer.photo_path, timer.context.directory)
    driver.age_photo(timer.photo_path)
    yield timer.measure_tasks("The full face search", partial(_submit_face_search, driver))
    yield timer.measure_call(
        "Closing the mouth", lambda: driver.set_controls(studio=Studio(mouth="closed"))
    )
    yield timer.measure_call(
        "Choosing a backdrop", lambda: driver.set_controls(studio=Studio(backdrop="blue"))
    )
    driver.set_controls(studio=Studio())
    yield timer.measure_call("Choosing a template", lambda: driver.select_template(template_path))
    yield from timer.measure_timeline_drag(" with a template")
    yield timer.measure_call("Adding a resemblance", driver.set_resemblance_to_template)
    driver.set_controls(template=None, resemblance=None)


def measure_workbook(driver: WindowDriver, context: BenchmarkContext) -> Measurement:
    """Time the batch dialog from opening a large workbook to showing its rows."""
    path = context.directory / "jobs.xlsx"
    photo_name = context.create_photo(0.3).name
    rows: list[list[Cell]] = [["photo", "sex", "birth_date", "from_age", "to_age", "output"]]
    rows += (
        [photo_name, "F", date(1970, 1, 1), 40, 50 + index % 40, f"row {index}"]
        for index in range(_WORKBOOK_ROW_COUNT)
    )
    path.write_bytes(encode_xlsx({"Jobs": rows}))
    dialog = driver.window.dialogs.show_batch_dialog()
    driver.wait_until_idle()
    driver.longest_stall_ms = 0

    def open_workbook() -> None:
        dialog.add_paths([path])
        driver.wait_until(lambda: dialog.model.rowCount() == _WORKBOOK_ROW_COUNT)

    elapsed_ms = measure_milliseconds(open_workbook)
    driver.wait_until_idle()
    name = f"Opening an .xlsx of {_WORKBOOK_ROW_COUNT:,} rows"
    return context.compare_with_baseline(name, elapsed_ms)


def _submit_face_search(driver: WindowDriver) -> None:
    subject = driver.window.session.subject
    assert subject
    steps = create_single_step(lambda context: context.detector.detect_faces(subject.photo))
    driver.window.worker.submit_task(Task(steps))
