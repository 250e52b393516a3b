"""The editors of the batch table's cells."""

from collections.abc import Callable
from typing import override

from PySide6.QtCore import QAbstractItemModel, Qt
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from gui.batch.column_texts import CHOICES_BY_COLUMN
from gui.batch.table_model import AnyIndex, JobTableModel


class CellDelegate(QStyledItemDelegate):
    """Edits a cell as text, with a list of choices if its column has any."""

    def __init__(self, model: JobTableModel, on_commit: Callable[[AnyIndex, str], None]) -> None:
        super().__init__(model)
        self._model = model
        self._on_commit = on_commit

    @override
    def createEditor(
        self, parent: QWidget, option: QStyleOptionViewItem, index: AnyIndex
    ) -> QWidget:
        if choices := CHOICES_BY_COLUMN.get(self._model.get_column(index) or ""):
            combo = QComboBox(parent, editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
            combo.addItems(choices)
            return combo
        return QLineEdit(parent)

    @override
    def setEditorData(self, editor: QWidget, index: AnyIndex) -> None:
        # Qt calls this again at each `dataChanged`, which would discard the text being typed.
        if editor.property("is_initialized"):
            return
        editor.setProperty("is_initialized", True)
        line_edit = _get_line_edit(editor)
        line_edit.setText(index.data(Qt.ItemDataRole.EditRole))
        line_edit.selectAll()
        row_index, column = index.row(), self._model.get_column(index)
        assert column is not None
        line_edit.textChanged.connect(
            lambda text: self._model.document.set_uncommitted_changes({row_index: {column: text}})
        )

    @override
    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: AnyIndex) -> None:
        self._on_commit(index, _get_line_edit(editor).text())

    @override
    def destroyEditor(self, editor: QWidget, index: AnyIndex) -> None:
        _get_line_edit(editor).blockSignals(True)  # A combo box completes its text on focus loss.
        self._model.document.set_uncommitted_changes({})
        super().destroyEditor(editor, index)


def _get_line_edit(editor: QWidget) -> QLineEdit:
    line_edit = editor.lineEdit() if isinstance(editor, QComboBox) else editor
    assert isinstance(line_edit, QLineEdit)
    return line_edit
