"""Checks that a model supports the requested operation and ages."""

from collections.abc import Iterable
from typing import Any

from engine.errors import UserError
from engine.models.aging import AgingGenerator
from engine.models.munit.base import SexTranslator
from engine.models.registry import LoadedModel


def require_aging_generator(model: LoadedModel, ages: Iterable[float]) -> AgingGenerator[Any]:
    """Return the generator of `model`. Raise `UserError` unless it supports all of `ages`."""
    if not isinstance(model.generator, AgingGenerator):
        raise UserError(
            f"{model.path.name} is a presentation model and cannot change age. "
            "Use an ageing model, such as cain."
        )
    min_age, max_age = model.header.age_range
    for age in ages:
        if not model.header.covers_age(age):
            raise UserError(
                f"{model.path.name} supports ages {min_age:g} to {max_age:g}, not {age:g}. "
                "Use another model."
            )
    return model.generator


def require_sex_translator(model: LoadedModel) -> SexTranslator[Any]:
    """Return the generator of `model`. Raise `UserError` unless it is a sex translator."""
    if not isinstance(model.generator, SexTranslator):
        raise UserError(
            f"{model.path.name} is an ageing model and cannot change presentation. "
            "Use a presentation model, such as munit."
        )
    return model.generator
