import io

import numpy as np
import pytest
from PIL import Image

from engine.images.encoding import build_xmp_packet, encode_png


@pytest.mark.parametrize("xmp", ["", build_xmp_packet("年龄 24", is_montage=False)], ids=bool)
def test_png_keeps_pixels_and_xmp(xmp):
    pixels = np.random.default_rng(0).integers(256, size=(9, 14, 3), dtype=np.uint8)[:, ::-2]
    with Image.open(io.BytesIO(encode_png(pixels, xmp))) as image:
        assert image.info.get("xmp", b"").decode() == xmp
        np.testing.assert_array_equal(image, pixels)
