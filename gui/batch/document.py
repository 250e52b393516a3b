"""The batch dialog's table as a document: its undo history, job list file and autosave."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal

from engine.batch.job_table import CellChanges, JobTable
from engine.batch.table_recovery import ListFile, TableRecovery, TableState
from engine.errors import UserError
from gui.workers.context import WorkerContext
from gui.workers.task import Task, create_single_step
from gui.workers.thread import WorkerThread

_MAX_UNDO_STEP_COUNT = 200


class JobDocument(QObject):
    changed = Signal()
    replaced = Signal()
    """Emitted after `changed` if another job list or a new table was opened."""
    error_occurred = Signal(str)

    def __init__(self, parent: QObject, worker: WorkerThread) -> None:
        super().__init__(parent)
        self._worker = worker
        self._recovery = TableRecovery()
        worker.finished.connect(self._recovery.release_lock, Qt.ConnectionType.DirectConnection)
        state = self._latest_state = self._written_state = self._recovery.restored_state
        self.table = state.table
        self.list_file = state.list_file
        self.settings = state.settings
        """The dialog's other entries, such as "output_directory"."""
        self._saved_table = None if state.is_edited else state.table
        self.undo_tables: list[JobTable] = []
        self.redo_tables: list[JobTable] = []
        self._uncommitted_changes: CellChanges = {}

    @property
    def is_edited(self) -> bool:
        """Whether the table has rows, and differs from `list_file`."""
        saved_entries = self._saved_table.entries if self._saved_table else ()
        return bool(self.table.entries) and self.table.entries != saved_entries

    @property
    def list_directory(self) -> Path:
        """The base of relative paths. Run writes a new table's list to the output directory."""
        if self.list_file:
            return self.list_file.path.parent
        return Path(self.settings.get("output_directory") or Path.home())

    def edit_table(self, edit: Callable[[JobTable], JobTable]) -> None:
        """Replace the table with `edit` of it, as one undo step."""
        if (table := edit(self.table)).entries != self.table.entries:
            self.undo_tables = [*self.undo_tables[1 - _MAX_UNDO_STEP_COUNT :], self.table]
            self.redo_tables = []
            self.table = table
            self._publish_change()

    def undo_edit(self) -> None:
        self._restore_table(self.undo_tables, self.redo_tables)

    def redo_edit(self) -> None:
        self._restore_table(self.redo_tables, self.undo_tables)

    def replace_document(self, table: JobTable, list_file: ListFile | None) -> None:
        self.table = table
        self.undo_tables, self.redo_tables = [], []
        previous_file = self.list_file
        self.mark_saved(table, list_file)
        if not (previous_file and list_file and previous_file.path == list_file.path):
            self.replaced.emit()

    def mark_saved(self, table: JobTable, list_file: ListFile | None) -> None:
        """Record that `list_file` holds `table`, which later edits may already have replaced."""
        self._saved_table, self.list_file = table, list_file
        self._publish_change()

    def set_settings(self, settings: dict[str, str]) -> None:
        if settings != self.settings:
            self.settings = settings
            self._publish_change()

    def set_uncommitted_changes(self, changes: CellChanges) -> None:
        """Autosave the text of an open cell editor. `table` and the undo history do not change."""
        if changes != self._uncommitted_changes:
            self._uncommitted_changes = changes
            self._submit_autosave()

    @contextmanager
    def report_errors(self) -> Iterator[None]:
        """Catch a `UserError` and emit its message."""
        try:
            yield
        except UserError as error:
            self.error_occurred.emit(str(error))

    def _restore_table(self, source: list[JobTable], destination: list[JobTable]) -> None:
        if source:
            destination.append(self.table)
            self.table = source.pop()
            self._publish_change()

    def _publish_change(self) -> None:
        self._submit_autosave()
        self.changed.emit()

    def _submit_autosave(self) -> None:
        changes = self._uncommitted_changes
        self._latest_state = TableState.model_construct(
            table=self.table.replace_cells(changes),
            list_file=self.list_file,
            is_edited=self.is_edited or bool(changes),
            settings=self.settings,
        )
        task = Task(
            create_single_step(self._write_latest_state),
            on_failure=self.error_occurred.emit,
            is_uninterruptible=True,
        )
        self._worker.submit_task(task)

    def _write_latest_state(self, _context: WorkerContext) -> None:
        """Run on the worker thread. Of several queued tasks, only the first has to write."""
        if (state := self._latest_state) is not self._written_state:
            self._recovery.write_state(state)
            self._written_state = state
