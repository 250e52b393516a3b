"""The contract that every registered generator and its latent must satisfy."""

import dataclasses

import pytest
import torch

from engine.models.aging import AgeCondition
from engine.models.base import Latent
from engine.models.header import ModelHeader
from engine.models.munit.base import SexTranslator
from engine.models.procedural.base import PriorBasedGenerator
from engine.models.registry import (
    GENERATORS,
    load_face_analyzer_weights,
    load_growth_prior_weights,
    load_model,
)
from engine.models.serialization import write_weights
from engine.render_parameters import STYLE_SIZE
from engine.rendering.tensor_ops import to_image_batch


@pytest.fixture(scope="module", params=GENERATORS)
def generator(request, tmp_path_factory):
    """A generator with perturbed initial weights, after a round trip through a model file."""
    torch.manual_seed(0)
    initial_generator = GENERATORS[request.param](()).requires_grad_(False)
    for parameter in initial_generator.parameters():
        parameter.add_(0.01 * torch.randn_like(parameter))
    if isinstance(initial_generator, PriorBasedGenerator):
        load_face_analyzer_weights(initial_generator.face_analyzer)
        load_growth_prior_weights(initial_generator.growth_prior)
    family, preset = request.param.split("_", maxsplit=1)
    header = ModelHeader(family=family, preset=preset, architecture=request.param)
    path = tmp_path_factory.mktemp("generator") / "model.safetensors"
    write_weights(path, header, initial_generator.state_dict())
    loaded_generator = load_model(str(path)).generator.requires_grad_(False)
    path.unlink()  # A paper preset's file is up to 160 MB.
    return loaded_generator


@pytest.fixture(scope="module")
def latent(generator, subject):
    frames = to_image_batch([subject.frame.pixels], torch.device("cpu"))
    return generator.encode(frames, torch.ones(1, 1, 256, 256))


def collect_tensors(latent):
    tensors = []
    for field in dataclasses.fields(latent):
        value = getattr(latent, field.name)
        tensors += collect_tensors(value) if isinstance(value, Latent) else [value]
    return tensors


def test_edit_is_finite_depends_on_condition_and_leaves_latent_unchanged(generator, latent):
    expected_tensors = [tensor.clone() for tensor in collect_tensors(latent)]
    if isinstance(generator, SexTranslator):
        first_edit, second_edit = (
            generator.translate_content(
                latent,
                generator.extract_content(latent, 0),
                0,
                30,
                torch.full((1, STYLE_SIZE), value),
            )
            for value in (-1.0, 1.0)
        )
    else:
        identity_edit, first_edit, second_edit = (
            generator.decode(latent, AgeCondition(from_age=[25], to_age=[to_age], sex=[0]))
            for to_age in (25, 48, 56)
        )
        assert not identity_edit.tones.any()
        assert not identity_edit.detail_gain.any()
        assert not identity_edit.flow.any()
    assert first_edit.tones.isfinite().all()
    assert not torch.equal(first_edit.tones, second_edit.tones)
    border_tones = first_edit.tones[..., 0]
    assert border_tones.abs().max() < 0.02 * first_edit.tones.abs().max()
    torch.testing.assert_close(collect_tensors(latent), expected_tensors, atol=0, rtol=0)


def test_expand_batch_repeats_every_tensor_without_copying(latent):
    expanded_latent = latent.expand_batch(3)
    assert type(expanded_latent) is type(latent)
    for original, expanded in zip(
        collect_tensors(latent), collect_tensors(expanded_latent), strict=True
    ):
        assert len(original) == 1
        assert expanded.shape == (3, *original.shape[1:])
        assert expanded[2].data_ptr() == original.data_ptr()
