"""The choice of a poster's color: a row of swatches, and a dialog for any other."""

from functools import partial

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QColorDialog, QToolButton, QWidget

from engine.cases.poster import DEFAULT_COLOR
from gui.widgets.factories import STRETCH, create_row, create_tool_button

_SWATCH_SIZE = QSize(18, 18)


class ColorPicker(QWidget):
    color_changed = Signal()
    """Emitted when the user changes `color`."""

    def __init__(self) -> None:
        super().__init__()
        self.color = DEFAULT_COLOR
        names_by_color = {
            DEFAULT_COLOR: self.tr("Red"),
            "#f47b20": self.tr("Orange"),
            "#ffc72c": self.tr("Yellow"),
            "#00664f": self.tr("Green"),
            "#123a7a": self.tr("Blue"),
            "#000000": self.tr("Black"),
        }
        self.swatches = {
            color: self._create_swatch(color, name) for color, name in names_by_color.items()
        }
        self.other_button = create_tool_button(
            self.tr("Another colour…"), "palette-outline", self._prompt_color
        )
        self.other_button.setCheckable(True)
        self.setLayout(create_row(*self.swatches.values(), self.other_button, STRETCH, spacing=2))
        self.set_color(self.color)

    def set_color(self, color: str) -> None:
        self.color = color
        for swatch_color, swatch in self.swatches.items():
            swatch.setChecked(swatch_color == color)
        self.other_button.setChecked(color not in self.swatches)

    def _create_swatch(self, color: str, name: str) -> QToolButton:
        pixmap = QPixmap(_SWATCH_SIZE)
        pixmap.fill(QColor(color))
        swatch = QToolButton()
        swatch.setText(name)
        swatch.setIcon(QIcon(pixmap))
        swatch.setIconSize(_SWATCH_SIZE)
        swatch.setCheckable(True)
        swatch.setToolTip(name)
        swatch.clicked.connect(partial(self._commit_color, color))
        return swatch

    def _prompt_color(self) -> None:
        self.set_color(self.color)  # The click toggled the button.
        dialog = QColorDialog(QColor(self.color), self)
        dialog.colorSelected.connect(lambda color: self._commit_color(color.name()))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _commit_color(self, color: str) -> None:
        self.set_color(color)
        self.color_changed.emit()
