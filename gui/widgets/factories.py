"""Factory functions for common widgets and layouts."""

from collections.abc import Callable
from html import escape
from typing import override

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QListWidgetItem,
    QPushButton,
    QScrollArea,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from gui.icons import get_icon

type LayoutItem = QWidget | QLayout | None

STRETCH = None
"""A layout item that adds stretchable space."""
ICON_SIZE = QSize(20, 20)


class _NoWheelComboBox(QComboBox):
    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the enclosing panel must not change the selection.


def create_label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Return a label that never parses HTML. `role` selects a rule in resources/style.qss."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setObjectName(role)
    return label


def set_optional_text(label: QLabel, text: str) -> None:
    """Set the text of `label`, and hide it if `text` is empty."""
    label.setText(text)
    label.setVisible(bool(text))


def set_plain_tooltip(widget: QWidget | QListWidgetItem, text: str) -> None:
    """Set a tooltip that shows `text` literally. Qt would otherwise guess whether it is HTML."""
    widget.setToolTip(text and f'<p style="white-space: pre-wrap">{escape(text)}</p>')


def create_button(
    text: str, on_click: Callable[[], object], tooltip: str = "", role: str = "", icon: str = ""
) -> QPushButton:
    """Return a push button. `role` selects a rule in resources/style.qss."""
    button = QPushButton(text, autoDefault=False)
    if icon:
        color_name = {"primary": "on_primary", "link": "link"}.get(role, "text")
        button.setIcon(get_icon(icon, color_name))
    button.setObjectName(role)
    button.setToolTip(tooltip)
    button.clicked.connect(lambda: on_click())  # Discards the signal's `checked` argument.
    return button


def create_tool_button(
    text: str, icon: str, on_click: Callable[[], object], tooltip: str = ""
) -> QToolButton:
    """Return a flat button that shows only `icon`. `text` is its name and default tooltip."""
    button = QToolButton()
    button.setText(text)
    button.setIcon(get_icon(icon))
    button.setIconSize(ICON_SIZE)
    button.setToolTip(tooltip or text)
    button.clicked.connect(lambda: on_click())  # Discards the signal's `checked` argument.
    return button


def create_separator(*, is_vertical: bool = False) -> QFrame:
    separator = QFrame()
    separator.setObjectName("separator")  # Selects a rule in resources/style.qss.
    (separator.setFixedWidth if is_vertical else separator.setFixedHeight)(1)
    return separator


def create_combo(labels_by_value: dict[str, str], accessible_name: str = "") -> QComboBox:
    """Return a combo box that ignores the wheel, with its first item selected."""
    combo = _NoWheelComboBox()
    combo.setAccessibleName(accessible_name)
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo.setMinimumContentsLength(10)
    set_combo_items(combo, labels_by_value, next(iter(labels_by_value), None))
    return combo


def set_combo_items(
    combo: QComboBox, labels_by_value: dict[str, str], selected_value: str | None
) -> None:
    """Replace the items if their values differ, then select `selected_value`, or no item."""
    current_values = [combo.itemData(index) for index in range(combo.count())]
    if current_values != list(labels_by_value):
        combo.clear()
        for value, label in labels_by_value.items():
            combo.addItem(label, value)
    combo.setCurrentIndex(combo.findData(selected_value))


def create_row(
    *items: LayoutItem, grow: LayoutItem = None, margin: int = 0, spacing: int = 8
) -> QHBoxLayout:
    """Return a horizontal layout of `items`, in which `grow` has stretch factor 1."""
    return _populate_layout(QHBoxLayout(), items, grow, margin, spacing)


def create_column(
    *items: LayoutItem, grow: LayoutItem = None, margin: int = 0, spacing: int = 8
) -> QVBoxLayout:
    """Return a vertical layout of `items`, in which `grow` has stretch factor 1."""
    return _populate_layout(QVBoxLayout(), items, grow, margin, spacing)


def create_form(fields_by_label: dict[str, QWidget]) -> QFormLayout:
    """Return a form layout. Each label also becomes its field's accessible name."""
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setVerticalSpacing(4)
    layout.setHorizontalSpacing(10)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for label, field in fields_by_label.items():
        field.setAccessibleName(label.replace("&", ""))
        layout.addRow(label, field)
    return layout


def create_container(layout: QLayout, width: int = 0, role: str = "") -> QWidget:
    """Return a widget that holds `layout`. A nonzero `width` fixes its width in pixels."""
    container = QWidget()
    container.setObjectName(role)  # Selects a rule in resources/style.qss.
    container.setLayout(layout)
    if width:
        container.setFixedWidth(width)
    return container


def create_scroll_area(layout: QLayout) -> QScrollArea:
    scroll_area = QScrollArea(widgetResizable=True)
    scroll_area.setObjectName("borderless")  # Selects a rule in resources/style.qss.
    scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    scroll_area.setWidget(create_container(layout))
    return scroll_area


def _populate_layout[Layout: QBoxLayout](
    layout: Layout,
    items: tuple[LayoutItem, ...],
    stretch_item: LayoutItem,
    margin: int,
    spacing: int,
) -> Layout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        stretch_factor = int(item is stretch_item)
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item, stretch_factor)
        else:
            layout.addLayout(item, stretch_factor)
    return layout
