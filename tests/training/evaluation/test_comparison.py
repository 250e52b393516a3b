import numpy as np
import pytest

from tests.support.comparison_reports import create_report
from training.comparison_report import MIN_PERSON_COUNT
from training.evaluation.comparison import compare_samples


@pytest.mark.parametrize(
    ("fields", "expected_verdict"),
    [
        ({"age_change": -1}, "better"),
        ({"likeness_change": 0.02}, "unclear"),
        ({"likeness_change": -0.02}, "worse"),
        ({"age_change": 4, "likeness_change": 0.02}, "worse"),
        ({"age_change": 1}, "worse"),
        ({"age_change": -1, "likeness_change": -0.02}, "mixed"),
        ({"age_change": -0.4}, "unclear"),
        ({"age_change": -0.1, "margins": (0.01, 0.01)}, "unclear"),
        ({"age_change": -3, "margins": (None, None)}, "unmeasured"),
        ({"age_change": -1, "max_pixel_difference": 1}, "imperceptible"),
        ({"max_pixel_difference": 0}, "identical"),
    ],
)
def test_verdict_needs_a_visible_significant_and_useful_change(fields, expected_verdict):
    assert create_report(**fields).verdict == expected_verdict


def test_noise_is_rarely_a_change_and_a_consistent_gain_is_detected():
    rng = np.random.default_rng(0)
    baselines = rng.uniform(0, 20, (1000, MIN_PERSON_COUNT))

    def count_outcomes(shift, outcome):
        new_values = baselines + rng.normal(shift, 2, baselines.shape)
        return sum(
            compare_samples("age_error", old, new, is_held_out=True).outcome == outcome
            for old, new in zip(baselines, new_values, strict=True)
        )

    assert 930 <= count_outcomes(0, "unclear") <= 970
    assert count_outcomes(-2, "better") > 950


def test_training_faces_and_small_samples_have_no_margin():
    values = np.arange(MIN_PERSON_COUNT, dtype=float)
    assert compare_samples("likeness", values, values + 1, is_held_out=False).margin is None
    assert compare_samples("likeness", values[1:], values[1:] + 1, is_held_out=True).margin is None
