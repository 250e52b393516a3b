import shutil

import numpy as np
import pytest
import torch

from engine.faces.alignment import invert_affine, transform_points
from engine.models.face_analyzer import FaceAnalyzer
from engine.models.header import ModelHeader
from engine.models.registry import load_face_analyzer
from engine.models.serialization import read_weights, write_weights
from engine.models.shared_tensors import FACE_ANALYZER_PREFIX, SHARED_WEIGHTS_PATH
from tests.support.training_runs import create_recipe, find_synchronizations, train_on_fixed_batch

pytestmark = pytest.mark.usefixtures("mock_pretrained_networks")


@pytest.fixture(scope="module")
def landmark_dataset(dataset, subject, tmp_path_factory):
    directory = shutil.copytree(dataset, tmp_path_factory.mktemp("landmarks"), dirs_exist_ok=True)
    frame_landmarks = load_face_analyzer().mean_shape.numpy()
    landmarks = transform_points(invert_affine(subject.face.to_frame), frame_landmarks)
    quarter_pixels = np.tile(landmarks * 4, (12, 1, 1)).astype(np.int16)
    np.savez(directory / "shapes.npz", quarter_pixels=quarter_pixels)
    return directory


def test_fusing_batch_norm_preserves_predictions(landmark_dataset):
    recipe = create_recipe(landmark_dataset, "guide", batch_size=4)
    train_on_fixed_batch(recipe)
    fused_analyzer = FaceAnalyzer()
    fused_analyzer.load_state_dict(
        {
            name.removeprefix(FACE_ANALYZER_PREFIX): tensor
            for name, tensor in recipe.export_weights().items()
        }
    )
    frames = torch.rand(2, 3, 128, 128)
    expected = recipe.face_analyzer.eval()(frames).log_age
    torch.testing.assert_close(fused_analyzer(frames).log_age, expected, atol=1e-3, rtol=1e-3)


def test_step_does_not_synchronize(landmark_dataset):
    assert not find_synchronizations(create_recipe(landmark_dataset, "guide"))


def test_faces_without_dense_landmarks_give_finite_losses(landmark_dataset):
    recipe = create_recipe(landmark_dataset, "guide", batch_size=6)
    recipe.training_faces.dense_landmarks[::2] = np.nan
    assert np.isfinite(list(train_on_fixed_batch(recipe).values())).all()
    assert all(weight.isfinite().all() for weight in recipe.face_analyzer.parameters())


def test_model_uses_given_face_analyzer_and_growth_prior(run_cli, landmark_dataset, tmp_path):
    options = "--steps", 1, "--set", "batch=2"
    argv = "train", "guide", landmark_dataset, "--out", tmp_path / "analyzer", "--groups", 0, 40
    assert run_cli(*argv, *options)[0] == 0
    analyzer_path = tmp_path / "analyzer/model.safetensors"
    growth_path = tmp_path / "growth.safetensors"
    _, shared_tensors = read_weights(SHARED_WEIGHTS_PATH)
    shared_tensors["growth.mean_points"] = shared_tensors["growth.mean_points"] + 1
    write_weights(growth_path, ModelHeader(family="growth"), shared_tensors)

    argv = "train", "cain", landmark_dataset, "--out", tmp_path / "run"
    assert run_cli(*argv, "--guide", analyzer_path, "--growth", growth_path, *options)[0] == 0
    _, tensors = read_weights(tmp_path / "run/model.safetensors")
    for path, name in ((analyzer_path, "guide.traits.weight"), (growth_path, "growth.mean_points")):
        assert torch.equal(tensors[name], read_weights(path)[1][name])
