import torch

from engine.models.aging import AgeCondition
from training.losses.attributes import compute_age_overshoot


def test_age_overshoot_has_sign_of_age_gap_and_is_zero_at_target_age_75():
    condition = AgeCondition([6, 40, 30, 30, 30], [25, 15, 30, 31, 75], [0] * 5)
    overshoots = compute_age_overshoot(condition, torch.device("cpu")).tolist()
    older, younger, no_gap, one_year_gap, target_75 = overshoots
    assert older > 0.9
    assert younger < -0.9
    assert no_gap == target_75 == 0
    assert 0 < one_year_gap < 0.2
