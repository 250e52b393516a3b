import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from engine.faces.landmarks import DENSE_LANDMARK_COUNT, MIRRORED_INDICES
from engine.models.aging import AgeCondition
from engine.models.registry import load_model

AGES = st.floats(1, 90)


@pytest.fixture(scope="module")
def landmark_offsets():
    return load_model("cain").generator.landmark_offsets.requires_grad_(False)


@given(st.integers(0, 1), AGES, AGES, AGES)
def test_offsets_are_additive_in_age_symmetric_and_zero_at_outer_points(
    landmark_offsets, sex_index, start_age, middle_age, end_age
):
    condition = AgeCondition(
        from_age=[start_age, middle_age, start_age],
        to_age=[middle_age, end_age, end_age],
        sex=[sex_index] * 3,
    )
    first_step, second_step, total = landmark_offsets(condition)
    torch.testing.assert_close(first_step + second_step, total, atol=1e-4, rtol=0)
    mirrored = total[MIRRORED_INDICES] * torch.tensor([-1, 1])
    torch.testing.assert_close(mirrored, total[:DENSE_LANDMARK_COUNT])
    assert not total[DENSE_LANDMARK_COUNT:].any()
