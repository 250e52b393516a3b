import struct

import pillow_heif
import pytest
from PIL import Image

from engine.images.decoding import read_photo

# Each is (primaries, transfer, stored colour, expected sRGB colour).
COLOR_CASES = {
    "sRGB": (1, 13, (208, 116, 81), (208, 116, 81)),
    "unspecified": (2, 2, (208, 116, 81), (208, 116, 81)),
    "Display P3": (12, 13, (208, 116, 81), (222, 109, 72)),
    "BT.2020": (9, 13, (180, 130, 100), (206, 121, 94)),
    "linear": (1, 8, (55, 55, 55), (128, 128, 128)),
    "PQ, 26 nits": (9, 16, (97, 97, 97), (101, 101, 101)),
    "HLG, 26 nits": (9, 18, (97, 97, 97), (101, 101, 101)),
}


@pytest.mark.parametrize("name", ["a.heic", "a.avif"])
@pytest.mark.parametrize("color_case", COLOR_CASES)
def test_nclx_color_is_converted_to_srgb(tmp_path, name, color_case):
    primaries, transfer, stored, expected = COLOR_CASES[color_case]
    path = tmp_path / name
    image = Image.new("RGB", (64, 64), stored)
    if name == "a.heic":
        pillow_heif.from_pillow(image).save(
            path, quality=95, color_primaries=primaries, transfer_characteristics=transfer
        )
    else:
        image.save(path, quality=95)
        box = b"nclx" + struct.pack(">HH", primaries, transfer)
        path.write_bytes(path.read_bytes().replace(b"nclx\0\1\0\x0d", box))
    assert read_photo(path)[32, 32].tolist() == pytest.approx(expected, abs=3)
