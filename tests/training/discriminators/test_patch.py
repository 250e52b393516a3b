import math

import pytest
import torch

from training.discriminators.patch import compute_discriminator_loss, compute_generator_loss


def test_losses_are_non_saturating_logistic():
    real_logits, fake_logits = torch.tensor([[0.8], [0.3]]).logit()
    discriminator_loss = compute_discriminator_loss(real_logits, fake_logits)
    assert discriminator_loss.item() == pytest.approx(-math.log(0.8 * 0.7))
    assert compute_generator_loss(fake_logits).item() == pytest.approx(-math.log(0.3))
