import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import Image
from x265_stub import compile_x265_stub, contains_x265, find_c_compiler, is_x265_library

DECODE_SCRIPT = """
import io, pillow_heif
image = pillow_heif.open_heif("photo.heic").to_pillow()
image.save("decoded.png")
try:
    pillow_heif.from_pillow(image).save(io.BytesIO())
except (RuntimeError, ValueError):
    print("encoding failed")
"""


@pytest.fixture(scope="module")
def x265_file():
    """The entry for x265 in pillow-heif's list of installed files."""
    return next(file for file in metadata.files("pillow-heif") if is_x265_library(Path(file)))


def test_x265_signature_is_found_in_pillow_heif_wheel(x265_file):
    assert contains_x265(x265_file.locate())


@pytest.mark.skipif(
    sys.platform != "linux" or not find_c_compiler(), reason="needs Linux and a C compiler"
)
def test_libheif_with_stub_decodes_identical_pixels_and_cannot_encode(x265_file, tmp_path):
    for file in metadata.files("pillow-heif"):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        if file != x265_file and file.suffix != ".pyc":
            shutil.copy(file.locate(), tmp_path / file)
    stub_path = compile_x265_stub(x265_file.locate(), (tmp_path / x265_file).parent)
    assert not contains_x265(stub_path)
    pixels = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    pillow_heif.from_pillow(Image.fromarray(pixels)).save(tmp_path / "photo.heic")

    # With -c, the working directory precedes site-packages on sys.path.
    output = subprocess.check_output([sys.executable, "-c", DECODE_SCRIPT], cwd=tmp_path, text=True)

    assert output == "encoding failed\n"
    expected_pixels = np.asarray(pillow_heif.open_heif(tmp_path / "photo.heic"))
    with Image.open(tmp_path / "decoded.png") as decoded:
        np.testing.assert_array_equal(decoded, expected_pixels)
