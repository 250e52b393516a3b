"""A slider with its name and value above it, and a label below each end."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from gui.widgets.factories import STRETCH, create_column, create_label, create_row
from gui.widgets.value_slider import ValueSlider


def format_percent(value: float) -> str:
    return f"{value:.0%}"


def format_signed(value: float) -> str:
    return f"{value:+g}".replace("-", "\N{MINUS SIGN}") if value else "0"


class LabeledSlider(QWidget):
    def __init__(
        self,
        name: str,
        end_labels: tuple[str, str],
        value_range: tuple[float, float],
        step: float,
        on_change: Callable[[float], None],
        format_value: Callable[[float], str] = format_percent,
        neutral_value: float = 0.0,
    ) -> None:
        """`name` may have a mnemonic. The track is filled from `neutral_value` to the handle."""
        super().__init__()
        self._format_value = format_value
        self.slider = ValueSlider(value_range, step, on_change, neutral_value=neutral_value)
        self.slider.setAccessibleName(name.replace("&", ""))
        self.slider.setAccessibleDescription(self.tr("{} to {}").format(*end_labels))
        self.slider.valueChanged.connect(self._update_value_label)
        self.setFocusProxy(self.slider)
        name_label = create_label(name)
        name_label.setBuddy(self.slider)
        self.value_label = create_label(role="hint")
        self.header_row = create_row(name_label, STRETCH, self.value_label)
        minimum_label, maximum_label = (create_label(text, "small") for text in end_labels)
        end_row = create_row(minimum_label, STRETCH, maximum_label)
        self.setLayout(create_column(self.header_row, self.slider, end_row, spacing=0))
        self.set_value_silently(neutral_value)

    def get_value(self) -> float:
        return self.slider.get_value()

    def set_value(self, value: float) -> None:
        self.slider.set_value(value)

    def set_value_silently(self, value: float) -> None:
        """Set `value` without calling `on_change`."""
        self.slider.set_value_silently(value)
        self._update_value_label()

    def _update_value_label(self) -> None:
        self.value_label.setText(self._format_value(self.get_value()))
