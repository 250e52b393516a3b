"""Training of the head analyzer and fitting of the gray hair tables, on copies of one photo."""

from types import SimpleNamespace

import pytest
import torch
from torch import nn

from engine.errors import UserError
from engine.models.attributes.weights import load_tables
from tests.support.pretrained_networks import MockDinov2
from training.attributes.gray_hair import fit_gray_hair
from training.attributes.head_analyzer import fitting, labels


def create_samples(subject, gray_values):
    return [
        SimpleNamespace(
            load_subject=lambda: subject,
            age=30,
            sex="female",
            attributes={"gray_hair": gray, "baldness": 0, "beard": 0, "glasses": 0, "headwear": 0},
        )
        for gray in gray_values
    ]


def assert_matches_shipped_shapes(tensors, component_name):
    shipped = load_tables(component_name, torch.device("cpu"))
    assert {name: tensor.shape for name, tensor in tensors.items()} == {
        name: tensor.shape for name, tensor in shipped.items()
    }
    assert all(tensor.isfinite().all() for tensor in tensors.values())


def test_fit_head_analyzer(subject, monkeypatch):
    encoder = MockDinov2()
    encoder.layernorm = nn.Identity()
    monkeypatch.setattr(fitting, "load_dinov2", lambda _: encoder)
    monkeypatch.setattr(fitting, "_MIN_SAMPLE_COUNT", 3)
    monkeypatch.setattr(labels, "_PROBE_STEPS", 2)
    weights = fitting.fit_head_analyzer(create_samples(subject, [0, 0.4, 1]), 2, step_count=2)
    assert_matches_shipped_shapes(weights, "head_analyzer")


def test_fit_gray_hair(subject):
    tables = fit_gray_hair(create_samples(subject, [0, 0.4, 1]), min_count=1)
    assert_matches_shipped_shapes(tables, "gray_hair")
    assert tables["maps"][:, 1].abs().max() < 1e-6  # Identical photos show no onset of graying.


@pytest.mark.parametrize("fit", [fitting.fit_head_analyzer, fit_gray_hair])
def test_too_few_samples_are_rejected(subject, fit):
    with pytest.raises(UserError, match="needs"):
        fit(create_samples(subject, [0]))
