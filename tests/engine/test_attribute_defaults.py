from dataclasses import astuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.attributes import (
    AttributeControls,
    AttributeValues,
    apply_controls,
    apply_default_targets,
    create_null_change,
)

fractions = st.floats(0, 1)
estimates = st.builds(AttributeValues, fractions, fractions, fractions, fractions)
ages = st.floats(1, 90)
sexes = st.sampled_from(["female", "male"])


def resolve_defaults(values, from_age, to_age, sex, presented_sex=None):
    change = create_null_change(values, from_age, to_age, sex)
    return apply_default_targets(change, presented_sex or sex)


@given(estimates, ages, sexes)
def test_zero_age_gap_changes_nothing(values, age, sex):
    change = resolve_defaults(values, age, age, sex)
    assert astuple(change.target) == pytest.approx(astuple(change.source))


@given(estimates, ages, ages, sexes)
def test_default_targets_are_bounded_and_follow_age(values, from_age, to_age, sex):
    change = resolve_defaults(values, from_age, to_age, sex)
    assert all(0 <= value <= 1 + 1e-9 for value in astuple(change.target))
    assert (change.target.gray - change.source.gray) * (to_age - from_age) >= -1e-9
    assert change.target.beard <= change.source.beard + 0.2 * (sex == "male") + 1e-9
    assert change.target.glasses == change.source.glasses


@pytest.mark.parametrize("from_age", [25, 45, 70])
def test_child_has_no_gray_hair_hair_loss_or_beard(from_age):
    change = resolve_defaults(AttributeValues(0.9, 0.6, 0.8, 0), from_age, 6, "male")
    assert change.target == AttributeValues(0, 0, 0, 0)


def test_only_men_lose_hair_by_default():
    values = AttributeValues(0, 0.1, 0, 0)
    assert resolve_defaults(values, 25, 70, "female").target.hairline == 0.1
    assert resolve_defaults(values, 25, 70, "male").target.hairline > 0.3


@pytest.mark.parametrize(
    ("from_age", "to_age", "expected"), [(6, 14, 0), (6, 25, 0.2), (25, 50, 0)]
)
def test_only_a_boy_who_grows_up_gains_stubble(from_age, to_age, expected):
    change = resolve_defaults(AttributeValues(0, 0, 0, 0), from_age, to_age, "male")
    assert change.target.beard == pytest.approx(expected)


def test_man_presented_as_woman_loses_his_beard():
    change = resolve_defaults(AttributeValues(0, 0, 0.7, 0), 30, 30, "male", "female")
    assert (change.source.beard, change.target.beard) == (0.7, 0)


@pytest.mark.parametrize(("to_age", "expected"), [(8, (0, 0, 0, 1)), (40, (0.5, 0.6, 1, 1))])
def test_controls_override_defaults_and_only_glasses_reach_a_child(to_age, expected):
    change = resolve_defaults(AttributeValues(0, 0, 0, 0), 6, to_age, "male")
    controls = AttributeControls(gray=0.5, hairline=0.6, beard=1, glasses=True)
    assert astuple(apply_controls(change, controls).target) == expected
