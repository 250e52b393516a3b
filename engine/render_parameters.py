"""The validated parameters that determine a rendered face. This module imports no torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from engine.age_estimates import Age
from engine.ages import SEXES, Sex, validate_ages
from engine.attributes import AttributeControls
from engine.errors import UserError
from engine.relatives.parameters import Resemblance
from engine.retouching.parameters import Retouching
from engine.studio.parameters import Studio
from engine.templates.parameters import Template

STYLE_SIZE = 8
MAX_STYLE_MAGNITUDE = 3.0  # In standard deviations.
BODY_WEIGHT_RANGE = (-1.0, 1.0)
AGING_STRENGTH_RANGE = (0.5, 1.5)
PRESENTATION_STRENGTH_RANGE = (0.0, 1.5)
DEFAULT_PRESENTATION_STRENGTH = 0.85  # The training strength, 1, oversmooths the skin.
_MAX_STYLE_SEED = 2**32 - 1

type Style = tuple[float, ...]


def create_seeded_style(seed: int) -> Style:
    """Return a style code sampled with `seed`. Seed 0 gives the mean style, the zero vector."""
    if not 0 <= seed <= _MAX_STYLE_SEED:
        raise UserError(f"The style is {seed}. Enter a whole number from 0 to {_MAX_STYLE_SEED}.")
    standard_deviation = 0.75 if seed else 0
    # Unlike Generator, RandomState guarantees the same stream in every numpy version.
    values = np.random.RandomState(seed).standard_normal(STYLE_SIZE) * standard_deviation
    return tuple(values.clip(-2, 2).round(4).tolist())


def blend_styles(first: Style, second: Style, fraction: float) -> Style:
    """Return the linear interpolation from `first` (`fraction` 0) to `second` (`fraction` 1)."""
    _validate_range("The blend", fraction, (0, 1))
    return tuple(
        round(start + fraction * (end - start), 4) for start, end in zip(first, second, strict=True)
    )


@dataclass(frozen=True)
class Presentation:
    """The parameters of a translation to the other sex."""

    style: Style = (0.0,) * STYLE_SIZE
    strength: float = DEFAULT_PRESENTATION_STRENGTH
    model: str = "munit"

    def __post_init__(self) -> None:
        _validate_range("The strength", self.strength, PRESENTATION_STRENGTH_RANGE)
        is_in_range = all(abs(value) <= MAX_STYLE_MAGNITUDE for value in self.style)
        if len(self.style) != STYLE_SIZE or not is_in_range:
            raise UserError(
                f"The style is invalid: it must have {STYLE_SIZE} values from "
                f"{-MAX_STYLE_MAGNITUDE:g} to {MAX_STYLE_MAGNITUDE:g}. Select the style again."
            )


@dataclass(frozen=True)
class RenderParameters:
    from_age: float
    to_age: float
    sex: Sex
    model: str = "cain"
    """The name of a shipped model, or the path of a model file."""
    body_weight: float = 0.0
    """Negative values make the face thinner, and positive values heavier."""
    aging_strength: float = 1.0
    """The scale factor of the skin and hair changes; 1 is the model's own output."""
    presentation: Presentation | None = None
    is_to_age_approximate: bool = False
    """True if `to_age` is estimated from inexact dates. It changes the label, and not the face."""
    attributes: AttributeControls = field(default_factory=AttributeControls)
    template: Template | None = None
    studio: Studio = field(default_factory=Studio)
    resemblance: Resemblance | None = None
    retouching: Retouching = field(default_factory=Retouching)

    def __post_init__(self) -> None:
        validate_ages(self.from_age, self.to_age)
        _validate_range("The weight", self.body_weight, BODY_WEIGHT_RANGE)
        _validate_range("The hardness", self.aging_strength, AGING_STRENGTH_RANGE)

    @property
    def model_names(self) -> list[str]:
        """The aging model, followed by the sex translator if there is a presentation."""
        return [self.model, self.presentation.model] if self.presentation else [self.model]

    @property
    def presented_sex(self) -> Sex:
        return SEXES[1 - SEXES.index(self.sex)] if self.presentation else self.sex

    @property
    def target_age(self) -> Age:
        return Age(self.to_age, self.is_to_age_approximate)

    def get_file_digests(self) -> set[str]:
        """Return the digests of the files that `Subject.files` must hold."""
        return {part.reference.file_digest for part in (self.template, self.resemblance) if part}

    def replace_target_age(self, age: Age) -> Self:
        return replace(self, to_age=age.years, is_to_age_approximate=age.is_approximate)

    def replace_models(self, model_names: Sequence[str]) -> Self:
        """Return a copy that uses `model_names`, given in the order of `self.model_names`."""
        presentation = self.presentation and replace(self.presentation, model=model_names[1])
        return replace(self, model=model_names[0], presentation=presentation)


def _validate_range(parameter_name: str, value: float, bounds: tuple[float, float]) -> None:
    minimum, maximum = bounds
    if not minimum <= value <= maximum:
        raise UserError(
            f"{parameter_name} is {value:g}. Enter a value from {minimum:g} to {maximum:g}."
        )
