from dataclasses import astuple
from itertools import combinations

import numpy as np
import pytest

from engine.ages import SEXES
from engine.attributes import AttributeValues, apply_style, create_null_change
from engine.grooming import Grooming, StyleComponents
from engine.render_parameters import create_seeded_style


def create_styled_change(seed, presented_sex, to_age=30, strength=1.0):
    source_sex = SEXES[1 - SEXES.index(presented_sex)]
    change = create_null_change(AttributeValues(0, 0, 0.8, 0), 30, to_age, source_sex)
    return apply_style(change, StyleComponents(*create_seeded_style(seed)), presented_sex, strength)


@pytest.mark.parametrize("presented_sex", SEXES)
def test_first_eight_styles_differ_pairwise(presented_sex):
    changes = [create_styled_change(seed, presented_sex) for seed in range(8)]
    vectors = [np.array([2 * item.target.beard, *astuple(item.grooming)]) for item in changes]
    assert min(abs(first - second).sum() for first, second in combinations(vectors, 2)) > 0.25


def test_male_styles_range_from_clean_shaven_to_short_beard_without_makeup():
    changes = [create_styled_change(seed, "male") for seed in range(8)]
    beards = [change.target.beard for change in changes]
    assert (min(beards), max(beards)) == (0, 0.7)
    assert all(change.grooming == Grooming(change.grooming.brow_density) for change in changes)


@pytest.mark.parametrize("strength", [0.4, 1, 1.7])
def test_no_female_style_has_beard(strength):
    changes = [create_styled_change(seed, "female", strength=strength) for seed in range(30)]
    assert {change.target.beard for change in changes} == {0}


@pytest.mark.parametrize("presented_sex", SEXES)
def test_child_has_no_grooming_or_beard(presented_sex):
    change = create_styled_change(6, presented_sex, to_age=12)
    assert (change.grooming, change.target.beard) == (Grooming(), 0)


@pytest.mark.parametrize("presented_sex", SEXES)
def test_zero_strength_keeps_source(presented_sex):
    change = create_styled_change(6, presented_sex, strength=0)
    assert (change.grooming, change.target) == (Grooming(), change.source)
