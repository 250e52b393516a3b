import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MAIN_SCRIPT = """
import os, sys, likeness.main
assert os.path.samefile(os.path.dirname(likeness.main.__file__), "likeness")
sys.exit(likeness.main.main())
"""


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    """A directory into which a wheel of the checkout has been extracted."""
    source_directory = tmp_path_factory.mktemp("source") / "clone"
    wheel_directory = tmp_path_factory.mktemp("wheel")
    ignore = shutil.ignore_patterns(".*", "*.egg-info", "build", "dist", "runs", "tests")
    shutil.copytree(ROOT, source_directory, ignore=ignore)
    options = ["--quiet", "--no-deps", "--no-build-isolation", f"--wheel-dir={wheel_directory}"]
    subprocess.run([sys.executable, "-m", "pip", "wheel", *options, source_directory], check=True)
    shutil.rmtree(source_directory)
    directory = tmp_path_factory.mktemp("site-packages")
    with zipfile.ZipFile(next(wheel_directory.glob("*.whl"))) as wheel:
        wheel.extractall(directory)
    return directory


def test_wheel_installs_one_top_level_package(site_directory):
    names = {path.name for path in site_directory.iterdir() if path.suffix != ".dist-info"}
    assert names == {"likeness"}


@pytest.mark.parametrize("directory_name", ["engine", "gui", "training", "resources"])
def test_wheel_contains_every_source_and_resource_file(site_directory, directory_name):
    expected_paths = [
        path.relative_to(ROOT)
        for path in (ROOT / directory_name).rglob("[!.]*")
        if path.is_file() and "__pycache__" not in path.parts
    ]
    package_directory = site_directory / "likeness"
    assert [path for path in expected_paths if not (package_directory / path).is_file()] == []


def test_wheel_ages_photo_outside_checkout(site_directory, tmp_path):
    output_path = tmp_path / "aged.png"
    options = ["--from-age=40", "--to-age=60", "--sex=female", f"--out={output_path}"]
    argv = [sys.executable, "-c", MAIN_SCRIPT, "age", "likeness/resources/sample.jpg", *options]
    subprocess.run(argv, cwd=site_directory, check=True)
    assert output_path.exists()
