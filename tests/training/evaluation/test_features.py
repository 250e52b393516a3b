import numpy as np
import pytest

from training.evaluation.features import compute_frechet_distance


def test_frechet_distance_matches_closed_form():
    features = np.array([[1.0, 0], [-1, 0], [0, 1], [0, -1]])  # Each column has variance 2/3.
    assert compute_frechet_distance(features, features) == pytest.approx(0, abs=1e-9)
    transformed = 2 * features + [3, 4]
    assert compute_frechet_distance(features, transformed) == pytest.approx(25 + 2 * 2 / 3)
