from dataclasses import replace

import pytest
import torch

from engine.errors import UserError
from engine.models.attributes.weights import load_tables
from training.attributes.beard.density import fit_density_maps
from training.attributes.beard.faces import CanonicalFaces
from training.attributes.beard.fitting import fit_beard
from training.attributes.samples import read_samples


def label_samples(dataset, beard_values):
    return [
        replace(sample, age=40, sex="male", attributes={"beard": value})
        for sample, value in zip(read_samples([dataset]), beard_values, strict=False)
    ]


def test_density_is_where_bearded_faces_are_darker():
    pixels = torch.full((3, 4, 160, 160), 255, dtype=torch.uint8)
    pixels[1:, :3, 100:120, 50:110] = 60
    faces = CanonicalFaces(pixels, torch.tensor([0, 0.5, 1]), torch.ones(3, dtype=torch.bool))
    density = fit_density_maps(faces)
    assert density[..., 104:116, 56:104].min() > 0.4
    assert not density[..., :90, :].any()


def test_fitted_tensors_have_the_shipped_names(dataset):
    tensors = fit_beard(label_samples(dataset, [0, 0, 0.6, 1]), step_count=2)
    assert tensors.keys() == load_tables("beard", torch.device("cpu")).keys()
    assert all(tensor.isfinite().all() for tensor in tensors.values())


@pytest.mark.parametrize("beard_values", [[], [0, 0], [0.6, 1], [0, 0.6]])
def test_missing_label_group_is_a_user_error(dataset, beard_values):
    with pytest.raises(UserError, match="`beard` label"):
        fit_beard(label_samples(dataset, beard_values))
