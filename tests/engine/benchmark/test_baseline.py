import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from engine.benchmark.baseline import create_baseline_generator


def test_baseline_generator_costs_12_7_gmac():
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        create_baseline_generator()(torch.zeros(1, 3, 256, 256))
    assert counter.get_total_flops() / 2 == pytest.approx(12.7e9, rel=0.01)
