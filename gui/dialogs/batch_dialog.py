"""A dialog that edits, checks and runs a table of jobs, and previews their results."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import cast, override

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QProgressBar, QSplitter, QWidget

from engine.batch.journal import JOURNAL_FILE_NAME
from engine.io.tables import TABLE_SUFFIXES
from engine.rendering.framing import Framing
from gui.batch.document import JobDocument
from gui.batch.list_files import ListFileController
from gui.batch.photo_inspector import PhotoInspector
from gui.batch.preview_panel import PreviewPanel, PreviewRequest
from gui.batch.run_controller import RunController
from gui.batch.settings_form import SettingsForm
from gui.batch.table_model import STATUS_COLUMN_INDEX, JobTableModel
from gui.batch.table_panel import TablePanel
from gui.dialogs.review_dialog import ReviewDialog
from gui.session.session import Session
from gui.widgets.dropped_paths import get_dropped_paths
from gui.widgets.error_bar import ErrorBar
from gui.widgets.factories import STRETCH, create_button, create_column, create_label, create_row


class BatchDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle(self.tr("Batch"))
        self.setAcceptDrops(True)
        self._worker = worker = session.worker
        self.document = JobDocument(self, worker)
        self._inspector = PhotoInspector(self, worker)
        self.model = JobTableModel(self.document, self._inspector)
        self._files = ListFileController(self, worker, self.document)
        self.runner = RunController(worker, self.model)

        self.error_bar = ErrorBar()
        # The panels are created with their parents, since reparenting restyles all descendants.
        self.form = SettingsForm(self, session, self.document, self._files)
        self._splitter = QSplitter(self, childrenCollapsible=False)
        self.table_panel = TablePanel(self._splitter, worker, self.model, self._files)
        self.table = self.table_panel.view
        self.preview_panel = PreviewPanel(self._splitter, worker)
        self.summary_label = create_label()
        self.progress_bar = QProgressBar()
        self.progress_bar.setFixedWidth(260)
        self.review_button = create_button(self.tr("Review…"), self._open_review_dialog)
        self.check_button = create_button(
            self.tr("Check"), partial(self._start_batch, dry_run=True), self.tr("Write nothing")
        )
        self.run_button = create_button(
            self.tr("Run"),
            partial(self._start_batch, dry_run=False),
            self.tr("Rows that are done are not done again"),
            role="primary",
        )
        self.cancel_button = create_button(self.tr("Cancel"), self.runner.cancel_run)
        self._create_layout()
        self._connect_signals()
        self._update_controls()

    def add_paths(self, paths: list[Path]) -> None:
        """Open a single job list, or add the photos in files and directories."""
        self.error_bar.show_message("")
        if len(paths) == 1 and paths[0].suffix.lower() in TABLE_SUFFIXES:
            self._files.open_list(paths[0])
        else:
            self.table_panel.add_paths(paths)

    @override
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(get_dropped_paths(event)))

    @override
    def dropEvent(self, event: QDropEvent) -> None:
        self.add_paths(get_dropped_paths(event))

    @override
    def done(self, result: int) -> None:
        self.table.commit_open_editor()
        self._inspector.cancel_requests()
        super().done(result)

    def _create_layout(self) -> None:
        splitter = self._splitter
        splitter.addWidget(self.table_panel)
        splitter.addWidget(self.preview_panel)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([950, 300])
        buttons = self.review_button, self.check_button, self.cancel_button, self.run_button
        footer = create_row(self.summary_label, STRETCH, self.progress_bar, *buttons)
        self.setLayout(
            create_column(self.error_bar, self.form, splitter, footer, grow=splitter, margin=10)
        )
        self.resize(1280, 670)
        self.table.setFocus()

    def _connect_signals(self) -> None:
        self.document.error_occurred.connect(self.error_bar.show_message)
        self.document.replaced.connect(self._suggest_list_output_directory)
        self.table_panel.first_photos_added.connect(
            lambda directory: self.form.suggest_output_directory(directory / "Likeness results")
        )
        self.table.verticalScrollBar().valueChanged.connect(self._inspector.cancel_requests)
        self.table.doubleClicked.connect(self._review_status_cell)
        self.preview_panel.photo_view.face_selected.connect(self._set_face_number)
        self.runner.progressed.connect(self._show_progress)
        for signal in (
            self.model.dataChanged,
            self.model.modelReset,
            self.table.selectionModel().currentRowChanged,
        ):
            signal.connect(self._update_controls)

    def _suggest_list_output_directory(self) -> None:
        directory = None
        if list_file := self.document.list_file:
            directory = list_file.path.with_name(f"{list_file.path.stem} results")
            # A list that Run wrote is among its results, and resumes there.
            if not directory.exists() and list_file.path.with_name(JOURNAL_FILE_NAME).exists():
                directory = list_file.path.parent
        self.form.suggest_output_directory(directory)

    def _start_batch(self, *, dry_run: bool) -> None:
        form = self.form
        self.table.commit_open_editor()
        self.error_bar.show_message("")
        self._inspector.discard_problems()

        def save_and_start() -> None:
            with self.document.report_errors():
                output_directory = form.parse_path(form.output_directory_edit)
                start_run = partial(self.runner.start_run, dry_run=dry_run)
                if dry_run or not self.document.table.entries:
                    start_run()
                else:
                    self._files.save_generated_list(output_directory, start_run)

        with self.document.report_errors():
            if form.output_directory_edit.text():
                form.parse_path(form.output_directory_edit)
            # The list is read again, since the user may have corrected it in a spreadsheet.
            if form.jobs_file_edit.text().strip():
                self._files.open_list(form.parse_path(form.jobs_file_edit), save_and_start)
            elif list_file := self.document.list_file:
                self._files.open_list(list_file.path, save_and_start)
            else:
                save_and_start()

    def _get_current_row(self) -> int | None:
        row_index = self.table.currentIndex().row()
        return row_index if 0 <= row_index < len(self.document.table.entries) else None

    def _show_progress(self) -> None:
        self.progress_bar.setRange(0, self.runner.row_count)
        self.progress_bar.setValue(self.runner.finished_row_count)
        if not self.runner.is_running:
            self.table_panel.filter_rows()
        self._update_controls()

    def _update_controls(self) -> None:
        row_index = self._get_current_row()
        result = None if row_index is None else self.model.get_result(row_index)
        is_running = self.runner.is_running
        self.check_button.setEnabled(not is_running)
        self.run_button.setEnabled(not is_running)
        self.cancel_button.setEnabled(is_running)
        self.progress_bar.setVisible(is_running)
        self.review_button.setEnabled(not is_running and bool(result and result.review))
        self.summary_label.setText(self._format_summary())
        if row_index is None:
            self.preview_panel.show_row(None, None)
            return
        settings, status = self.document.settings, self.model.get_status(row_index)
        is_done = result and result.status == "done"
        request = PreviewRequest(
            self.model.get_job_row(row_index),
            cast(Framing, settings["framing"]),
            self.form.language_picker.languages,
            Path(settings["output_directory"], result.output_name) if result and is_done else None,
            is_renderable=status.kind == "ready" and not (result and result.is_reviewed),
        )
        self.preview_panel.show_row(request, status)

    def _format_summary(self) -> str:
        entries, results = self.document.table.entries, self.model.results
        counts = Counter(results[entry].status for entry in results.keys() & entries)
        counts_by_label = {
            self.tr("Rows"): len(entries),
            self.tr("Done"): counts["done"],
            self.tr("Ready"): counts["ready"],
            self.tr("Needs review"): counts["review"],
            self.tr("Failed"): counts["failed"],
        }
        return "    ".join(f"{label}: {count}" for label, count in counts_by_label.items() if count)

    def _set_face_number(self, number: int) -> None:
        if (row_index := self._get_current_row()) is not None:
            self.table.set_cells([(row_index, "face", str(number))])

    def _review_status_cell(self, index: QModelIndex) -> None:
        if index.column() == STATUS_COLUMN_INDEX:
            self.review_button.click()

    def _open_review_dialog(self) -> None:
        row_index = self._get_current_row()
        assert row_index is not None
        entry = self.document.table.entries[row_index]
        result = self.model.results[entry]
        output_directory = Path(self.document.settings["output_directory"])
        dialog = ReviewDialog(self, self._worker, output_directory, result)
        dialog.accepted.connect(partial(self.runner.mark_reviewed, entry, result))
        dialog.open()
