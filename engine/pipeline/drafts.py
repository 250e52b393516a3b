"""Edits for the age slider and videos, interpolated between cached edits at keyframe ages."""

from collections.abc import Callable
from math import ceil, floor

import numpy as np

from engine.ages import MAX_AGE
from engine.rendering.edit import Edit

KEYFRAME_AGES = (1, 3, 6, 10, 14, *range(19, MAX_AGE - 1, 5), MAX_AGE)


def interpolate_keyframe_edits(
    get_edit: Callable[[float], Edit],
    from_age: float,
    to_age: float,
    age_range: tuple[float, float],
) -> Edit:
    """Return the linear interpolation of `get_edit` at the two keyframes adjacent to `to_age`.

    Keyframes are clipped to `age_range`. `from_age` is also one, so a zero age gap is the identity.
    """
    clipped_ages = np.clip([*KEYFRAME_AGES, from_age], *age_range)
    ages = np.unique(clipped_ages)
    position = float(np.interp(to_age, ages, range(len(ages))))
    fraction = position % 1
    lower_edit = get_edit(ages[floor(position)])
    upper_edit = get_edit(ages[ceil(position)])
    return lower_edit.scale(1 - fraction) + upper_edit.scale(fraction)
