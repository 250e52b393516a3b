import json
import shutil

import numpy as np
import pytest

from engine.errors import UserError
from engine.paths import get_user_directory
from training.data import preparation
from training.data.cache import AlignedFaces
from training.data.dataset import Dataset


def test_zip_and_directory_give_identical_frames(dataset, tmp_path):
    archive_path = shutil.make_archive(tmp_path / "faces", "zip", dataset.parent, dataset.name)
    faces = AlignedFaces([dataset, tmp_path / archive_path])
    assert len(faces) == 24
    assert np.array_equal(faces.get_frame(5).pixels, faces.get_frame(17).pixels)


def test_cache_is_reused_until_a_photo_changes(dataset, tmp_path, monkeypatch):
    directory = shutil.copytree(dataset, tmp_path / "faces")
    original_mean = AlignedFaces([directory]).get_frame(0).pixels.mean()
    with monkeypatch.context() as patch:
        patch.setattr(preparation, "align_face", lambda *_: pytest.fail("The cache was rebuilt."))
        AlignedFaces([directory])
    shutil.copy(directory / "11.jpg", directory / "0.jpg")
    assert AlignedFaces([directory]).get_frame(0).pixels.mean() > original_mean + 10


def test_cache_files_use_version_2_keys(dataset):
    AlignedFaces([dataset])
    base_path = get_user_directory("faces") / f"v2-{Dataset(dataset).compute_fingerprint()}"
    report = json.loads(base_path.with_suffix(".json").read_bytes())
    assert list(report) == ["layout", "skipped", "model_labelled"]
    field_names = np.load(base_path.with_suffix(".npy")).dtype.names
    assert field_names == ("age", "sex", "kind", "person", "glasses", "corners", "shape")


def test_missing_landmarks_are_detected_and_invalid_rows_are_reported(
    subject, two_face_photo, save_image, tmp_path
):
    valid_path = save_image(subject.photo, "one.png")
    save_image(two_face_photo, "two.png")
    save_image(np.zeros((99, 99, 3), np.uint8), "blank.png")
    (tmp_path / "truncated.png").write_bytes(valid_path.read_bytes()[:900])
    expected_messages = {
        "two.png": "2 faces",
        "absent.png": "is missing",
        "blank.png": "is blank",
        "truncated.png": "damaged",
    }
    rows = [f"{name};40;F" for name in ("one.png", *expected_messages)]
    (tmp_path / "labels.csv").write_text("\n".join(["Photo;Age;Sex", *rows]))
    faces = AlignedFaces([tmp_path])
    assert len(faces) == 1
    assert np.array_equal(faces.get_frame(0).pixels, subject.frame.pixels)
    messages = dict(faces.reports[0].skipped)
    assert messages.keys() == expected_messages.keys()
    for name, expected_message in expected_messages.items():
        assert expected_message in messages[name]


def test_directory_without_labels_is_rejected(tmp_path):
    with pytest.raises(UserError, match="has no labels"):
        AlignedFaces([tmp_path])


def test_nonexistent_dataset_path_is_rejected(tmp_path):
    with pytest.raises(UserError, match="not a directory or a zip"):
        AlignedFaces([tmp_path / "absent"])


def test_date_in_age_column_is_rejected_with_line_number(tmp_path):
    (tmp_path / "labels.csv").write_text("photo,age,sex\na.jpg,20-29,F\nb.jpg,9-Mar,F")
    with pytest.raises(UserError, match=r"line 3.*9-Mar.*Excel"):
        AlignedFaces([tmp_path])


def test_training_and_validation_sets_share_no_person(dataset, tmp_path):
    directory = shutil.copytree(dataset, tmp_path / "faces")
    header, *rows = (directory / "labels.csv").read_text().splitlines()
    rows = [f"{row},person {index % 20}" for index, row in enumerate(rows * 5)]
    (directory / "labels.csv").write_text("\n".join([f"{header},person", *rows]))
    training_faces, validation_faces = AlignedFaces([directory]).split()
    assert len(training_faces) + len(validation_faces) == 60
    assert len(validation_faces) > 0
    assert not set(training_faces.person_ids) & set(validation_faces.person_ids)
