import numpy as np
import pytest
from safetensors.numpy import load_file

from engine.ages import SEXES
from engine.errors import UserError
from engine.paths import SHAPE_MODEL_PATH
from engine.relatives.shape_model import MeasuredFace
from training.cli import fit_shape_model as fit_shape_model_command
from training.growth.shape_model import fit_shape_model


def test_fit_finds_the_direction_in_which_noses_vary():
    shipped_tables = load_file(SHAPE_MODEL_PATH)
    mean_shape = shipped_tables["coefficients"][3]
    random = np.random.default_rng(0)
    faces = []
    for index in range(300):
        points = mean_shape + random.normal(0, 0.05, mean_shape.shape)
        points[[65, 66], 0] += random.normal(0, 2) * np.array([-1, 1])
        faces.append(MeasuredFace(points, random.uniform(1, 90), SEXES[index % 2]))
    tables = fit_shape_model(faces)
    assert {name: table.shape for name, table in tables.items()} == {
        name: table.shape for name, table in shipped_tables.items()
    }
    largest_component = np.abs(tables["components.nose"][-1].reshape(-1, 2))
    assert largest_component[[5, 6], 0] == pytest.approx(2, abs=0.5)
    assert largest_component[:5].max() < 0.3
    with pytest.raises(UserError, match="datasets have 10"):
        fit_shape_model(faces[:10])


def test_command_refuses_existing_output_unless_overwriting(
    run_cli, dataset, tmp_path, monkeypatch
):
    mean_shape = load_file(SHAPE_MODEL_PATH)["coefficients"][3]
    noise = np.random.default_rng(0).normal(0, 1, (200, *mean_shape.shape))
    faces = [MeasuredFace(points, 30, "female") for points in mean_shape + noise]
    output_path = tmp_path / "shape_model.safetensors"
    argv = "fit-shape-model", dataset, "--out", output_path
    assert "shapes.npz" in run_cli(*argv)[1]
    monkeypatch.setattr(fit_shape_model_command, "read_measured_faces", lambda _: faces)
    assert run_cli(*argv) == (0, "")
    assert load_file(output_path).keys() == load_file(SHAPE_MODEL_PATH).keys()
    assert "--overwrite" in run_cli(*argv)[1]
    assert run_cli(*argv, "--overwrite") == (0, "")
