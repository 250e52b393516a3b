from statistics import fmean

import pytest
import torch

from tests.support.training_runs import create_recipe, find_synchronizations, train_on_fixed_batch
from training.losses import dinov2


@pytest.mark.parametrize(
    ("family", "loss_name", "hyperparameters"),
    [
        # At the default weight, CAIN's other losses dominate the first steps.
        ("cain", "age", {"age_weight": 1000}),
        ("aem", "reconstruction", {}),
        ("munit", "style_drawn", {}),
    ],
)
def test_generator_and_discriminator_overfit_one_batch(dataset, family, loss_name, hyperparameters):
    recipe = create_recipe(dataset, family, **hyperparameters)
    history = [train_on_fixed_batch(recipe) for _ in range(12)]
    first_losses = history[0]
    # Adversarial steps oscillate, and rounding decides the phase, so no single step is compared.
    last_losses = {name: fmean(losses[name] for losses in history[-3:]) for name in first_losses}
    # `loss_name` does not involve the discriminator, so only a generator update changes it.
    assert last_losses[loss_name] < 0.98 * first_losses[loss_name]
    assert last_losses["critic"] < 0.95 * first_losses["critic"]


@pytest.mark.usefixtures("mock_pretrained_networks")
@pytest.mark.parametrize("family", ["cain", "aem", "munit"])
def test_step_does_not_synchronize(dataset, family, monkeypatch):
    monkeypatch.setattr(dinov2, "_REFIT_INTERVAL_SAMPLES", 1)
    recipe = create_recipe(dataset, family, has_dinov2_losses=family == "cain")
    assert not find_synchronizations(recipe)


def test_exported_weights_are_ema_of_generator(dataset):
    recipe = create_recipe(dataset, "aem", ema_steps=4)
    weight = recipe.generator.output_conv.weight
    initial_weight = weight.detach().clone()
    train_on_fixed_batch(recipe)
    exported_update = recipe.export_weights()["output_conv.weight"] - initial_weight
    assert exported_update.abs().max() > 1e-5
    torch.testing.assert_close(exported_update, (weight - initial_weight) / 4, rtol=0, atol=1e-6)
