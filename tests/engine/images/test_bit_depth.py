import io

import numpy as np
import pytest

from engine.images.decoding import decode_photo
from tests.support.tiff_files import encode_tiff


def assert_decodes_to(content, expected):
    actual = decode_photo(io.BytesIO(content), "a.tif").pixels
    assert np.abs(actual.astype(int) - np.atleast_3d(expected)).max() <= 1


@pytest.fixture
def colors(portrait):
    return portrait[100:380:7, 100:300:7]  # An odd width, so that packed rows need padding.


@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("layout", ["BlackIsZero", "WhiteIsZero", "RGB"])
@pytest.mark.parametrize("bit_depth", [8, 10, 12, 14, 16, 32])
def test_integer_samples_keep_their_levels(colors, bit_depth, layout, byte_order):
    expected = colors if layout == "RGB" else colors[..., 1]
    levels = 255 - expected if layout == "WhiteIsZero" else expected
    samples = (levels / 255 * (2**bit_depth - 1)).round().astype(np.uint32)
    photometric = ["WhiteIsZero", "BlackIsZero", "RGB"].index(layout)
    content = encode_tiff(
        np.rot90(samples), bit_depth, photometric=photometric, byte_order=byte_order, orientation=6
    )
    assert_decodes_to(content, expected)


@pytest.mark.parametrize(
    ("dtype", "black", "white"),
    [
        (np.uint16, 0, 4095),
        (np.int16, 0, 32767),
        (np.int16, -32768, 32767),
        (np.int32, 0, 255),
        (np.int32, 0, 65535),
        (np.float32, 0, 1),
        (np.float32, 0, 255),
        (np.float64, 0, 1),
    ],
)
def test_sample_range_is_mapped_to_black_and_white(colors, dtype, black, white):
    samples = (black + colors[..., 1] / 255 * (white - black)).astype(dtype)
    assert_decodes_to(encode_tiff(samples, 8 * samples.itemsize), colors[..., 1])
