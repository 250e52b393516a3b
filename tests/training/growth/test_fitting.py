import shutil

import numpy as np
import pytest

from engine.ages import KNOT_AGES, to_log_age
from engine.faces.alignment import invert_affine, transform_points
from engine.faces.landmarks import CHIN, DENSE_LANDMARK_COUNT, MOUTH_LEFT, MOUTH_RIGHT
from engine.models.growth_prior import FRAME_CENTER_PX, GrowthPrior
from engine.models.registry import load_growth_prior_weights
from training.growth.fitting import compute_mean_landmarks
from training.growth.regression import AgeRegression


def load_growth_prior(path=None):
    growth_prior = GrowthPrior()
    load_growth_prior_weights(growth_prior, path)
    return growth_prior


@pytest.fixture(scope="module")
def mean_head_landmarks():
    return load_growth_prior().mean_landmarks.mean(dim=(0, 1)).numpy() + FRAME_CENTER_PX


@pytest.fixture
def constant_landmarks_dataset(dataset, subject, mean_head_landmarks, tmp_path):
    """Four copies of `dataset`, in which every face has the same dense landmarks."""
    directory = shutil.copytree(dataset, tmp_path / "dataset")
    header, *rows = (directory / "labels.csv").read_text().splitlines()
    rows *= 4
    (directory / "labels.csv").write_text("\n".join([header, *rows]))
    to_photo = invert_affine(subject.face.to_frame)
    dense_landmarks = transform_points(to_photo, mean_head_landmarks[:DENSE_LANDMARK_COUNT])
    quarter_pixels = np.tile(dense_landmarks * 4, (len(rows), 1, 1)).astype(np.int16)
    np.savez(directory / "shapes.npz", quarter_pixels=quarter_pixels)
    return directory


def test_regression_recovers_chin_growth_despite_age_correlated_smile(mean_head_landmarks):
    rng = np.random.default_rng(0)
    face_count = 4000
    ages = rng.uniform(1, 90, face_count)
    sexes = rng.integers(2, size=face_count)
    noise = rng.normal(0, 0.05, (face_count, *mean_head_landmarks.shape))
    head_landmarks = mean_head_landmarks + noise
    smiles = ages / 20 + rng.normal(0, 2, face_count)
    head_landmarks[:, [MOUTH_LEFT, MOUTH_RIGHT], 1] -= smiles[:, None]
    head_landmarks[:, CHIN, 1] += 2 * to_log_age(ages) + smiles
    strata_ids = np.zeros(face_count, int)
    regression = AgeRegression(head_landmarks[:, :DENSE_LANDMARK_COUNT], ages, sexes, strata_ids)
    chin_y = compute_mean_landmarks(head_landmarks, regression)[:, :, CHIN, 1]
    expected = 2 * (to_log_age(KNOT_AGES[-2]) - to_log_age(KNOT_AGES[2]))
    np.testing.assert_allclose(chin_y[:, -2] - chin_y[:, 2], expected, rtol=0.1)


def test_fit_growth_on_constant_landmarks_writes_age_invariant_prior(
    run_cli, constant_landmarks_dataset, tmp_path
):
    output_path = tmp_path / "growth.safetensors"
    exit_status, _ = run_cli("fit-growth", constant_landmarks_dataset, "--out", output_path)
    assert exit_status == 0
    mean_landmarks = load_growth_prior(output_path).mean_landmarks[:, :, :DENSE_LANDMARK_COUNT]
    assert mean_landmarks.abs().max() > 50
    assert mean_landmarks.std(dim=1).max() < 0.1


def test_fit_growth_rejects_dataset_without_dense_landmarks(run_cli, dataset, tmp_path):
    exit_status, message = run_cli("fit-growth", dataset, "--out", tmp_path / "growth.safetensors")
    assert exit_status == 2
    assert "shapes.npz" in message
