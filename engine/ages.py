"""Valid ages and sexes, and the log-age scale and age codes that condition the networks."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import FloatArray
from engine.errors import UserError

type Sex = Literal["female", "male"]
SEXES: tuple[Sex, ...] = get_args(Sex.__value__)

MIN_SOURCE_AGE = 0
MIN_TARGET_AGE = 1
MAX_AGE = 90
AGE_GROUPS = ((1, 5), (6, 12), (13, 19), (20, 29), (30, 39), (40, 49), (50, 59), (60, 69), (70, 90))
KNOT_AGES = (1.0, 6.0, 14.0, 24.0, 34.0, 44.0, 54.0, 64.0, 78.0, 90.0)

_SEX_SYNONYMS: dict[Sex, tuple[str, ...]] = {
    "female": ("female", "f", "woman", "girl"),
    "male": ("male", "m", "man", "boy"),
}


def get_group_center_ages() -> list[int]:
    return [(min_age + max_age + 1) // 2 for min_age, max_age in AGE_GROUPS]


def to_log_age(years: ArrayLike) -> FloatArray:
    """Map 0 to 90 years onto 0 to 4.3, where equal steps change a face about equally."""
    return 2 * np.log1p(np.asarray(years, np.float32) / 12)


def from_log_age(log_age: ArrayLike) -> FloatArray:
    """Return the inverse of `to_log_age`, in years. A negative `log_age` maps to 0."""
    clipped = np.asarray(log_age, np.float32).clip(min=0)
    return np.asarray(12 * np.expm1(clipped / 2))


def encode_age(years: ArrayLike, knots: tuple[float, ...] = KNOT_AGES) -> FloatArray:
    """Return the linear interpolation weights of the two nearest `knots`, shape (..., knots).

    The weights sum to 1. Every class vector is a linear map of this code, so interpolating codes
    equals the CAIN paper's interpolation between age groups.
    """
    indices = np.arange(len(knots))
    positions = np.interp(to_log_age(years), to_log_age(knots), indices)
    weights = np.maximum(1 - abs(np.subtract.outer(positions, indices)), 0)
    return np.asarray(weights, np.float32)


def validate_ages(from_age: float, to_age: float) -> None:
    for parameter_name, age, min_age in (
        ("The age in the photo", from_age, MIN_SOURCE_AGE),
        ("The target age", to_age, MIN_TARGET_AGE),
    ):
        if not min_age <= age <= MAX_AGE:
            raise UserError(
                f"{parameter_name} is {age:g}. Enter an age from {min_age} to {MAX_AGE}."
            )


def parse_sex(text: str) -> Sex:
    normalized = text.strip().lower()
    for sex, synonyms in _SEX_SYNONYMS.items():
        if normalized in synonyms:
            return sex
    raise UserError(f'The sex is "{text}". Enter female or male.')
