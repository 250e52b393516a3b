from dataclasses import replace

from engine.attributes import AttributeControls
from engine.cases.pin_names import get_pin_name


def test_unnamed_pin_is_named_by_its_age_and_explicit_settings(pinned_case):
    pin = pinned_case[0].pins[0]
    attributes = AttributeControls(beard=0.3, glasses=True)
    parameters = replace(pin.parameters, to_age=65.5, body_weight=0.6, attributes=attributes)
    pin = pin.copy_with(name=" ", parameters=parameters, applied_attributes=attributes)
    assert get_pin_name(pin) == "Age 65, heavier, stubble, glasses"
    assert get_pin_name(pin.copy_with(name="If heavier")) == "If heavier"
