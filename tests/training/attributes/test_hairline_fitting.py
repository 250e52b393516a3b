from dataclasses import replace

import pytest
import torch

from engine.errors import UserError
from engine.models.attributes.analysis import analyze_head
from engine.models.attributes.hairline.skull import create_shape_features, measure_outline
from engine.models.attributes.weights import load_tables
from engine.models.registry import load_face_analyzer
from training.attributes.hairline import MIN_BALD_COUNT, fit_hairline
from training.attributes.samples import read_samples


@pytest.fixture(scope="module")
def bald_sample(dataset):
    return replace(read_samples([dataset])[-1], sex="male", attributes={"baldness": 1.0})


def test_fit_reproduces_a_single_head(bald_sample):
    face_analyzer = load_face_analyzer()
    tables = fit_hairline([bald_sample] * MIN_BALD_COUNT, face_analyzer)
    for name, shipped in load_tables("hairline", torch.device("cpu")).items():
        assert tables[name].shape == shipped.shape
        assert tables[name].isfinite().all()
    head = analyze_head(bald_sample.load_subject(), face_analyzer)
    skull = create_shape_features(head.dense_landmarks) @ tables["skull_coefficients"]
    assert skull.tolist() == pytest.approx(list(measure_outline(head)), abs=0.1)
    crown, brow = tables["hair_probability"][0, 0, [6, 27], 16]
    assert crown > 0.9 > 0.1 > brow


def test_men_with_headwear_are_not_counted(bald_sample):
    with_hat = replace(bald_sample, attributes={"baldness": 1.0, "headwear": 1.0})
    with pytest.raises(UserError, match="have 1 men"):
        fit_hairline([bald_sample] + [with_hat] * MIN_BALD_COUNT, load_face_analyzer())
