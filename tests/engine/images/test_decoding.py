import contextlib
import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms

from engine.errors import UserError
from engine.images.decoding import decode_photo, read_photo
from engine.process import build_cli_command

# The transpose that converts an upright image to the stored pixels of each EXIF orientation.
TRANSPOSE_BY_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def compute_mean_absolute_error(actual, expected):
    return np.abs(actual.astype(int) - expected).mean()


@pytest.mark.parametrize("file_name", ["a.jpg", "a.png", "a.tif", "a.webp"])
@pytest.mark.parametrize("orientation", TRANSPOSE_BY_ORIENTATION)
def test_exif_orientation_is_applied_once(portrait, save_image, orientation, file_name):
    expected = portrait[:200, :300]
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored_image = Image.fromarray(expected).transpose(TRANSPOSE_BY_ORIENTATION[orientation])
    actual = read_photo(save_image(stored_image, file_name, exif=exif))
    assert compute_mean_absolute_error(actual, expected) < 5


@pytest.mark.parametrize(
    ("file_name", "mode"),
    [
        ("a.jpg", "CMYK"),
        ("a.gif", "P"),
        ("a.avif", "RGB"),
        ("a.bmp", "RGB"),
        ("a.tif", "RGBA"),
        ("café 照片 #2.png", "RGB"),
    ],
)
def test_formats_and_modes_decode_to_same_rgb_pixels(portrait, save_image, file_name, mode):
    image = Image.fromarray(portrait)
    image = image.quantize() if mode == "P" else image.convert(mode)
    assert compute_mean_absolute_error(read_photo(save_image(image, file_name)), portrait) < 5


def test_heic_is_decoded(portrait, tmp_path):
    pillow_heif.from_pillow(Image.fromarray(portrait)).save(tmp_path / "a.heic", quality=90)
    assert compute_mean_absolute_error(read_photo(tmp_path / "a.heic"), portrait) < 5


@pytest.mark.parametrize("file_name", ["a.tif", "a.pdf"])
def test_page_number_selects_page_and_is_range_checked(portrait, save_image, file_name):
    black_page = Image.new("RGB", (50, 50))
    path = save_image(portrait, file_name, save_all=True, append_images=[black_page])
    decoded = decode_photo(io.BytesIO(path.read_bytes()), file_name, page=2)
    assert decoded.page_count == 2
    assert decoded.pixels.mean() < 10
    with pytest.raises(UserError, match=r"no page 3.*from 1 to 2"):
        decode_photo(io.BytesIO(path.read_bytes()), file_name, page=3)


def test_icc_profile_is_converted_to_srgb(save_image):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # Swap the red and blue primaries.
    profile = profile.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    path = save_image(Image.new("RGB", (8, 8), (200, 0, 0)), icc_profile=profile)
    assert read_photo(path)[0, 0].tolist() == pytest.approx([0, 0, 200], abs=3)


def test_format_is_detected_from_content_not_extension(portrait, save_image):
    assert np.array_equal(read_photo(save_image(portrait, "a.JPG", format="PNG")), portrait)


def test_16_bit_grayscale_is_scaled_without_clipping(portrait, save_image):
    gray = portrait[..., 1]
    assert np.array_equal(read_photo(save_image(gray.astype(np.uint16) * 257))[..., 0], gray)


def test_transparency_is_composited_over_white(save_image):
    assert (read_photo(save_image(np.zeros((8, 8, 4), np.uint8))) == 255).all()


def test_pdf_page_is_rasterized(portrait, save_image):
    page = read_photo(save_image(portrait, "flyer.pdf", resolution=300))
    resized_page = np.asarray(Image.fromarray(page).resize((512, 512)))
    assert compute_mean_absolute_error(resized_page, portrait) < 8


def test_invalid_content_raises_user_error_with_cause(portrait, save_image, tmp_path):
    jpeg = save_image(portrait, "valid.jpg").read_bytes()
    contents_by_message = {
        "empty": b"",
        "supported format": b"notes",
        "truncated": jpeg[: len(jpeg) // 2],
        "damaged": b"%PDF-1.4 and no more",
    }
    for expected_message, content in contents_by_message.items():
        (tmp_path / "a.jpg").write_bytes(content)
        with pytest.raises(UserError, match=expected_message):
            read_photo(tmp_path / "a.jpg")


def test_missing_file_and_directory_raise_user_error(tmp_path):
    for path in (tmp_path / "missing.jpg", tmp_path):
        with pytest.raises(UserError, match="could not be opened"):
            read_photo(path)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_DATA")
def test_oversized_image_is_rejected_before_allocation(save_image, tmp_path):
    content = bytearray(save_image(np.zeros((1, 1), np.uint8)).read_bytes())
    content[16:24] = struct.pack(">II", 60_000, 60_000)  # IHDR width and height.
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))  # IHDR checksum.
    path = tmp_path / "oversized.png"
    path.write_bytes(content)
    options = "--from-age", 5, "--to-age", 20, "--sex", "f", "--out", tmp_path / "a.png"
    memory_limit_prefix = ["sh", "-c", 'ulimit -d 500000; OPENBLAS_NUM_THREADS=1 exec "$@"', "sh"]
    command = memory_limit_prefix + build_cli_command("age", path, *options)
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    assert "3600 megapixels" in result.stderr


@given(
    st.sampled_from(["JPEG", "PNG", "TIFF", "GIF", "WEBP", "BMP", "AVIF", "PDF"]),
    st.integers(0, 10_000),
)
def test_corrupt_file_returns_rgb_pixels_or_raises_user_error(portrait, file_format, seed):
    stream = io.BytesIO()
    Image.fromarray(portrait[:24, :24]).save(stream, file_format)
    content = np.frombuffer(stream.getvalue(), np.uint8).copy()
    rng = np.random.default_rng(seed)
    content[rng.integers(len(content), size=3)] = rng.integers(256, size=3)
    with contextlib.suppress(UserError):
        pixels = decode_photo(io.BytesIO(content.tobytes()), "a").pixels
        assert pixels.dtype == np.uint8
        assert pixels.shape[2] == 3
