from dataclasses import replace

import pytest
import torch

from engine.errors import UserError
from engine.models.attributes.analysis import analyze_head
from engine.models.attributes.glasses.geometry import LensShape
from engine.models.attributes.glasses.rasterization import FrameShape, rasterize_frame
from engine.models.attributes.weights import load_tables
from engine.models.registry import load_face_analyzer
from training.attributes.glasses import fitting
from training.attributes.glasses.lens_fitting import fit_lens_shape
from training.attributes.samples import read_samples


@pytest.fixture(scope="module")
def samples(dataset):
    sample = read_samples([dataset])[-1]
    return [replace(sample, attributes={"glasses": value}) for value in (0.0, 1.0)]


def test_lens_fit_recovers_a_rasterized_shape(subject):
    head = analyze_head(subject, load_face_analyzer())
    expected = LensShape(0.53, 0.1, 0.38, 0.29, 3, 3, 0.03, 0.03, 0, 0.3)
    masks = rasterize_frame(head, FrameShape(expected), 1)
    lens_shape = fit_lens_shape(masks.front, head.dense_landmarks[None])
    assert lens_shape[:4].tolist() == pytest.approx(expected[:4], abs=0.02)


def test_fit_returns_the_shipped_tensor_shapes(samples, monkeypatch):
    monkeypatch.setattr(fitting, "_MIN_SAMPLE_COUNT", 1)
    tables = fitting.fit_glasses(samples, step_count=2)
    shipped_tables = load_tables("glasses", torch.device("cpu"))
    assert tables.keys() == shipped_tables.keys()
    for name, tensor in tables.items():
        assert tensor.shape == shipped_tables[name].shape
        assert tensor.isfinite().all()


def test_too_few_faces_with_glasses_are_refused(samples):
    with pytest.raises(UserError, match="have 1 and 60"):
        fitting.fit_glasses(59 * samples[:1] + samples)
