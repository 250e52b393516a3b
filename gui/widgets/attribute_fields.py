"""Form fields whose value is automatic until the user sets it."""

from collections.abc import Callable

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QCheckBox, QPushButton, QWidget

from gui.widgets.factories import STRETCH, create_button, create_label, create_row
from gui.widgets.labeled_slider import LabeledSlider

_SLIDER_STEP = 0.05


class AutomaticSlider(LabeledSlider):
    """A value from 0 to 1. `on_change` receives None for automatic."""

    def __init__(
        self,
        name: str,
        end_labels: tuple[str, str],
        on_change: Callable[[float | None], None],
        format_value: Callable[[float], str],
    ) -> None:
        super().__init__(name, end_labels, (0, 1), _SLIDER_STEP, on_change, format_value)
        self.auto_button = _create_auto_button(
            name, lambda is_auto: on_change(None if is_auto else self.get_value())
        )
        self.header_row.addWidget(self.auto_button)

    def show_value(self, value: float | None, automatic_value: float) -> None:
        self.auto_button.setChecked(value is None)
        self.slider.set_automatic(value is None)
        self.set_value_silently(automatic_value if value is None else value)


class AutomaticCheckBox(QWidget):
    """A boolean value. `on_change` receives None for automatic."""

    def __init__(self, name: str, on_change: Callable[[bool | None], None]) -> None:
        super().__init__()
        self.checkbox = QCheckBox(name)
        self.checkbox.clicked.connect(lambda is_checked: on_change(is_checked))
        self.value_label = create_label(role="hint")
        self.auto_button = _create_auto_button(
            name, lambda is_auto: on_change(None if is_auto else self.checkbox.isChecked())
        )
        self.setLayout(create_row(self.checkbox, STRETCH, self.value_label, self.auto_button))

    def show_value(self, value: bool | None, automatic_value: bool) -> None:
        self.auto_button.setChecked(value is None)
        is_checked = automatic_value if value is None else value
        self.checkbox.setChecked(is_checked)
        self.value_label.setText(self.tr("On") if is_checked else self.tr("Off"))


def _create_auto_button(name: str, on_toggle: Callable[[bool], None]) -> QPushButton:
    """`on_toggle` receives True if the user selects automatic, and False if they clear it."""
    button: QPushButton = create_button(
        QCoreApplication.translate("attribute_fields", "Auto"),
        lambda: on_toggle(button.isChecked()),
        QCoreApplication.translate("attribute_fields", "Follow the age, the sex and the photo"),
        role="toggle",
    )
    button.setCheckable(True)
    template = QCoreApplication.translate("attribute_fields", "{}: automatic")
    button.setAccessibleName(template.format(name.replace("&", "")))
    return button
