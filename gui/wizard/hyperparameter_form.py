"""A form with one spin box per hyperparameter, generated from a recipe config's JSON schema."""

from functools import partial
from typing import Any, override

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDoubleSpinBox, QSpinBox, QWidget

from gui.widgets.factories import create_form, create_label, create_row
from training.config import RecipeConfig

_DEFAULT_MAXIMUM = 1_000_000
_DECIMAL_COUNT = 6
_SPIN_BOX_WIDTH_PX = 110


class _CompactDoubleSpinBox(QDoubleSpinBox):
    """Omits trailing zeros: it shows 800 instead of 800.000000."""

    @override
    def textFromValue(self, value: float, /) -> str:
        return super().textFromValue(value).rstrip("0").removesuffix(self.locale().decimalPoint())


class HyperparameterForm(QWidget):
    value_changed = Signal(str, object)
    """The hyperparameter's `--set` name and its new int or float value."""

    def __init__(self) -> None:
        super().__init__()
        self.spin_boxes: dict[str, QSpinBox | QDoubleSpinBox] = {}
        self._form = create_form({})
        self.setLayout(self._form)

    def show_config(self, config_class: type[RecipeConfig], overrides: dict[str, float]) -> None:
        """Replace the rows with the fields of `config_class`. `overrides` replace the defaults."""
        self.spin_boxes = {}
        while self._form.rowCount():
            self._form.removeRow(0)
        for name, schema in config_class.model_json_schema()["properties"].items():
            spin_box = _create_spin_box(schema, overrides.get(name, schema["default"]))
            spin_box.setAccessibleName(schema["title"])
            spin_box.setAccessibleDescription(schema["description"])
            spin_box.valueChanged.connect(partial(self.value_changed.emit, name))
            self.spin_boxes[name] = spin_box
            description_label = create_label(schema["description"], "hint", wrap=True)
            self._form.addRow(
                schema["title"], create_row(spin_box, description_label, grow=description_label)
            )


def _create_spin_box(schema: dict[str, Any], value: float) -> QSpinBox | QDoubleSpinBox:
    """Return a spin box with the type and bounds of `schema`, the JSON schema of one field."""
    minimum = schema.get("minimum", 0)
    maximum = schema.get("maximum", _DEFAULT_MAXIMUM)
    spin_box: QSpinBox | QDoubleSpinBox
    if schema["type"] == "integer":
        spin_box = QSpinBox(singleStep=schema.get("multipleOf", 1))
        spin_box.setRange(minimum, maximum)
        spin_box.setValue(int(value))
    else:
        spin_box = _CompactDoubleSpinBox(decimals=_DECIMAL_COUNT)
        spin_box.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        spin_box.setRange(minimum, maximum)
        spin_box.setValue(value)
    spin_box.setFixedWidth(_SPIN_BOX_WIDTH_PX)
    return spin_box
