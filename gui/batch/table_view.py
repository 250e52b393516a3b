"""The batch table's view, with a spreadsheet's keys for editing many rows at once."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import override

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemDelegate,
    QTableView,
    QWidget,
)

from engine.batch.table_paste import compute_paste_changes, format_clipboard_text
from gui.batch.cell_delegate import CellDelegate
from gui.batch.column_texts import format_heading
from gui.batch.table_model import STATUS_COLUMN_INDEX, AnyIndex, JobTableModel
from gui.shortcuts import Shortcut, bind_shortcuts
from gui.widgets.factories import create_label, create_row

_ROW_HEIGHT_PX = 34
_ICON_PX = 30
_DEFAULT_MIN_WIDTH_PX = 100
_STATUS_WIDTH_PX = 130
_MIN_WIDTHS_PX = {"photo": 160, "sex": 72, "from_age": 0, "to_age": 0, "face": 0, "page": 0}
_HEADING_PADDING_PX = 20
_Key = QKeySequence.StandardKey


class JobTableView(QTableView):
    def __init__(self, model: JobTableModel) -> None:
        super().__init__(wordWrap=False)
        self.job_model = model
        self._document = model.document
        self.setModel(model)
        self.setItemDelegate(CellDelegate(model, self.fill_column))
        self.setAccessibleName(self.tr("Rows"))
        self.setTabKeyNavigation(False)  # Tab still moves from one open editor to the next.
        self.setIconSize(QSize(_ICON_PX, _ICON_PX))
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT_PX)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setStretchLastSection(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._add_action(self.tr("Undo"), self._document.undo_edit, _Key.Undo)
        self._add_action(self.tr("Redo"), self._document.redo_edit, "Ctrl+Y", "Ctrl+Shift+Z")
        self._add_action(self.tr("Copy"), self.copy_selection, _Key.Copy)
        self._add_action(self.tr("Paste"), self.paste_clipboard, _Key.Paste)
        self._add_action(self.tr("Fill down"), self.fill_down, "Ctrl+D")
        self._add_action(self.tr("Clear cells"), self.clear_cells, "Del", "Backspace")
        self._add_action(self.tr("Duplicate rows"), self.duplicate_rows)
        self._add_action(self.tr("Remove rows"), self.remove_rows, "Ctrl+-")
        # Rows have the job list's line numbers. Without this, line 1 would seem to be missing.
        self._header_line_label = create_label(role="hint")
        corner_button = self.findChild(QAbstractButton)
        assert corner_button
        corner_button.setLayout(create_row(self._header_line_label, margin=4))
        self._document.changed.connect(self._show_header_line_number)
        self._show_header_line_number()
        model.modelReset.connect(self._resize_columns)
        model.columnsInserted.connect(self._resize_columns)
        self._resize_columns()

    def get_selected_rows(self) -> set[int]:
        return {index.row() for index in self.selectedIndexes()}

    def set_cells(self, cells: Iterable[tuple[int, str, str]]) -> None:
        """Set each (row index, column, text), as one undo step."""
        changes: dict[int, dict[str, str]] = defaultdict(dict)
        for row_index, column, text in cells:
            changes[row_index][column] = text
        self._document.edit_table(lambda table: table.replace_cells(changes))

    def fill_column(self, index: AnyIndex, text: str) -> None:
        """Set `index` to `text`. If it is selected, also set its column in each selected row."""
        column = self.job_model.get_column(index)
        assert column is not None
        rows = self.get_selected_rows()
        if index.row() not in rows or column == "photo":
            rows = {index.row()}
        self.set_cells((row_index, column, text) for row_index in rows)

    def fill_down(self) -> None:
        """Copy each column's first selected cell to its others. The photos are left as they are."""
        first_texts: dict[str, str] = {}
        self.set_cells(
            (row, column, first_texts.setdefault(column, self.job_model.get_text(row, column)))
            for row, column in self._get_selected_cells()
            if column != "photo"
        )

    def clear_cells(self) -> None:
        if self.selectionModel().selectedRows():
            self.remove_rows()
        else:
            self.set_cells((row, column, "") for row, column in self._get_selected_cells())

    def duplicate_rows(self) -> None:
        self._document.edit_table(lambda table: table.duplicate_rows(self.get_selected_rows()))

    def remove_rows(self) -> None:
        rows = self.get_selected_rows()
        self.clearSelection()
        self._document.edit_table(lambda table: table.remove_rows(rows))

    def copy_selection(self) -> None:
        texts_by_row = defaultdict(list)
        for row, column in self._get_selected_cells():
            texts_by_row[row].append(self.job_model.get_text(row, column))
        QGuiApplication.clipboard().setText(format_clipboard_text(texts_by_row.values()))

    def paste_clipboard(self) -> None:
        model, indexes = self.job_model, self.selectedIndexes()
        top = min((index.row() for index in indexes), default=model.rowCount())
        left = min((index.column() for index in indexes), default=STATUS_COLUMN_INDEX)
        with self._document.report_errors():
            changes = compute_paste_changes(
                self._document.table,
                QGuiApplication.clipboard().text(),
                [row for row in range(top, model.rowCount()) if not self.isRowHidden(row)],
                model.columns[max(0, left - 1) :],
                self._get_selected_cells(),
            )
            self._document.edit_table(lambda table: table.replace_cells(changes))

    def commit_open_editor(self) -> None:
        if editor := self.indexWidget(self.currentIndex()):
            self.commitData(editor)
            self.closeEditor(editor, QAbstractItemDelegate.EndEditHint.NoHint)

    @override
    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        hints = QAbstractItemDelegate.EndEditHint
        self.setTabKeyNavigation(hint in (hints.EditNextItem, hints.EditPreviousItem))
        super().closeEditor(editor, hint)
        self.setTabKeyNavigation(False)
        if hint == hints.SubmitModelCache:  # Enter.
            self._move_down()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and self.state() != QTableView.State.EditingState:
            self._move_down()
        else:
            super().keyPressEvent(event)

    def _move_down(self) -> None:
        below = self.moveCursor(QTableView.CursorAction.MoveDown, Qt.KeyboardModifier.NoModifier)
        self.setCurrentIndex(below)

    def _get_selected_cells(self) -> list[tuple[int, str]]:
        """Return the row index and the column of each selected cell, in reading order."""
        indexes = sorted(self.selectedIndexes(), key=lambda index: (index.row(), index.column()))
        cells = ((index.row(), self.job_model.get_column(index)) for index in indexes)
        return [(row, column) for row, column in cells if column is not None]

    def _add_action(self, text: str, on_trigger: Callable[[], None], *keys: Shortcut) -> None:
        action = QAction(text, self, shortcutContext=Qt.ShortcutContext.WidgetShortcut)
        bind_shortcuts(action, *keys)
        action.triggered.connect(lambda: on_trigger())
        self.addAction(action)

    def _show_header_line_number(self) -> None:
        table = self._document.table
        self._header_line_label.setText(str(table.get_line_number(0) - 1) if table.entries else "")

    def _resize_columns(self) -> None:
        self.setColumnWidth(STATUS_COLUMN_INDEX, _STATUS_WIDTH_PX)
        for index, column in enumerate(self.job_model.columns, 1):
            heading_width = self.fontMetrics().horizontalAdvance(format_heading(column))
            min_width = _MIN_WIDTHS_PX.get(column, _DEFAULT_MIN_WIDTH_PX)
            self.setColumnWidth(index, max(heading_width + _HEADING_PADDING_PX, min_width))
