import math

import pytest
import torch

from training.discriminators.wasserstein import (
    compute_confusion_loss,
    compute_discriminator_loss,
    compute_gradient_penalty,
    compute_group_loss,
)


def test_gradient_penalty_is_squared_distance_of_gradient_norm_from_one():
    def compute_linear_scores(inputs):
        return inputs.flatten(1) @ torch.tensor([3.0, 4.0]), None

    real_inputs, fake_inputs = torch.rand(2, 5, 1, 1, 2)
    penalty = compute_gradient_penalty(compute_linear_scores, real_inputs, fake_inputs)
    assert penalty.item() == pytest.approx(10 * (5 - 1) ** 2)


def test_discriminator_loss_matches_equation_5():
    assert compute_discriminator_loss(torch.tensor([3.0]), torch.tensor([1.0])).item() == -2


def test_group_and_confusion_losses_match_equations_8_to_10():
    logits = torch.tensor([[math.log(3), 0.0]])
    group_codes = torch.tensor([[1.0, 0.0]])
    group_loss = compute_group_loss(logits, group_codes)
    confusion_loss = compute_confusion_loss(logits, group_codes)
    assert group_loss.item() == pytest.approx(-math.log(0.75 * 0.5))
    assert confusion_loss.item() == pytest.approx(math.log(4), abs=1e-4)
