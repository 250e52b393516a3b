"""The names of pins, for the window, the log and the method report."""

from engine.age_estimates import format_age
from engine.attribute_text import describe_attribute
from engine.cases.case import Pin

_DIGEST_PREFIX_LENGTH = 8


def get_pin_name(pin: Pin) -> str:
    """Return the name that the user gave `pin`, or else its default name."""
    return pin.name.strip() or format_default_pin_name(pin)


def identify_pin(pin: Pin) -> str:
    """Return the name of `pin` with the start of its digest, since names need not be unique."""
    return f'"{get_pin_name(pin)}" ({pin.result_digest[:_DIGEST_PREFIX_LENGTH]})'


def format_default_pin_name(pin: Pin) -> str:
    """Return the age and the settings that the user changed, as "Age 65, heavier, glasses"."""
    parameters = pin.parameters
    phrases = [f"Age {format_age(parameters.target_age)}"]
    if parameters.body_weight:
        phrases.append("heavier" if parameters.body_weight > 0 else "lighter")
    if parameters.aging_strength != 1:
        phrases.append("harder ageing" if parameters.aging_strength > 1 else "milder ageing")
    applied_values = pin.applied_attributes.get_explicit_values()
    phrases += [
        describe_attribute(field, applied_values.get(field, value))
        for field, value in parameters.attributes.get_explicit_values().items()
    ]
    if parameters.template:
        phrases.append(f"hair from {parameters.template.reference.name}")
    if parameters.presentation:
        phrases.append("as a woman" if parameters.presented_sex == "female" else "as a man")
    if pin.external_edit:
        phrases.append("edited")
    return ", ".join(phrases)
