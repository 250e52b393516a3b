"""Sampling weights that compensate for an imbalanced age distribution."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import FloatArray

_DEFAULT_BIN_EDGES = range(0, 80, 5)


def compute_age_balanced_weights(
    ages: FloatArray, exponent: float, bin_edges: Sequence[int] = ()
) -> FloatArray:
    """Return each face's sampling probability, proportional to its bin's size ** -`exponent`.

    `exponent` 0 is uniform over faces, and 1 is uniform over age bins.
    """
    bin_indices = np.searchsorted(bin_edges or _DEFAULT_BIN_EDGES, ages, side="right")
    weights = np.bincount(bin_indices)[bin_indices].astype(np.float64) ** -exponent
    return np.asarray(weights / weights.sum())
