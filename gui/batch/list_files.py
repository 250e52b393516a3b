"""Opening and saving the job list of the batch dialog's table, without losing either's edits."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from engine.batch.job_table import JobTable
from engine.batch.jobs import parse_job_list, read_list_content
from engine.batch.table_recovery import ListFile
from engine.io.atomic_write import open_atomic
from engine.io.file_names import find_unused_path
from engine.io.hashing import hash_bytes
from engine.io.tables import TABLE_SUFFIXES
from gui.batch.document import JobDocument
from gui.widgets.prompts import prompt_choice, prompt_open_file, prompt_save_file
from gui.workers.context import WorkerContext
from gui.workers.task import Task, create_single_step
from gui.workers.thread import WorkerThread

type Callback = Callable[[], object]


class ListFileController(QObject):
    def __init__(self, dialog: QWidget, worker: WorkerThread, document: JobDocument) -> None:
        super().__init__(dialog)
        self._dialog = dialog
        self._worker = worker
        self._document = document
        self._save_task: Task | None = None

    def prompt_open_list(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in TABLE_SUFFIXES)
        name_filter = self.tr("Spreadsheets and CSV files ({})").format(patterns)
        prompt_open_file(self._dialog, self.tr("The job list"), name_filter, self.open_list)

    def prompt_save_list(self, on_saved: Callback = lambda: None) -> None:
        list_file = self._document.list_file
        stem = self.tr("{} edited").format(list_file.path.stem) if list_file else "jobs"
        save_list = partial(self._save_list_as, on_saved)
        prompt_save_file(
            self._dialog, self.tr("Save list"), {"CSV (*.csv)": "csv"}, stem, save_list
        )

    def clear_table(self) -> None:
        self._confirm_discard(partial(self._document.replace_document, JobTable(), None))

    def open_list(self, path: Path, on_ready: Callback = lambda: None) -> None:
        """Read `path` unless the table already reflects it, then call `on_ready`."""
        document = self._document
        known_file = document.list_file
        if known_file and known_file.path != path:
            known_file = None
        is_file_optional = known_file and (document.is_edited or known_file.is_generated)

        def read_list(_context: WorkerContext) -> tuple[JobTable, ListFile] | None:
            if is_file_optional and not path.exists():
                return None
            content = read_list_content(path)
            list_file = ListFile(path=path, digest=hash_bytes(content))
            if known_file and known_file.digest == list_file.digest:
                return None
            table = JobTable.create_from_rows(parse_job_list(content, path.name))
            _ = table.columns  # Caches a scan of every cell, which would block the GUI thread.
            return table, list_file

        def adopt_list(loaded: tuple[JobTable, ListFile] | None) -> None:
            if loaded is None:
                on_ready()
                return

            def use_file() -> None:
                document.replace_document(*loaded)
                on_ready()

            def use_table() -> None:
                document.mark_saved(*loaded)
                on_ready()

            if known_file and document.is_edited:
                message = self.tr("Both {} and this table have changed. Which do you want to use?")
                choices = {self.tr("This table"): use_table, self.tr("The file"): use_file}
                self._prompt_choice(message.format(path.name), choices)
            else:
                self._confirm_discard(use_file)

        task = Task(
            create_single_step(read_list),
            on_step=adopt_list,
            on_failure=document.error_occurred.emit,
            channel=self,
            title=self.tr("Reading the job list"),
        )
        self._worker.submit_task(task)

    def save_generated_list(self, output_directory: Path, on_ready: Callback) -> None:
        """Write a table that has no user's list into `output_directory`, then call `on_ready`."""
        list_file, is_edited = self._document.list_file, self._document.is_edited
        if list_file and not list_file.is_generated:
            on_ready()
            return
        table = self._document.table

        def write_list() -> ListFile:
            if list_file and not is_edited and list_file.path.exists():
                return list_file
            path = list_file.path if list_file else find_generated_list_path(output_directory)
            return _write_list(table, path, is_generated=True)

        self._submit_save(write_list, table, on_ready)

    def _save_list_as(self, on_saved: Callback, path: Path) -> None:
        document = self._document
        if path.suffix.lower() != ".csv":
            message = self.tr("A job list is saved as CSV, and not as {}. End the name in .csv.")
            document.error_occurred.emit(message.format(path.name))
            return
        if path.parent != document.list_directory:
            document.edit_table(lambda table: table.resolve_paths(document.list_directory))
            document.undo_tables = []  # Their relative paths would name other files.
        table = document.table = replace(document.table, file_line_numbers=None)
        self._submit_save(partial(_write_list, table, path), table, on_saved)

    def _submit_save(
        self, write_list: Callable[[], ListFile], table: JobTable, on_saved: Callback
    ) -> None:
        if self._save_task in self._worker.active_tasks:
            return  # A second click on Run would otherwise create a second list.
        self._save_task = Task(
            create_single_step(lambda _: write_list()),
            on_step=partial(self._document.mark_saved, table),
            on_success=on_saved,
            on_failure=self._document.error_occurred.emit,
            title=self.tr("Saving the job list"),
            is_uninterruptible=True,
        )
        self._worker.submit_task(self._save_task)

    def _confirm_discard(self, on_confirm: Callback) -> None:
        if not self._document.is_edited:
            on_confirm()
            return
        self._prompt_choice(
            self.tr("This table has changes that are not in a job list."),
            {
                self.tr("Save list…"): partial(self.prompt_save_list, on_confirm),
                self.tr("Discard them"): on_confirm,
            },
        )

    def _prompt_choice(self, message: str, choices: Mapping[str, Callback]) -> None:
        prompt_choice(self._dialog, message, {**choices, self.tr("Cancel"): None})


def find_generated_list_path(output_directory: Path) -> Path:
    return find_unused_path(output_directory, "jobs", ".csv")


def _write_list(table: JobTable, path: Path, *, is_generated: bool = False) -> ListFile:
    content = table.encode_csv()
    with open_atomic(path) as file:
        file.write(content)
    return ListFile(path=path, digest=hash_bytes(content), is_generated=is_generated)
