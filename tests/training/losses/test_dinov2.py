import numpy as np
import pytest
import torch

from engine.ages import KNOT_AGES, encode_age, to_log_age
from training.losses.dinov2 import AgeProbe


def test_age_probe_regresses_log_age_and_calibrates_its_bias():
    rng = np.random.default_rng(0)
    probe = AgeProbe()
    ages = rng.uniform(1, 90, 3000)
    descriptors = torch.zeros(len(ages), len(probe.coefficients))
    descriptors[:, 0] = torch.from_numpy(5 * (to_log_age(ages) + rng.normal(0, 0.8, len(ages))))
    descriptors[:, -1] = 10
    probe.add_samples(descriptors, torch.from_numpy(encode_age(ages)))
    predictions = probe(descriptors).numpy()
    assert np.corrcoef(predictions, to_log_age(ages))[0, 1] > 0.7
    typical_at_14 = probe.typical_log_age[KNOT_AGES.index(14)].item()
    assert typical_at_14 == pytest.approx(predictions[abs(ages - 14) < 2].mean(), abs=0.1)
    assert typical_at_14 > to_log_age(14) + 0.3
