from pathlib import Path

import pytest
from bundle_contents import check_bundle, list_torchvision_libraries

X265_BANNER = b"x265 (build %d) - %s:%s - H.265/HEVC codec - Copyright 2013-2018"


def write_bundled_file(app_directory, name, content=b""):
    path = app_directory / "_internal" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


@pytest.fixture
def app_directory(tmp_path):
    write_bundled_file(tmp_path, "torchvision/_C_stable.so")
    write_bundled_file(tmp_path, "licences/README.txt")
    return tmp_path


def test_torchvision_libraries_include_operator_library():
    assert "_C_stable" in {Path(source).stem for source, _ in list_torchvision_libraries()}


def test_check_accepts_x265_in_ffmpeg_executable(app_directory):
    write_bundled_file(app_directory, "imageio_ffmpeg/binaries/ffmpeg", X265_BANNER)
    check_bundle(app_directory)


@pytest.mark.parametrize("name", ["libx265-1a2b.so.224", "libheif.so.1"])
def test_check_rejects_x265_in_shared_library(app_directory, name):
    write_bundled_file(app_directory, f"pillow_heif.libs/{name}", X265_BANNER)
    with pytest.raises(SystemExit, match=f"{name} contains x265"):
        check_bundle(app_directory)


def test_check_rejects_pickled_checkpoint(app_directory):
    write_bundled_file(app_directory, "facenet_pytorch/data/pnet.pt")
    with pytest.raises(SystemExit, match=r"pnet\.pt is a pickled checkpoint"):
        check_bundle(app_directory)


def test_check_rejects_bundle_without_torchvision_operators(app_directory):
    (app_directory / "_internal/torchvision/_C_stable.so").unlink()
    with pytest.raises(SystemExit, match="_C_stable"):
        check_bundle(app_directory)
