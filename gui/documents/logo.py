"""Decoding of an agency's logo. Unlike a photo, it keeps its transparency."""

import io
from functools import lru_cache
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from engine.images.decoding import decode_photo
from gui.workers.images import convert_to_qimage, encode_qimage
from gui.workers.photo_loading import read_photo_bytes

_MAX_SIDE_PX = 800
_MIN_LIGHT_LEVEL = 215  # In 8-bit levels.
_MIN_LIGHT_FRACTION = 0.9


def read_logo(path: Path) -> bytes:
    """Return the logo at `path` as a PNG, without the file's metadata."""
    return encode_qimage(_decode_image(read_photo_bytes(path), path.name))


@lru_cache(maxsize=2)
def decode_logo(content: bytes) -> QImage:
    return _decode_image(content, "The logo")


def needs_dark_background(logo: QImage) -> bool:
    """Return whether `logo` is white on a transparent background."""
    image = logo.convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.asarray(image.constBits()).reshape(-1, 4)
    opaque_colors = pixels[pixels[:, 3] > 127, :3]
    light_count = (opaque_colors.min(axis=1) > _MIN_LIGHT_LEVEL).sum()
    has_transparency = len(opaque_colors) < len(pixels)
    return has_transparency and bool(light_count > _MIN_LIGHT_FRACTION * len(opaque_colors))


def _decode_image(content: bytes, name: str) -> QImage:
    # `decode_photo` validates the format and the size, but composites transparency over white.
    pixels = decode_photo(io.BytesIO(content), name).pixels
    image = QImage.fromData(content)
    if image.hasAlphaChannel():
        rgba = image.convertToFormat(QImage.Format.Format_RGBA8888)
        # A copy of the pixels alone drops the file's text metadata.
        image = QImage(rgba.constBits(), rgba.width(), rgba.height(), rgba.format()).copy()
    else:
        image = convert_to_qimage(pixels)
    if max(image.width(), image.height()) <= _MAX_SIDE_PX:
        return image
    scale = _MAX_SIDE_PX / max(image.width(), image.height())
    width, height = (max(1, round(side * scale)) for side in (image.width(), image.height()))
    return image.scaled(width, height, mode=Qt.TransformationMode.SmoothTransformation)
