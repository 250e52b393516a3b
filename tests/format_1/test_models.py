"""Format 1 model files render the pixels that they rendered when they were saved."""

import numpy as np
import pytest
from PIL import Image

from engine.faces.detection import FaceDetector
from engine.faces.face import Face
from engine.models import library
from engine.models.library import RETIRED_MODELS
from tests.support.seeded_tensors import write_seeded_file

FAMILIES = ("cain", "aem", "munit")
EXPECTED_LANDMARKS = [
    [54.688867257024285, 71.50987718673204],
    [97.37016969931133, 73.94584890627358],
    [75.37471863473851, 99.3959005559658],
    [52.237101435219245, 109.84740741123554],
    [95.82884004148542, 112.44053317835784],
]


@pytest.fixture(autouse=True)
def use_format_1_aging_model(monkeypatch):
    """A sex translator's output is added to that of the default aging model."""
    monkeypatch.setattr(library, "DEFAULT_AGING_MODEL", "cain-v1")


@pytest.fixture(autouse=True)
def use_expected_landmarks(monkeypatch):
    """Compare the detected landmarks with those of the expected pixels, and render with the latter.

    Refinement rounds its crops to 8 bits, so another processor's last bit moves the landmarks by
    up to 0.006 px. That changes 2% of the frame's values by 1, which untrained models amplify.
    """
    detect_faces = FaceDetector.detect_faces

    def detect_expected_face(detector, photo):
        (face,) = detect_faces(detector, photo)
        np.testing.assert_allclose(face.landmarks, EXPECTED_LANDMARKS, rtol=0, atol=0.02)
        return [Face(np.array(EXPECTED_LANDMARKS), face.score)]

    monkeypatch.setattr(FaceDetector, "detect_faces", detect_expected_face)


@pytest.fixture
def assert_rendering_matches(run_cli, fixture_directory, tmp_path):
    def assert_matches(model, family, expected_path):
        argv = "age", fixture_directory / "photo.png", "--from-age", 25, "--to-age", 54
        argv += "--sex", "female", "--framing", "photo", "--device", "cpu", "--model", model
        if family == "munit":
            argv += "--presentation", "male", "--style", 2
        assert run_cli(*argv, "--out", tmp_path / "actual.png") == (0, "")
        height = Image.open(fixture_directory / "photo.png").height  # Excludes the label band.
        actual, expected = (
            np.asarray(Image.open(path), int)[:height]
            for path in (tmp_path / "actual.png", expected_path)
        )
        # Another processor or library version can round a value the other way.
        assert abs(actual - expected).max() <= 2
        assert abs(actual - expected).mean() < 0.05

    return assert_matches


@pytest.mark.parametrize("family", FAMILIES)
def test_shipped_model_renders_expected_pixels(assert_rendering_matches, fixture_directory, family):
    name = {released: name for name, released in RETIRED_MODELS.items()}.get(family, family)
    assert_rendering_matches(name, family, fixture_directory / "shipped" / f"{family}.png")


@pytest.mark.parametrize("preset", ["tuned", "paper"])
@pytest.mark.parametrize("family", FAMILIES)
def test_trained_model_renders_expected_pixels(
    assert_rendering_matches, fixture_directory, tmp_path, family, preset
):
    run_directory = fixture_directory / "runs" / f"{family}_{preset}"
    model_path = tmp_path / "model.safetensors"
    write_seeded_file(run_directory / "model.json", model_path)
    assert_rendering_matches(model_path, family, run_directory / "expected.png")
    model_path.unlink()  # A paper preset's file is up to 160 MB.
