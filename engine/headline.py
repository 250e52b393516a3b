"""The headline that names a result's age in its label band, its metadata and the window."""

import math

from engine.languages import ENGLISH, Languages, translate_lines
from engine.render_parameters import RenderParameters


def format_headline(parameters: RenderParameters, languages: Languages = ENGLISH) -> str:
    """Return the headline, as one line for each of `languages`."""
    # Today's age is a whole number, so it can be below the fractional age in a recent photo.
    is_regression = parameters.to_age < math.floor(parameters.from_age)
    key = "regressed" if is_regression else "progressed"
    return translate_lines(key, languages, parameters.target_age).upper()
