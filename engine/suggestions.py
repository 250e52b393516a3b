"""Choosing render parameters that differ in what is least known about a person."""

from dataclasses import replace
from typing import Any

import numpy as np

from engine.attributes import AttributeChange, apply_default_targets
from engine.render_parameters import BODY_WEIGHT_RANGE, RenderParameters

SUGGESTION_COUNT = 3

# All constants are chosen, not fitted. A spread is an alternative's distance from the default.
_GRAY_SPREAD_BY_AGE = ((30, 45, 60), (0.0, 0.3, 0.35))
# It stops short of a bald crown, which needs a synthesized background.
_HAIRLINE_SPREAD_BY_AGE = ((20, 35), (0.0, 0.3))
_HAIR_SPREAD_SCALE_BY_GAP = ((0, 12), (0.0, 1.0))
_BODY_WEIGHT_SPREAD_BY_GAP = ((0, 15), (0.8, 1.0))
_MIN_VISIBLE_DIFFERENCE = 0.15
_BEARD_LEVELS = (1.0, 0.3, 0.0)
_MIN_BEARD_AGE = 18
_MIN_GLASSES_AGE = 4

type _Pair = tuple[float | None, float | None]
"""The value in each of the two alternatives. None keeps the default."""


def suggest_parameters(
    parameters: RenderParameters, change: AttributeChange
) -> list[RenderParameters]:
    """Return `parameters`, a heavier alternative, and a lighter alternative.

    `change` is the resolved change for `parameters`. An explicit control counts as known, and
    keeps its value in both alternatives.
    """
    pairs = _choose_attribute_pairs(parameters, change)
    known_fields = parameters.attributes.get_explicit_values()
    suggestions = [parameters]
    for index, body_weight in enumerate(_choose_body_weights(parameters)):
        values: dict[str, Any] = {
            field: pair[index] for field, pair in pairs.items() if field not in known_fields
        }
        attributes = replace(parameters.attributes, **values)
        suggestions.append(replace(parameters, body_weight=body_weight, attributes=attributes))
    return suggestions


def _choose_attribute_pairs(
    parameters: RenderParameters, change: AttributeChange
) -> dict[str, _Pair]:
    age = parameters.to_age
    source = change.source
    default = apply_default_targets(change, parameters.presented_sex).target
    gap_years = age - parameters.from_age
    gap_scale = np.interp(abs(gap_years), *_HAIR_SPREAD_SCALE_BY_GAP)

    def choose_hair_pair(default_value: float, source_value: float, spread: float) -> _Pair:
        # Graying and hair loss are monotonic in age, so the photo bounds them on one side.
        bounds = (source_value, 1) if gap_years >= 0 else (0, source_value)
        offset = spread * gap_scale
        higher, lower = (
            round(float(value), 2)
            if abs(value - default_value) >= _MIN_VISIBLE_DIFFERENCE and offset
            else None
            for value in np.clip([default_value + offset, default_value - offset], *bounds)
        )
        return higher, lower

    gray_spread = float(np.interp(age, *_GRAY_SPREAD_BY_AGE))
    pairs = {"gray": choose_hair_pair(default.gray, source.gray, gray_spread)}
    if parameters.presented_sex == "male" and age >= _MIN_BEARD_AGE:
        hairline_spread = float(np.interp(age, *_HAIRLINE_SPREAD_BY_AGE))
        pairs["hairline"] = choose_hair_pair(default.hairline, source.hairline, hairline_spread)
        nearest_level = min(_BEARD_LEVELS, key=lambda level: abs(level - default.beard))
        longer, shorter = (level for level in _BEARD_LEVELS if level != nearest_level)
        pairs["beard"] = longer, shorter
    if age >= _MIN_GLASSES_AGE:
        pairs["glasses"] = None, not default.glasses
    return pairs


def _choose_body_weights(parameters: RenderParameters) -> list[float]:
    """Return two weights in descending order, on either side of the current one if they fit."""
    gap_years = abs(parameters.to_age - parameters.from_age)
    spread = float(np.interp(gap_years, *_BODY_WEIGHT_SPREAD_BY_GAP))
    minimum, maximum = BODY_WEIGHT_RANGE
    current = parameters.body_weight
    candidates = (
        round(min(max(current + multiple * spread, minimum), maximum), 1)
        for multiple in (1, -1, 2, -2)
    )
    weights = dict.fromkeys(value for value in candidates if abs(value - current) >= spread / 2)
    return sorted(list(weights)[:2], reverse=True)
