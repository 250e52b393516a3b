"""The batch table with its toolbar, and the hint that replaces it while it is empty."""

from collections.abc import Generator, Sequence
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from engine.batch.photo_search import find_photos
from gui.batch.list_files import ListFileController
from gui.batch.table_model import JobTableModel
from gui.batch.table_view import JobTableView
from gui.batch.template_dialog import TemplateDialog
from gui.widgets.factories import STRETCH, create_button, create_column, create_label, create_row
from gui.widgets.prompts import prompt_directory, prompt_open_photos
from gui.workers.context import WorkerContext
from gui.workers.task import Task
from gui.workers.thread import WorkerThread


class TablePanel(QWidget):
    first_photos_added = Signal(Path)
    """The directory of the first file or directory that was added to an empty table."""

    def __init__(
        self, parent: QWidget, worker: WorkerThread, model: JobTableModel, files: ListFileController
    ) -> None:
        super().__init__(parent)
        self._worker = worker
        self._model = model
        self._document = document = model.document
        self.view = view = JobTableView(model)
        self.add_photos_button = create_button(
            self.tr("Add photos…"),
            lambda: prompt_open_photos(self, self.tr("Photos"), self.add_paths),
            icon="image-plus-outline",
        )
        self.add_directory_button = create_button(
            self.tr("Add a folder…"),
            lambda: prompt_directory(self, self.tr("Photos"), lambda path: self.add_paths([path])),
            icon="folder-plus-outline",
        )
        self.template_button = create_button(
            self.tr("Template…"),
            self._prompt_template,
            self.tr("Give the selected rows the hair and clothes of an adult's portrait"),
            icon="account-tie-outline",
        )
        self.fill_button = create_button(
            self.tr("Fill down"),
            view.fill_down,
            self.tr("Copy the first selected cell (Ctrl+D)"),
            icon="arrow-collapse-down",
        )
        self.duplicate_button = create_button(
            self.tr("Duplicate"),
            view.duplicate_rows,
            self.tr("For another age or person"),
            icon="content-duplicate",
        )
        self.remove_button = create_button(
            self.tr("Remove"),
            view.remove_rows,
            self.tr("Remove the rows. No file is deleted."),
            icon="table-row-remove",
        )
        self.undo_button = create_button(self.tr("Undo"), document.undo_edit, icon="undo")
        self.clear_button = create_button(
            self.tr("New table"), files.clear_table, icon="table-plus"
        )
        self.all_columns_checkbox = QCheckBox(self.tr("All columns"))
        self.all_columns_checkbox.toggled.connect(model.set_shows_all_columns)
        self.problems_only_checkbox = QCheckBox(self.tr("Only the rows that need attention"))
        self.problems_only_checkbox.setToolTip(self.tr("After Check or Run"))
        self.problems_only_checkbox.toggled.connect(self.filter_rows)
        self._row_buttons = (
            self.template_button,
            self.fill_button,
            self.duplicate_button,
            self.remove_button,
        )
        self._create_layout()
        document.changed.connect(self._update_controls)
        view.selectionModel().selectionChanged.connect(self._update_controls)
        for signal in (model.modelReset, model.rowsInserted, model.rowsRemoved):
            signal.connect(self.filter_rows)
        self.filter_rows()
        self._update_controls()

    def add_paths(self, paths: Sequence[Path]) -> None:
        """Append a row for each photo in `paths` or below them."""

        def search_paths(_: WorkerContext) -> Generator[tuple[list[Path], Path] | None]:
            photos = yield from find_photos(paths)
            yield photos, paths[0] if paths[0].is_dir() else paths[0].parent

        task = Task(
            search_paths,
            on_step=lambda found: self._append_photos(*found) if found else None,
            on_failure=self._document.error_occurred.emit,
            title=self.tr("Finding photos"),
        )
        self._worker.submit_task(task)

    def filter_rows(self) -> None:
        """Hide the rows that passed the latest Check or Run, if the filter is on."""
        is_filtered = self.problems_only_checkbox.isChecked()
        self.problems_only_checkbox.setEnabled(is_filtered or bool(self._model.results))
        if not (is_filtered or self.view.verticalHeader().sectionsHidden()):
            return
        for index in range(self._model.rowCount()):
            result = self._model.get_result(index) if is_filtered else None
            self.view.setRowHidden(index, bool(result and result.succeeded))

    @cached_property
    def _template_dialog(self) -> TemplateDialog:
        return TemplateDialog(self, self._worker, self._set_template)

    def _create_layout(self) -> None:
        hint = self.tr(
            "Drop photos or a folder here.\n\nThen give each one the sex, and the ages or the "
            "dates. You can paste them from a spreadsheet."
        )
        self._hint_label = create_label(hint, "hint", wrap=True)
        self._hint_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._hint_label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.view.viewport().setLayout(create_column(self._hint_label, margin=40))
        toolbar = create_row(
            self.add_photos_button,
            self.add_directory_button,
            STRETCH,
            *self._row_buttons,
            self.undo_button,
            self.clear_button,
        )
        options = create_row(self.all_columns_checkbox, self.problems_only_checkbox, STRETCH)
        self.setLayout(create_column(toolbar, self.view, options, grow=self.view))

    def _append_photos(self, photos: list[Path], directory: Path) -> None:
        document = self._document
        row_count = len(document.table.entries)
        document.edit_table(lambda table: table.append_photos(photos, document.list_directory))
        if len(document.table.entries) == row_count:
            document.error_occurred.emit(self.tr("Those photos are already in the table."))
            return
        if not (row_count or document.list_file):
            self.first_photos_added.emit(directory)
        self.view.setCurrentIndex(
            self._model.index(row_count, 1 + self._model.columns.index("sex"))
        )
        self.view.setFocus()

    def _prompt_template(self) -> None:
        self._template_dialog.prompt_template()

    def _set_template(self, path: Path) -> None:
        self.view.set_cells((row, "template", str(path)) for row in self.view.get_selected_rows())

    def _update_controls(self) -> None:
        document = self._document
        for button in self._row_buttons:
            button.setEnabled(self.view.selectionModel().hasSelection())
        self.undo_button.setEnabled(bool(document.undo_tables))
        self.clear_button.setEnabled(bool(document.table.entries or document.list_file))
        self._hint_label.setVisible(not document.table.entries)
