import pytest
from PySide6.QtWidgets import QDoubleSpinBox, QSpinBox

from gui.wizard.hyperparameter_form import HyperparameterForm
from training.config import RECIPE_CONFIGS


@pytest.mark.parametrize(("family", "preset"), RECIPE_CONFIGS)
def test_hyperparameter_form_shows_every_default_unrounded(qtbot, family, preset):
    config_class = RECIPE_CONFIGS[family, preset]
    form = HyperparameterForm()
    qtbot.addWidget(form)
    form.show_config(config_class, {})
    values = {name: spin_box.value() for name, spin_box in form.spin_boxes.items()}
    assert values == config_class.create_default().to_stored_values()
    titles = [spin_box.accessibleName() for spin_box in form.spin_boxes.values()]
    assert len(set(titles)) == len(titles)
    assert all(title[0].isupper() and "_" not in title for title in titles)


def test_hyperparameter_form_uses_field_types_and_bounds(qtbot):
    form = HyperparameterForm()
    qtbot.addWidget(form)
    form.show_config(RECIPE_CONFIGS["cain", "tuned"], {})
    batch_box = form.spin_boxes["batch"]
    assert isinstance(batch_box, QSpinBox)
    assert (batch_box.minimum(), batch_box.singleStep()) == (2, 2)
    probability_box = form.spin_boxes["older_share"]
    assert isinstance(probability_box, QDoubleSpinBox)
    assert (probability_box.minimum(), probability_box.maximum()) == (0, 1)


@pytest.mark.parametrize(("value", "expected_text"), [(0, "0"), (800, "800"), (5e-5, "0.00005")])
def test_float_spin_box_omits_trailing_zeros(qtbot, value, expected_text):
    form = HyperparameterForm()
    qtbot.addWidget(form)
    form.show_config(RECIPE_CONFIGS["cain", "tuned"], {"rate": value})
    spin_box = form.spin_boxes["rate"]
    assert spin_box.text() == expected_text.replace(".", spin_box.locale().decimalPoint())
