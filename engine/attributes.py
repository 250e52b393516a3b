"""Gray hair, hairline, beard and glasses: their controls and defaults. It imports no torch."""

from dataclasses import asdict, dataclass, field, replace

import numpy as np

from engine.ages import Sex
from engine.errors import UserError
from engine.grooming import Grooming, StyleComponents, select_beard, select_grooming

type _Curve = tuple[tuple[float, ...], tuple[float, ...]]
"""Ages, and a value at each."""

# Population means. They are chosen: the photos' labels undercount gray hair, which is often dyed.
_GRAY_CURVE: _Curve = ((32, 45, 55, 65, 75, 90), (0.0, 0.14, 0.38, 0.64, 0.85, 0.95))
_MALE_HAIRLINE_CURVE: _Curve = ((18, 30, 50, 70, 90), (0.0, 0.05, 0.18, 0.3, 0.38))
_BEARD_GROWTH_CURVE: _Curve = ((13, 20), (0.0, 1.0))
_STUBBLE_CURVE: _Curve = ((15, 21), (0.0, 0.2))  # The shadow that even a shaved man has.
_ADULTHOOD_CURVE: _Curve = ((12, 18), (0.0, 1.0))
_MAX_GROOMING_SCALE = 1.3
_BEARD_STRENGTHS = (0.0, 0.35)  # A short ramp, so that a weak presentation as female has no beard.


@dataclass(frozen=True)
class AttributeValues:
    """The attributes of one head, each from 0 to 1."""

    gray: float
    """The fraction of the hair that is gray."""
    hairline: float
    """The hair loss: 0 is a full head of hair, 0.5 a receding hairline and 1 a bald crown."""
    beard: float
    """0 is clean-shaven, 0.3 stubble and 1 a full beard."""
    glasses: float
    """The probability of glasses in an estimate, and 0 or 1 in an `AttributeChange`."""


@dataclass(frozen=True)
class AttributeControls:
    """The user's targets, with the meanings of `AttributeValues`. None selects the default."""

    gray: float | None = None
    hairline: float | None = None
    beard: float | None = None
    glasses: bool | None = None

    def __post_init__(self) -> None:
        for name, value in self.get_explicit_values().items():
            if not 0 <= value <= 1:
                label = "grey hair" if name == "gray" else name
                raise UserError(f"The {label} is {value:g}. Enter a value from 0 to 1.")

    def get_explicit_values(self) -> dict[str, float]:
        return {name: float(value) for name, value in asdict(self).items() if value is not None}


@dataclass(frozen=True)
class AttributeChange:
    source: AttributeValues
    target: AttributeValues
    from_age: float
    to_age: float
    sex: Sex
    grooming: Grooming = field(default_factory=Grooming)


def create_null_change(
    estimates: AttributeValues, from_age: float, to_age: float, sex: Sex
) -> AttributeChange:
    """Return the change whose target is the source: `estimates`, limited by the age and sex."""
    adulthood = _evaluate_curve(_ADULTHOOD_CURVE, from_age)
    source = AttributeValues(
        gray=estimates.gray * adulthood,
        hairline=estimates.hairline * adulthood,
        beard=estimates.beard * adulthood * (sex == "male"),
        glasses=round(estimates.glasses),
    )
    return AttributeChange(source, source, from_age, to_age, sex)


def apply_default_targets(change: AttributeChange, presented_sex: Sex) -> AttributeChange:
    """Return `change` with its source moved along the population's curves to the target age."""
    source = change.source
    hairline, beard = source.hairline, 0.0
    if presented_sex == "male":
        hairline = _move_along_curve(source.hairline, _MALE_HAIRLINE_CURVE, change)
        beard_curve = _BEARD_GROWTH_CURVE if change.to_age < change.from_age else _STUBBLE_CURVE
        beard = _move_along_curve(source.beard, beard_curve, change)
    gray = _move_along_curve(source.gray, _GRAY_CURVE, change)
    return replace(change, target=AttributeValues(gray, hairline, beard, source.glasses))


def apply_style(
    change: AttributeChange, style: StyleComponents, presented_sex: Sex, strength: float
) -> AttributeChange:
    """Return `change` with the beard and grooming of `style`, which fade out towards childhood.

    A `strength` of 1 applies the style as it is, and 0 keeps the source's beard.
    """
    style_beard = select_beard(style, presented_sex)
    beard = float(np.interp(strength, _BEARD_STRENGTHS, (change.source.beard, style_beard)))
    beard *= _evaluate_curve(_BEARD_GROWTH_CURVE, change.to_age)
    grooming_scale = min(strength, _MAX_GROOMING_SCALE)
    grooming_scale *= _evaluate_curve(_ADULTHOOD_CURVE, change.to_age)
    return replace(
        change,
        target=replace(change.target, beard=beard),
        grooming=select_grooming(style, presented_sex).scale(grooming_scale),
    )


def apply_controls(change: AttributeChange, controls: AttributeControls) -> AttributeChange:
    """Return `change` with the explicit targets. All but glasses fade out towards childhood."""
    adulthood = _evaluate_curve(_ADULTHOOD_CURVE, change.to_age)
    targets = {
        name: value if name == "glasses" else value * adulthood
        for name, value in controls.get_explicit_values().items()
    }
    return replace(change, target=replace(change.target, **targets))


def get_control_warnings(controls: AttributeControls, to_age: float) -> list[str]:
    """Return a warning if `apply_controls` reduces one of `controls` at `to_age`."""
    child_age, adult_age = _ADULTHOOD_CURVE[0]
    if to_age >= adult_age or not (controls.gray or controls.hairline or controls.beard):
        return []
    return [
        f"Grey hair, hair loss and a beard are reduced under {adult_age}, "
        f"and left out at {child_age} or under."
    ]


def _move_along_curve(value: float, curve: _Curve, change: AttributeChange) -> float:
    """Return `value` moved towards 1 (older) or 0 (younger) by the same fraction as the mean."""
    source_mean = _evaluate_curve(curve, change.from_age)
    target_mean = _evaluate_curve(curve, change.to_age)
    if target_mean > source_mean:
        return value + (1 - value) * (target_mean - source_mean) / (1 - source_mean)
    if source_mean:
        return value * target_mean / source_mean
    # The value appeared before the population's mean rises, but no child has it.
    source_adulthood, target_adulthood = np.interp(
        (change.from_age, change.to_age), *_ADULTHOOD_CURVE
    )
    is_less_adult = target_adulthood < source_adulthood
    return float(value * target_adulthood / source_adulthood) if is_less_adult else value


def _evaluate_curve(curve: _Curve, age: float) -> float:
    return float(np.interp(age, *curve))
