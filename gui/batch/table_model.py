"""The Qt model of the batch table: a status column, followed by the job list's columns."""

import html
from contextlib import suppress
from pathlib import PureWindowsPath
from typing import Any, override

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QIcon, QPixmap, QPixmapCache

from engine.batch.config import RowResult
from engine.batch.job_table import Entry
from engine.batch.jobs import JobRow, resolve_cell_path
from engine.errors import UserError
from engine.models.library import DEFAULT_AGING_MODEL
from engine.templates.library import read_entry
from gui.batch.column_texts import format_heading, get_column_headings
from gui.batch.document import JobDocument
from gui.batch.photo_inspector import Inspection, PhotoInspector
from gui.batch.row_status import RowStatus, describe_result, describe_unchecked_row, get_page_key
from gui.icons import get_icon
from gui.theme import get_theme_color

STATUS_COLUMN_INDEX = 0
_ROOT_INDEX = QModelIndex()
_Role = Qt.ItemDataRole
_STATUS_ICON_PX = 16
# The shapes differ too, for users who cannot distinguish the colors.
_ICONS_BY_STATUS_KIND = {
    "done": ("check-circle", "success"),
    "ready": ("circle-outline", "link"),
    "pending": ("dots-horizontal", "hint"),
    "review": ("alert", "warning"),
    "failed": ("close-circle", "danger"),
}

type AnyIndex = QModelIndex | QPersistentModelIndex


class JobTableModel(QAbstractTableModel):
    def __init__(self, document: JobDocument, inspector: PhotoInspector) -> None:
        super().__init__(document)
        self.document = document
        self.results: dict[Entry, RowResult] = {}
        """An edit replaces a row's entry, so an edited row has no result."""
        self.columns: list[str] = []
        """The column at each index from 1."""
        self._inspector = inspector
        self._row_count = 0
        self._shows_all_columns = False
        document.changed.connect(self.refresh_cells)
        document.replaced.connect(self._reset_columns)
        inspector.inspected.connect(self.refresh_cells)
        self.refresh_cells()

    def set_shows_all_columns(self, shows_all_columns: bool) -> None:
        self._shows_all_columns = shows_all_columns
        self._reset_columns()

    def _reset_columns(self) -> None:
        self.columns = []
        self.refresh_cells()

    def get_column(self, index: AnyIndex) -> str | None:
        return self.columns[index.column() - 1] if index.column() > STATUS_COLUMN_INDEX else None

    def get_text(self, row_index: int, column: str) -> str:
        return self.document.table.entries[row_index].cells.get(column, "")

    def get_job_row(self, row_index: int) -> JobRow:
        document = self.document
        model = document.settings.get("model", DEFAULT_AGING_MODEL)
        return document.table.create_job_row(row_index, document.list_directory, model)

    def get_result(self, row_index: int) -> RowResult | None:
        return self.results.get(self.document.table.entries[row_index])

    def request_inspection(self, row_index: int) -> Inspection | None:
        key = get_page_key(self.get_job_row(row_index))
        return self._inspector.request_inspection(key) if key else None

    def get_status(self, row_index: int) -> RowStatus:
        result = self.get_result(row_index)
        if result and (result.status != "failed" or result.ages):
            return describe_result(result)
        # A row that failed on a cell was not inspected, so its result says less than this.
        inspection = self.request_inspection(row_index)
        status = describe_unchecked_row(self.get_job_row(row_index), inspection)
        return describe_result(result) if result and status.kind in ("ready", "pending") else status

    def refresh_cells(self) -> None:
        """Notify the views. The selection and an open editor remain, unless a column is removed."""
        table = self.document.table
        offered = get_column_headings()
        used = [column for column in offered if self._shows_all_columns or column in table.columns]
        if not (self.columns and table.entries):
            self.beginResetModel()
            self.columns = list(dict.fromkeys((*used, *table.columns)))
            self._row_count = len(table.entries)
            self.endResetModel()
            return
        if new_columns := [column for column in table.columns if column not in self.columns]:
            count = self.columnCount()
            self.beginInsertColumns(_ROOT_INDEX, count, count + len(new_columns) - 1)
            self.columns += new_columns
            self.endInsertColumns()
        row_count = len(table.entries)
        if row_count > self._row_count:
            self.beginInsertRows(_ROOT_INDEX, self._row_count, row_count - 1)
            self._row_count = row_count
            self.endInsertRows()
        elif row_count < self._row_count:
            self.beginRemoveRows(_ROOT_INDEX, row_count, self._row_count - 1)
            self._row_count = row_count
            self.endRemoveRows()
        self.headerDataChanged.emit(Qt.Orientation.Vertical, 0, row_count - 1)
        self.dataChanged.emit(self.index(0, 0), self.index(row_count - 1, len(self.columns)))

    @override
    def rowCount(self, parent: AnyIndex = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else self._row_count

    @override
    def columnCount(self, parent: AnyIndex = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else 1 + len(self.columns)

    @override
    def flags(self, index: AnyIndex) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags if self.get_column(index) is None else flags | Qt.ItemFlag.ItemIsEditable

    @override
    def data(self, index: AnyIndex, role: int = _Role.DisplayRole) -> Any:
        row_index, column = index.row(), self.get_column(index)
        is_stale = row_index >= len(self.document.table.entries)
        roles = _Role.DisplayRole, _Role.EditRole, _Role.ToolTipRole, _Role.DecorationRole
        if is_stale or role not in roles:
            return None
        if role == _Role.DecorationRole:
            return self._get_icon(row_index, column)
        if column is None:
            status = self.get_status(row_index)
            text, full_text = status.label, status.details
        else:
            text = full_text = self.get_text(row_index, column)
            if column in ("photo", "template") and role == _Role.DisplayRole:
                text = self._get_file_label(text)
        if role == _Role.ToolTipRole:
            return f"<p>{html.escape(full_text)}</p>" if full_text else None
        return text

    @override
    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> str | None:
        table = self.document.table
        if role != _Role.DisplayRole:
            return None
        if orientation == Qt.Orientation.Vertical:
            return str(table.get_line_number(section)) if section < len(table.entries) else None
        if section == STATUS_COLUMN_INDEX:
            return self.tr("Status")
        return format_heading(self.columns[section - 1])

    def _get_file_label(self, cell: str) -> str:
        """Return the name of the library entry at the path `cell`, or else its file name."""
        if cell.endswith(".json"):
            with suppress(UserError):
                return read_entry(resolve_cell_path(self.document.list_directory, cell)).name
        return PureWindowsPath(cell).name  # It splits at either separator.

    def _get_icon(self, row_index: int, column: str | None) -> QIcon | QPixmap | None:
        if column is None:
            name, color_name = _ICONS_BY_STATUS_KIND[self.get_status(row_index).kind]
            key = f"status {name} {get_theme_color(color_name).name()}"
            pixmap = QPixmap()
            if not QPixmapCache.find(key, pixmap):
                pixmap = get_icon(name, color_name).pixmap(_STATUS_ICON_PX)
                QPixmapCache.insert(key, pixmap)
            return pixmap
        inspection = self.request_inspection(row_index) if column == "photo" else None
        if inspection and inspection.thumbnail:
            return QIcon(QPixmap.fromImage(inspection.thumbnail))
        return None
