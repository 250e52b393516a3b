"""Pins of images that were retouched in another program. This module imports no torch."""

__lazy_modules__ = ["engine.images.psd"]

import io
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from engine.arrays import ImageArray
from engine.cases.case import ExternalEdit, Pin, get_timestamp
from engine.cases.pins import decode_pin_images
from engine.errors import UserError
from engine.headline import format_headline
from engine.images.decoding import decode_photo
from engine.images.encoding import encode_result
from engine.images.label_band import add_label_band
from engine.images.psd import decode_psd
from engine.io.hashing import FileContents, hash_bytes
from engine.languages import Languages, translate_lines

_PSD_SIGNATURE = b"8BPS"
_MAX_ROUNDING_PX = 1.5  # Of the height, after a resize in the other program.
_LANGUAGE_LISTS: tuple[Languages, ...] = (("en",), ("en", "es"))
"""A band's height depends only on the number of its languages."""


def create_edited_pin(
    base: Pin, files: FileContents, content: bytes, name: str, examiner: str
) -> tuple[Pin, FileContents]:
    """Return a pin of the image file `content`, an edit of `base`, with its labeled PNG."""
    if content.startswith(_PSD_SIGNATURE):
        pixels = decode_psd(content, name)
    else:
        pixels = decode_photo(io.BytesIO(content), name).pixels
    original, _result = decode_pin_images(base, files)
    image, has_internal_band = _fit_to_size(pixels, (original.shape[1], original.shape[0]), name)
    png = encode_result(image, format_headline(base.parameters), Path("pin.png"))
    earlier_edit = base.external_edit
    pin = base.copy_with(
        name="",
        examiner=examiner,
        result_digest=hash_bytes(png),
        is_internal=base.is_internal or has_internal_band,
        is_on_poster=False,
        is_replaced=False,
        external_edit=ExternalEdit(
            file_name=name,
            file_digest=hash_bytes(content),
            base_digest=base.rendered_digest,
            base_examiner=earlier_edit.base_examiner if earlier_edit else base.examiner,
            imported_at=get_timestamp(),
        ),
    )
    return pin, {pin.result_digest: png}


def _fit_to_size(pixels: ImageArray, size: tuple[int, int], name: str) -> tuple[ImageArray, bool]:
    """Return `pixels` at `size` without a label band, and whether that band was an internal one.

    A band is recognized by its height, since the other program may have hidden or recolored it.
    Any other shape is a crop, which would misplace the eyes.
    """
    scale = pixels.shape[1] / size[0]
    for total_height, is_internal in _list_export_heights(size):
        if abs(len(pixels) - total_height * scale) <= _MAX_ROUNDING_PX:
            interpolation = cv2.INTER_AREA if scale >= 1 else cv2.INTER_CUBIC
            image = pixels[: max(1, round(size[1] * scale))]
            return np.asarray(cv2.resize(image, size, interpolation=interpolation)), is_internal
    raise UserError(
        f"{name} is {pixels.shape[1]} × {len(pixels)} pixels, and does not have the shape of "
        f"this look, {size[0]} × {size[1]} above its label. Choose the look that it was saved "
        "from, and do not crop it or change its canvas."
    )


def _list_export_heights(size: tuple[int, int]) -> Iterator[tuple[int, bool]]:
    """Yield the height of an image of `size` alone and with each band, and its `is_internal`."""
    yield size[1], False
    image = np.zeros((size[1], size[0], 3), np.uint8)
    for languages, is_internal in product(_LANGUAGE_LISTS, (False, True)):
        title = translate_lines("progressions", languages)
        labeled = add_label_band(image, title, is_internal=is_internal, languages=languages)
        yield len(labeled), is_internal
