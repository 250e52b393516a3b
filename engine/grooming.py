"""The make-up, eyebrows and beard that a style vector selects. This module imports no torch.

Every constant was chosen by eye.
"""

import math
from dataclasses import astuple, dataclass
from typing import NamedTuple, Self

from engine.ages import Sex

_NEUTRAL_BEARD = 0.14
_MAX_BEARD = 0.7


class StyleComponents(NamedTuple):
    """Standard scores of a region's brightness, or saturation for `eyeshadow` and `lipstick`."""

    eyebrows: float
    eyelids: float
    eyeshadow: float
    mustache: float
    lips: float
    lipstick: float
    chin: float
    jaw: float


@dataclass(frozen=True)
class Grooming:
    """Intensities from 0 to 1. The defaults leave a face unchanged."""

    brow_density: float = 0.0
    """From -1 (thinned) to 1 (filled in)."""
    eyeliner: float = 0.0
    bronze_eyeshadow: float = 0.0
    gray_eyeshadow: float = 0.0
    red_lipstick: float = 0.0
    dark_lipstick: float = 0.0
    nude_lipstick: float = 0.0

    def scale(self, factor: float) -> Self:
        return type(self)(*(factor * value for value in astuple(self)))


def select_grooming(style: StyleComponents, presented_sex: Sex) -> Grooming:
    brow_density = math.tanh(-2 * style.eyebrows)
    if presented_sex == "male":
        return Grooming(brow_density)
    # The mean woman in the training photos wears light make-up, so the zero vector has some.
    return Grooming(
        brow_density=brow_density,
        eyeliner=_saturate(0.45 - 2 * style.eyelids),
        bronze_eyeshadow=_saturate(style.eyeshadow),
        gray_eyeshadow=_saturate(-style.eyeshadow),
        red_lipstick=_saturate(0.3 + style.lipstick - 0.35 * style.lips),
        dark_lipstick=_saturate(0.15 - 0.65 * style.lips),
        nude_lipstick=_saturate(-0.6 * style.lipstick),
    )


def select_beard(style: StyleComponents, presented_sex: Sex) -> float:
    """Return the default `AttributeValues.beard` of an adult."""
    if presented_sex == "female":
        return 0.0
    brightness = 0.38 * style.mustache + 0.08 * style.chin + 0.2 * style.jaw
    return min(max(_NEUTRAL_BEARD - brightness, 0.0), _MAX_BEARD)


def _saturate(value: float) -> float:
    return math.tanh(max(value, 0.0))
