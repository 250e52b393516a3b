"""Checking and running the batch table, by the same code as `likeness batch`."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import cast

from PySide6.QtCore import QObject, QTimer, Signal

from engine.batch.config import BatchConfig, RowResult
from engine.batch.job_table import Entry
from engine.errors import UserError
from engine.languages import parse_languages
from engine.rendering.framing import Framing
from gui.batch.column_texts import localize_message
from gui.batch.list_files import find_generated_list_path
from gui.batch.table_model import JobTableModel
from gui.workers.context import WorkerContext
from gui.workers.task import Priority, Task
from gui.workers.thread import WorkerThread
lazy from engine.batch.runner import run_batch  # Imports torch.

_PROGRESS_INTERVAL_MS = 100  # A rerun skips thousands of rows per second.


class RunController(QObject):
    progressed = Signal()
    """Emitted when a run starts or ends, and periodically in between."""

    def __init__(self, worker: WorkerThread, model: JobTableModel) -> None:
        super().__init__(model)
        self._worker = worker
        self._model = model
        self._document = model.document
        self._task: Task | None = None
        self._settings: dict[str, str] = {}
        """The settings of the run that gave the model's results."""
        self.row_count = 0
        self.finished_row_count = 0
        self._progress_timer = QTimer(self, singleShot=True, interval=_PROGRESS_INTERVAL_MS)
        self._progress_timer.timeout.connect(self._publish_progress)
        self._document.changed.connect(self._discard_outdated_results)

    @property
    def is_running(self) -> bool:
        return self._task is not None

    def start_run(self, *, dry_run: bool) -> None:
        if self._task:
            return
        document = self._document
        table, list_file, list_directory = (
            document.table,
            document.list_file,
            document.list_directory,
        )
        settings = self._settings = document.settings
        output_directory = Path(settings["output_directory"])
        # As in a file, an empty row is not a job.
        entries = {
            index: entry for index, entry in enumerate(table.entries) if any(entry.cells.values())
        }

        def run_jobs(context: WorkerContext) -> Generator[tuple[Entry, RowResult] | None]:
            if not entries:
                raise UserError(self.tr("The table is empty. Add photos, or choose a job list."))
            config = BatchConfig(
                list_file.path if list_file else find_generated_list_path(output_directory),
                [
                    table.create_job_row(index, list_directory, settings["model"])
                    for index in entries
                ],
                output_directory,
                cast(Framing, settings["framing"]),
                dry_run=dry_run,
                languages=parse_languages(settings["languages"]),
            )
            line_numbers = (row.line_number for row in config.rows)
            entries_by_line = dict(zip(line_numbers, entries.values(), strict=True))
            with closing(run_batch(config, context.pipeline, context.detector)) as results:
                for result in results:
                    yield (entries_by_line[result.row.line_number], result) if result else None

        self.row_count, self.finished_row_count = len(entries), 0
        self._task = Task(
            run_jobs,
            on_step=self._record_step,
            on_success=self._finish_run,
            on_failure=self._finish_run,
            on_cancel=self._finish_run,
            priority=Priority.BACKGROUND,
            title=self.tr("Batch"),
        )
        self._worker.submit_task(self._task)
        self._model.results.clear()
        self._publish_progress()

    def cancel_run(self) -> None:
        if self._task:
            self._worker.cancel_task(self._task)
            self._finish_run()

    def mark_reviewed(self, entry: Entry, result: RowResult) -> None:
        message = self.tr("Reviewed. Run again to make the picture.")
        self._model.results[entry] = RowResult(result.row, "ready", message, is_reviewed=True)
        self._publish_progress()

    def _record_step(self, step: tuple[Entry, RowResult] | None) -> None:
        if step:
            self.finished_row_count += 1
            if self._settings == self._document.settings:
                self._model.results.update([step])
            if not self._progress_timer.isActive():
                self._progress_timer.start()

    def _finish_run(self, error_message: str = "") -> None:
        self._task = None
        if error_message:
            self._document.error_occurred.emit(localize_message(error_message))
        self._publish_progress()

    def _discard_outdated_results(self) -> None:
        if self._model.results and self._settings != self._document.settings:
            self._model.results.clear()
            self._publish_progress()

    def _publish_progress(self) -> None:
        self._model.refresh_cells()
        self.progressed.emit()
