import numpy as np
import pytest

from training.data.cache import AlignedFaces
from training.data.samplers import AgePairSampler


def test_pairs_have_same_sex_and_requested_fraction_of_older_targets(dataset):
    faces = AlignedFaces([dataset])
    source_indices, target_indices = AgePairSampler(faces, 0.8).sample_indices(
        500, np.random.default_rng(0)
    )
    age_gaps = faces.ages[target_indices] - faces.ages[source_indices]
    assert np.array_equal(faces.sexes[source_indices], faces.sexes[target_indices])
    assert (age_gaps > 0).sum() / (age_gaps != 0).sum() == pytest.approx(0.8, abs=0.06)
