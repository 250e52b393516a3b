"""Conversion between RGB arrays and QImages, and decoding of the images stored in a case."""

import io
from functools import lru_cache

import cv2
import numpy as np
from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage, QImageWriter

from engine.arrays import ImageArray
from engine.cases.case import Pin
from engine.images.decoding import decode_photo
from engine.io.hashing import FileContents

_MAX_STORED_IMAGE_SIDE_PX = 1600  # Sufficient for half the width of a printed poster.
_PNG_COMPRESSION_PERCENT = 11  # zlib level 1, the fastest that compresses.


def convert_to_qimage(pixels: ImageArray) -> QImage:
    """Return a copy of `pixels` (H, W, 3) in Format_RGB32."""
    height, width = pixels.shape[:2]
    image = QImage(width, height, QImage.Format.Format_RGB32)
    # Unlike Qt's conversion, OpenCV's releases the GIL, so it does not block the GUI thread.
    cv2.cvtColor(pixels, cv2.COLOR_RGB2BGRA, np.asarray(image.bits()).reshape(height, width, 4))
    return image


def convert_to_array(image: QImage) -> ImageArray:
    """Return a copy of `image` as an RGB array of shape (H, W, 3)."""
    rgbx_image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    rgbx_pixels = np.asarray(rgbx_image.constBits()).reshape(image.height(), image.width(), 4)
    return rgbx_pixels[..., :3].copy()


def encode_qimage(image: QImage) -> bytes:
    """Return `image` as a PNG with its colour profile and alpha, for the decoder to apply."""
    buffer = QBuffer()
    writer = QImageWriter(buffer, b"PNG")
    writer.setCompression(_PNG_COMPRESSION_PERCENT)
    writer.write(image)
    return bytes(buffer.data().data())


def downscale_image(pixels: ImageArray, max_side_px: int) -> ImageArray:
    """Return `pixels`, area-averaged so that neither side exceeds `max_side_px`."""
    scale = min(1.0, max_side_px / max(pixels.shape[:2]))
    height, width = (max(1, round(side * scale)) for side in pixels.shape[:2])
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


@lru_cache(maxsize=10)
def decode_stored_image(content: bytes) -> QImage:
    pixels = decode_photo(io.BytesIO(content), "An image in the case").pixels
    return convert_to_qimage(downscale_image(pixels, _MAX_STORED_IMAGE_SIDE_PX))


def decode_pin_qimages(pin: Pin, files: FileContents) -> tuple[QImage, QImage]:
    """Return the cropped original of `pin`, and its result without the label band."""
    original = decode_stored_image(files[pin.original_digest])
    labeled_result = decode_stored_image(files[pin.result_digest])
    # One row fewer, because downscaling can blend the band into the last row.
    height = labeled_result.width() * original.height() // original.width() - 1
    return original, labeled_result.copy(0, 0, labeled_result.width(), height)
