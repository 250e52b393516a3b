"""Translation of a HEIC's or AVIF's nclx colour description (ITU-T H.273) to an ICC profile."""

import struct
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
import pillow_heif

from engine.arrays import FloatArray

_SRGB_PRIMARIES = 1
_GAMMA_BY_TRANSFER = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
_PQ_TRANSFER = 16
_HLG_TRANSFER = 18
_SRGB_CHROMATICITIES = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06), (0.3127, 0.3290))
_REFERENCE_WHITE_NITS = 203  # ITU-R BT.2408.
_HIGHLIGHT_KNEE = 0.8  # HDR light above this fraction of reference white is compressed.
_D50_XYZ = np.array([0.9642, 1.0, 0.8249])
_BRADFORD_MATRIX = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
_ICC_HEADER_SIZE = 128


def read_avif_nclx(file: BinaryIO) -> Mapping[str, Any] | None:
    """Return the nclx of an AVIF, which Pillow does not report. No pixels are decoded."""
    file.seek(0)
    try:
        nclx: Mapping[str, Any] | None = pillow_heif.open_heif(file).info.get("nclx_profile")
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        return None  # libheif rejects some containers that libavif decodes.
    return nclx


def build_icc_profile(nclx: Mapping[str, Any]) -> bytes | None:
    """Return a profile for pillow_heif's `nclx`, or None if it describes sRGB or nothing."""
    transfer = nclx["transfer_characteristics"]
    chromaticities = np.array(
        [
            [nclx[f"color_primary_{color}_{axis}"] for axis in "xy"]
            for color in ("red", "green", "blue", "white")
        ]
    )
    if nclx["color_primaries"] == _SRGB_PRIMARIES or not chromaticities.all():  # 0 is unspecified.
        if transfer not in (*_GAMMA_BY_TRANSFER, _PQ_TRANSFER, _HLG_TRANSFER):
            return None
        chromaticities = np.array(_SRGB_CHROMATICITIES)
    light = _decode_transfer(np.linspace(0, 1, 256), transfer)
    curve = b"curv" + struct.pack(">4xI", len(light)) + (light * 65535).astype(">u2").tobytes()
    colorants = _compute_colorants(chromaticities)
    tags = {b"wtpt": _encode_xyz(_D50_XYZ)}
    for channel, colorant in zip((b"r", b"g", b"b"), colorants, strict=True):
        tags |= {channel + b"XYZ": _encode_xyz(colorant), channel + b"TRC": curve}
    return _encode_profile(tags)


def _decode_transfer(signal: FloatArray, transfer: int) -> FloatArray:
    """Return the linear light of `signal`, from 0 to 1."""
    if transfer in _GAMMA_BY_TRANSFER:
        return np.asarray(signal ** _GAMMA_BY_TRANSFER[transfer])
    if transfer == _PQ_TRANSFER:
        power = signal ** (1 / 78.84375)
        ratio = (power - 0.8359375).clip(min=0) / (18.8515625 - 18.6875 * power)
        nits = 10_000 * ratio ** (1 / 0.1593017578125)
    elif transfer == _HLG_TRANSFER:
        highlights = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, highlights) ** 1.2
    else:  # Viewers show the BT.601, BT.709 and BT.2020 camera curves as sRGB.
        return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    light = nits / _REFERENCE_WHITE_NITS
    headroom = 1 - _HIGHLIGHT_KNEE
    compressed = _HIGHLIGHT_KNEE + headroom * np.tanh((light - _HIGHLIGHT_KNEE) / headroom)
    return np.where(light < _HIGHLIGHT_KNEE, light, compressed)


def _compute_colorants(chromaticities: FloatArray) -> FloatArray:
    """Return the XYZ of each primary, adapted to D50, from the xy of red, green, blue and white."""
    x, y = chromaticities.T
    xyz = np.array([x, y, 1 - x - y]) / y
    primaries, white = xyz[:, :3], xyz[:, 3]
    to_xyz = primaries * np.linalg.solve(primaries, white)
    gains = (_BRADFORD_MATRIX @ _D50_XYZ) / (_BRADFORD_MATRIX @ white)
    adapted = np.linalg.solve(_BRADFORD_MATRIX, gains[:, None] * (_BRADFORD_MATRIX @ to_xyz))
    return adapted.T


def _encode_xyz(xyz: FloatArray) -> bytes:
    return b"XYZ " + bytes(4) + (xyz * 65536).round().astype(">i4").tobytes()


def _encode_profile(tags: dict[bytes, bytes]) -> bytes:
    """Return an ICC version 2 display profile with `tags`, each a multiple of 4 bytes long."""
    table = struct.pack(">I", len(tags))
    offset = _ICC_HEADER_SIZE + len(table) + 12 * len(tags)
    for signature, data in tags.items():
        table += struct.pack(">4sII", signature, offset, len(data))
        offset += len(data)
    header = struct.pack(">I4xI12s12x4s", offset, 0x02100000, b"mntrRGB XYZ ", b"acsp")
    return header.ljust(_ICC_HEADER_SIZE, b"\0") + table + b"".join(tags.values())
