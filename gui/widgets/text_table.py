"""A read-only table of strings. It creates no per-cell objects, so it scales to many rows."""

from collections.abc import Sequence
from typing import override

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QTableView

_ROOT_INDEX = QModelIndex()


class _TextTableModel(QAbstractTableModel):
    def __init__(self, headers: Sequence[str]) -> None:
        super().__init__()
        self.headers = headers
        self.rows: list[Sequence[str]] = []

    @override
    def rowCount(self, parent: QModelIndex | QPersistentModelIndex = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.rows)

    @override
    def columnCount(self, parent: QModelIndex | QPersistentModelIndex = _ROOT_INDEX) -> int:
        return len(self.headers)

    @override
    def data(
        self, index: QModelIndex | QPersistentModelIndex, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        if role == Qt.ItemDataRole.DisplayRole:
            return self.rows[index.row()][index.column()]
        return None

    @override
    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        if orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole:
            return self.headers[section]
        return None


class TextTable(QTableView):
    def __init__(self, accessible_name: str, column_widths: dict[str, int]) -> None:
        """`column_widths` maps each header to a width in pixels. The last column stretches."""
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self._model = _TextTableModel(list(column_widths))
        self.setModel(self._model)
        self.setAccessibleName(accessible_name)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(24)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        for index, width in enumerate(column_widths.values()):
            self.setColumnWidth(index, width)

    @property
    def rows(self) -> list[Sequence[str]]:
        return self._model.rows

    def set_rows(self, rows: Sequence[Sequence[str]]) -> None:
        """Replace all rows. Equal rows keep the selection and the scroll position."""
        if rows != self._model.rows:
            self._model.beginResetModel()
            self._model.rows = list(rows)
            self._model.endResetModel()

    def get_selected_row(self) -> int | None:
        return next((index.row() for index in self.selectionModel().selectedRows()), None)
