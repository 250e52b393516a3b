"""The images of pins at one size, aligned by their eyes as on the poster, but not cropped."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image
from PySide6.QtGui import QImage

from engine.arrays import ImageArray
from engine.cases.case import Pin
from engine.cases.pin_geometry import locate_pin_landmarks
from engine.images.portrait_alignment import FaceImage, render_crop
from engine.io.hashing import FileContents
from gui.theme import CANVAS_COLOR
from gui.workers.images import convert_to_array, convert_to_qimage, decode_pin_qimages

_MIN_TRIMMED_FRACTION = 0.9  # Nearly equal crops are trimmed, as thin padding looks ragged.


def decode_aligned_pins(source_pin: Pin, pins: Sequence[Pin], files: FileContents) -> list[QImage]:
    """Return the original of `source_pin`, then the result of each of `pins`."""
    original, _result = _decode_face_images(source_pin, files)
    results = [_decode_face_images(pin, files)[1] for pin in pins]
    return [convert_to_qimage(pixels) for pixels in align_by_eyes([original, *results])]


def align_by_eyes(images: Sequence[FaceImage]) -> list[ImageArray]:
    """Return `images` padded to one box, at the resolution of the largest."""
    starts, ends = np.split(np.array([image.image_box for image in images]), 2, axis=1)
    union = np.array([starts.min(axis=0), ends.max(axis=0)])
    intersection = np.array([starts.max(axis=0), ends.min(axis=0)])
    overlap = (np.diff(intersection, axis=0) / np.diff(union, axis=0)).min()
    box = intersection if overlap > _MIN_TRIMMED_FRACTION else union
    box_size = box[1] - box[0]
    max_side_px = max(max(image.pixels.shape) for image in images)
    width, height = (round(length) for length in box_size * max_side_px / box_size.max())
    return [
        render_crop(
            image, box.ravel(), (width, height), padding_level=CANVAS_COLOR.red(), tolerance=0
        )
        for image in images
    ]


def _decode_face_images(pin: Pin, files: FileContents) -> list[FaceImage]:
    """Return the original and the result, from the cache of downscaled images."""
    stored_width = Image.open(io.BytesIO(files[pin.original_digest])).width
    pairs = zip(decode_pin_qimages(pin, files), locate_pin_landmarks(pin, files), strict=True)
    return [
        FaceImage(convert_to_array(image), (points + 0.5) * image.width() / stored_width - 0.5)
        for image, points in pairs
    ]
