import pytest
import torch

from training.recipes.cain_paper import compute_discriminator_loss, compute_generator_loss


def test_least_squares_losses_match_equation_9():
    real_scores, mismatch_scores, fake_scores = torch.tensor([[0.5], [0.4], [0.2]])
    discriminator_loss = compute_discriminator_loss(real_scores, mismatch_scores, fake_scores)
    assert discriminator_loss.item() == pytest.approx(0.25 + (0.16 + 0.04) / 2)
    assert compute_generator_loss(fake_scores).item() == pytest.approx(0.64)
