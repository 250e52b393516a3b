import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.ages import KNOT_AGES, encode_age, parse_sex, to_log_age, validate_ages
from engine.errors import UserError


def test_age_code_is_one_hot_at_each_knot():
    np.testing.assert_allclose(encode_age(KNOT_AGES), np.eye(len(KNOT_AGES)), atol=1e-6)


@given(st.floats(1, 90))
def test_age_code_interpolates_adjacent_knots_linearly_in_log_age(age):
    code = encode_age(age)
    assert code.sum() == pytest.approx(1)
    assert np.ptp(np.flatnonzero(code)) <= 1
    assert code @ to_log_age(KNOT_AGES) == pytest.approx(to_log_age(age), abs=1e-5)


@pytest.mark.parametrize(
    ("from_age", "to_age"),
    [(-1, 20), (91, 20), (20, 0), (20, 90.5), (float("nan"), 20), (20, float("inf"))],
)
def test_validate_ages_rejects_out_of_range_and_non_finite_values(from_age, to_age):
    with pytest.raises(UserError, match="to 90"):
        validate_ages(from_age, to_age)


@pytest.mark.parametrize(
    ("text", "expected"), [(" F", "female"), ("Female", "female"), ("m", "male"), ("MALE ", "male")]
)
def test_parse_sex_ignores_case_and_whitespace(text, expected):
    assert parse_sex(text) == expected


def test_parse_sex_rejects_numeric_code():
    with pytest.raises(UserError, match="female or male"):
        parse_sex("1")
