import os
import subprocess
import sys
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import cv2
import numpy as np
import pytest
import torch
from hypothesis import settings
from PIL import Image

import main
from engine.cases.case import Case, Person, Photo
from engine.cases.pins import create_pin
from engine.devices import get_cpu_device
from engine.faces.detection import FaceDetector
from engine.faces.face import get_landmark_points
from engine.faces.subject import Subject
from engine.images.decoding import read_photo
from engine.io.hashing import hash_bytes
from engine.paths import SAMPLE_PHOTO_PATH
from engine.pipeline import AgingPipeline
from engine.render_parameters import RenderParameters

pytest_plugins = ["tests.support.pretrained_networks"]

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("CUDA is not available")


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Redirect the user directories to a temporary one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIKENESS_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def portrait():
    return read_photo(SAMPLE_PHOTO_PATH)


@pytest.fixture(scope="session")
def two_face_photo(portrait):
    """A crop of the sample face on the left, and its mirror image on the right."""
    crop = portrait[:300, 110:330]
    return np.hstack([crop, crop[:, ::-1]])


@pytest.fixture(scope="session")
def detector():
    return FaceDetector()


@pytest.fixture(scope="session")
def pipeline():
    return AgingPipeline(get_cpu_device())


@pytest.fixture(scope="session")
def detect_subject(detector):
    def detect_first_face(photo):
        faces = detector.detect_faces(photo)
        return Subject(photo, faces[0], tuple(faces))

    return detect_first_face


@pytest.fixture(scope="session")
def subject(portrait, detect_subject):
    return detect_subject(portrait)


@pytest.fixture(scope="session")
def pinned_case(pipeline, subject):
    """A tuple of a case with one pin of the sample photo, and its files by digest."""
    content = SAMPLE_PHOTO_PATH.read_bytes()
    photo = Photo(
        file_digest=hash_bytes(content),
        name="a.jpg",
        age="40",
        landmarks=get_landmark_points(subject.face),
    )
    pin, files = create_pin(
        pipeline, photo, subject, RenderParameters(40, 70, "female"), ["A warning."]
    )
    case = Case(
        person=Person(name="Sample", sex="female"),
        photos=(photo,),
        pins=(pin.copy_with(is_on_poster=True),),
    )
    return case, {**files, photo.file_digest: content}


@pytest.fixture
def save_image(tmp_path):
    def write_image(pixels, name="photo.png", **options):
        image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
        image.save(tmp_path / name, **options)
        return tmp_path / name

    return write_image


@pytest.fixture
def run_cli(capsys):
    """A function that runs a command in this process and returns (exit status, stderr)."""

    def run_command(*argv):
        exit_status = main.main([str(argument) for argument in argv])
        return exit_status, capsys.readouterr().err

    return run_command


@pytest.fixture(scope="session")
def start_cli_process():
    def start_process(*argv, before=()):
        """`before` holds interpreter arguments, which precede the path of main.py."""
        command = [sys.executable, *before, Path(main.__file__), *map(str, argv)]
        return subprocess.Popen(command)

    return start_process


@pytest.fixture(scope="session")
def dataset(tmp_path_factory, subject):
    """Copies of the sample whose brightness increases with the age label: quick to fit."""
    directory = tmp_path_factory.mktemp("dataset")
    landmark_names = ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")
    landmark_columns = [f"{name}_{axis}" for name in landmark_names for axis in "xy"]
    lines = [",".join(["photo", "age", "sex", *landmark_columns])]
    landmarks = ",".join(f"{value:.1f}" for value in subject.face.landmarks.flatten())
    for index, age in enumerate((3, 8, 16, 22, 28, 35, 38, 44, 48, 55, 68, 80)):
        photo = cv2.convertScaleAbs(subject.photo[:260, :400], alpha=0.7 + age / 250)
        Image.fromarray(photo).save(directory / f"{index}.jpg")
        lines.append(f"{index}.jpg,{age},{'FM'[index % 2]},{landmarks}")
    (directory / "labels.csv").write_text("\n".join(lines))
    return directory
