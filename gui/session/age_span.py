"""The ages that playback and the video run through."""

import math

from engine.ages import MAX_AGE, MIN_TARGET_AGE
from gui.session.session import Session


def get_supported_span(session: Session) -> tuple[int, int]:
    """Return the lowest and the highest whole age that the selected model can show."""
    min_age, max_age = session.model_catalog.get_model(session.controls.model).header.age_range
    return max(MIN_TARGET_AGE, math.ceil(min_age)), min(MAX_AGE, math.floor(max_age))


def get_default_span(session: Session) -> tuple[int, int]:
    """Return the first and the last age, in whole years: the photo's, and today's.

    If today's is unknown or equals the photo's, the last is the age to show, or else the
    model's highest. It can be below the first.
    """
    min_age, max_age = get_supported_span(session)
    resolved = session.state.resolved
    shown_age = resolved.parameters.target_age if resolved.parameters else None
    first_age, *last_ages = [
        min(max(math.floor(age.years), min_age), max_age)
        for age in (resolved.ages.age_in_photo, resolved.ages.current_age, shown_age)
        if age is not None
    ] or [min_age]
    return first_age, next((age for age in last_ages if age != first_age), max_age)
