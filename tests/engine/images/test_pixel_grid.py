import io
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import Base as Tag

from engine.errors import UserError
from engine.images.decoding import decode_photo, decode_source_photo, read_photo
from engine.images.preprocessing import Preprocessing

BYTE, ASCII, SHORT, LONG, UNDEFINED = 1, 2, 3, 4, 7


@pytest.fixture
def upright(portrait):
    return portrait[40:160, 150:310]


def assert_similar(actual, expected):
    assert actual.shape == expected.shape
    assert np.abs(actual.astype(int) - expected).mean() < 7


def create_exif(values_by_tag):
    exif = Image.Exif()
    exif.update(values_by_tag)
    return exif


def encode_exif(*entries):
    """Return an EXIF block of (tag, type, count, 4-byte value) entries, without validation."""
    table = b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(entries)) + table + bytes(40)


@pytest.mark.parametrize("name", ["a.tif", "a.jpg", "a.png", "a.bmp"])
@pytest.mark.parametrize(("size", "dpi"), [((160, 60), (300, 150)), ((80, 120), (100, 200))])
def test_coarser_axis_is_stretched(upright, save_image, name, size, dpi):
    path = save_image(Image.fromarray(upright).resize(size), name, dpi=dpi)
    assert_similar(read_photo(path), upright)


@pytest.mark.parametrize("name", ["a.tif", "a.jpg", "a.png"])
def test_resolution_applies_to_stored_axes_of_rotated_photo(upright, save_image, name):
    stored = Image.fromarray(upright).transpose(Image.Transpose.ROTATE_90).resize((120, 80))
    path = save_image(stored, name, dpi=(300, 150), exif=create_exif({Tag.Orientation: 6}))
    assert_similar(read_photo(path), upright)


def test_exif_resolution_applies_where_jfif_has_none(upright, save_image):
    exif = create_exif({Tag.XResolution: 300, Tag.YResolution: 150})
    path = save_image(Image.fromarray(upright).resize((160, 60)), "a.jpg", exif=exif)
    assert_similar(read_photo(path), upright)


@pytest.mark.parametrize("dpi", [(300, 300), (300, 299), (72, 1), (300, 0)])
def test_equal_or_invalid_resolutions_leave_pixels_unchanged(upright, save_image, dpi):
    assert np.array_equal(read_photo(save_image(upright, dpi=dpi)), upright)


def test_format_1_grid_is_not_resampled(upright, save_image):
    with save_image(upright, dpi=(300, 150)).open("rb") as file:
        decoded = decode_source_photo(file, "a.png", Preprocessing(square_pixels=False))
    assert np.array_equal(decoded.pixels, upright)


def test_size_limit_applies_to_stretched_photo(upright, save_image, monkeypatch):
    monkeypatch.setattr("engine.images.decoding.MAX_MEGAPIXELS", 0.02)
    with pytest.raises(UserError, match="megapixels"):
        read_photo(save_image(upright, dpi=(300, 150)))


@given(
    file_format=st.sampled_from(["JPEG", "PNG", "WEBP"]),
    tag=st.sampled_from(
        [Tag.Make, Tag.XResolution, Tag.ResolutionUnit, Tag.DateTime, Tag.ExifOffset, Tag.GPSInfo]
    ),
    tag_type=st.integers(1, 13),
    count=st.integers(0, 4),
    value=st.sampled_from([b"abc", b"\x08", b"\xff\xff\xff\xff", b""]),
)
def test_mistyped_tag_does_not_affect_orientation(
    portrait, file_format, tag, tag_type, count, value
):
    exif = encode_exif((Tag.Orientation, SHORT, 1, b"\6"), (tag, tag_type, count, value))
    stream = io.BytesIO()
    Image.fromarray(portrait[:16, :32]).save(stream, file_format, exif=exif)
    assert decode_photo(stream, "a").pixels.shape == (32, 16, 3)


@pytest.mark.parametrize(
    ("tag_type", "count", "value"),
    [(BYTE, 1, b"\6"), (ASCII, 2, b"6"), (LONG, 1, b"\6"), (UNDEFINED, 2, b"\6")],
)
def test_mistyped_orientation_is_applied(upright, save_image, tag_type, count, value):
    exif = encode_exif((Tag.Orientation, tag_type, count, value))
    assert_similar(read_photo(save_image(np.rot90(upright), "a.jpg", exif=exif)), upright)


def test_malformed_exif_block_is_ignored(upright, save_image):
    path = save_image(upright, "a.jpg", exif=b"Exif\0\0invalid header", dpi=(72, 72))
    assert_similar(read_photo(path), upright)
