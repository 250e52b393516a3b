import torch

from tests.support.training_runs import create_recipe, train_on_fixed_batch


def test_identity_loss_contributes_to_generator_gradient(dataset, monkeypatch):
    recipe = create_recipe(dataset, "aem", "paper")
    gradient_norms = {}

    def record_gradient_norms(losses, _step):
        weight = recipe.generator.output_conv.weight
        for name in ("identity", "reconstruction"):
            weighted_loss = recipe.loss_weights[name] * losses[name]
            (gradient,) = torch.autograd.grad(weighted_loss, weight, retain_graph=True)
            gradient_norms[name] = gradient.norm().item()

    monkeypatch.setattr(recipe, "update_discriminator", lambda _loss: None)
    monkeypatch.setattr(recipe, "update_generator", record_gradient_norms)
    train_on_fixed_batch(recipe)
    assert 0.02 < gradient_norms["identity"] / gradient_norms["reconstruction"] < 1
