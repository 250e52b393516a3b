"""Between two age groups, every CAIN layer uses an interpolation of the groups' class vectors."""

import pytest
import torch

from engine.models.aging import AgeCondition
from engine.models.cain.layers import CainLayer
from engine.models.cain.paper import PaperCain
from engine.models.registry import load_model


def record_class_vectors(generator, latent, to_age):
    """Return the class vectors that the GRU gates receive as hidden state during `decode`."""
    class_vectors = []
    hooks = [
        gate.register_forward_pre_hook(lambda _, inputs: class_vectors.append(inputs[1]))
        for layer in generator.modules()
        if isinstance(layer, CainLayer)
        for gate in (layer.mean_gate, layer.std_gate)
    ]
    generator.decode(latent, AgeCondition(from_age=[25], to_age=[to_age], sex=[0]))
    for hook in hooks:
        hook.remove()
    assert len(class_vectors) == len(hooks) > 0
    return class_vectors


@pytest.mark.parametrize("fraction", [0.3, 0.8])
@pytest.mark.parametrize(
    ("create_generator", "frame_px", "lower_age", "upper_age"),
    [
        pytest.param(lambda: load_model("cain").generator, 256, 44, 54, id="tuned"),
        pytest.param(PaperCain, 32, 35.5, 45.5, id="paper"),
    ],
)
@torch.no_grad()
def test_intermediate_age_interpolates_class_vectors_of_adjacent_groups(
    create_generator, frame_px, lower_age, upper_age, fraction
):
    torch.manual_seed(0)
    generator = create_generator()
    latent = generator.encode(
        torch.rand(1, 3, frame_px, frame_px), torch.ones(1, 1, frame_px, frame_px)
    )
    # Interpolation is linear in log(age + 12).
    intermediate_age = (lower_age + 12) ** (1 - fraction) * (upper_age + 12) ** fraction - 12
    lower_vectors, intermediate_vectors, upper_vectors = (
        record_class_vectors(generator, latent, age)
        for age in (lower_age, intermediate_age, upper_age)
    )
    for lower, actual, upper in zip(
        lower_vectors, intermediate_vectors, upper_vectors, strict=True
    ):
        assert (upper - lower).abs().max() > 0.1
        torch.testing.assert_close(actual, lower.lerp(upper, fraction), atol=1e-4, rtol=0)
