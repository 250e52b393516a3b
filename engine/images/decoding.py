"""Decoding of every supported file format to upright 8-bit sRGB pixels."""

import contextlib
import io
import struct
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageCms, TiffImagePlugin, UnidentifiedImageError

from engine.arrays import ImageArray
from engine.errors import UserError
from engine.images.bit_depth import load_8_bit_image, register_tiff_sample_types
from engine.images.encoding import CREATOR_TOOL_XMP
from engine.images.label_detection import has_label_band
from engine.images.nclx import build_icc_profile, read_avif_nclx
from engine.images.pixel_grid import (
    apply_orientation,
    compute_square_pixel_size,
    read_orientation,
    resize_image,
)
from engine.images.preprocessing import Preprocessing, apply_preprocessing

MAX_MEGAPIXELS = 250
PHOTO_SUFFIXES = (
    ".jpg",
    ".jpeg",
    ".png",
    ".tif",
    ".tiff",
    ".webp",
    ".avif",
    ".heic",
    ".heif",
    ".gif",
    ".bmp",
    ".jp2",
    ".pdf",
)
# An allowlist, because some Pillow plugins start subprocesses: EPS runs Ghostscript.
_PILLOW_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "JPEG2000")
_DECODER_ERRORS = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    RuntimeError,
    TypeError,
    KeyError,
    struct.error,
    cv2.error,
)
_PDF_SIGNATURE = b"%PDF-"
_MAX_PDF_PREFIX_SIZE = 65_536  # Mail and web servers can leave their headers before the signature.
_STRIP_PIXEL_COUNT = 250_000
_STRIP_THREAD_COUNT = 2  # More would contend for the GIL.

pillow_heif.register_heif_opener()
register_tiff_sample_types()
# Pillow holds the GIL while it allocates. Above 32 MB, calloc maps pages without filling them.
Image.core.set_block_size(2**26)  # type: ignore[attr-defined]
Image.MAX_IMAGE_PIXELS = None  # Replaced by the MAX_MEGAPIXELS check, which raises UserError.


@dataclass(frozen=True, eq=False)
class DecodedPhoto:
    pixels: ImageArray
    page_count: int
    xmp: bytes


def read_photo(path: Path) -> ImageArray:
    with open_photo_file(path) as file:
        return decode_photo(file, path.name).pixels


def read_megapixels(path: Path) -> float | None:
    """Return the first page's size from its header, or None for a PDF or an unreadable file."""
    with (
        contextlib.suppress(*_DECODER_ERRORS),
        warnings.catch_warnings(action="ignore"),
        Image.open(path, formats=_PILLOW_FORMATS) as image,
    ):
        return image.width * image.height / 1e6
    return None


def decode_source_photo(file: BinaryIO, name: str, preprocessing: Preprocessing) -> DecodedPhoto:
    """Decode and preprocess an input photo. Raise UserError if it is a Likeness export."""
    square_pixels = preprocessing.square_pixels
    decoded = decode_photo(file, name, preprocessing.page, square_pixels=square_pixels)
    validate_source_photo(decoded, name, square_pixels=square_pixels)
    return replace(decoded, pixels=apply_preprocessing(decoded.pixels, preprocessing))


def validate_source_photo(decoded: DecodedPhoto, name: str, *, square_pixels: bool) -> None:
    """Raise UserError if `decoded` is a Likeness export."""
    # A photo in the earlier pixel grid is already in a saved case, which must still open.
    if CREATOR_TOOL_XMP.encode() in decoded.xmp or (
        square_pixels and has_label_band(decoded.pixels)
    ):
        raise UserError(
            f"{name} was made by Likeness, and is not a photograph. Ageing it again would "
            "compound the errors. Open the original photo instead."
        )


@contextlib.contextmanager
def open_photo_file(path: Path) -> Iterator[io.BufferedReader]:
    """Open `path` for binary reading, and translate I/O errors into UserError."""
    try:
        with path.open("rb") as file:
            yield file
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise UserError(f"{path} could not be opened: {reason}. Check the path.") from error


def decode_photo(
    file: BinaryIO, name: str, page: int = 1, *, square_pixels: bool = True
) -> DecodedPhoto:
    """Decode `file`, detecting its format from its content. `name` is for error messages.

    `page` is 1-based. Only TIFF and PDF files can have more than one page.
    `square_pixels` is as in `Preprocessing`.
    """
    file.seek(0)
    if not file.read(1):
        raise UserError(f"{name} is empty (0 bytes). Copy or download the photo again.")
    try:
        with warnings.catch_warnings(action="ignore"):  # Cameras often write malformed EXIF.
            image, page_count = _load_page(file, name, page, square_pixels)
            xmp = image.info.get("xmp")
            pixels = _convert_to_srgb(image)
    except UnidentifiedImageError as error:
        raise UserError(
            f"{name} is not a picture in a supported format. "
            "Use a JPEG, PNG, TIFF, HEIC, WebP, AVIF, GIF, BMP or PDF file."
        ) from error
    except _DECODER_ERRORS as error:
        raise UserError(
            f"{name} is damaged or truncated ({error}). Copy or download the photo again."
        ) from error
    return DecodedPhoto(pixels, page_count, xmp if isinstance(xmp, bytes) else b"")


def _load_page(
    file: BinaryIO, name: str, page: int, square_pixels: bool
) -> tuple[Image.Image, int]:
    """Return `page` upright and with 8-bit samples, and the page count."""
    try:
        image = Image.open(file, formats=_PILLOW_FORMATS)
    except UnidentifiedImageError:
        # Checked second, because an image's metadata can contain the signature.
        file.seek(0)
        if (offset := file.read(_MAX_PDF_PREFIX_SIZE).find(_PDF_SIGNATURE)) < 0:
            raise
        file.seek(offset)
        return _load_pdf_page(file.read() if offset else file, name, page)
    page_count = image.n_frames if isinstance(image, TiffImagePlugin.TiffImageFile) else 1
    _validate_page(page, page_count, name)
    if page > 1:
        image.seek(page - 1)
    _validate_size(image.size, name)
    if image.format == "AVIF":
        image.info["nclx_profile"] = read_avif_nclx(file)
    elif image.format == "PNG":
        image.load()  # Its EXIF can follow the pixels, whose errors must not pass for EXIF's.
    orientation = read_orientation(image, parse_text=square_pixels)
    square_size = compute_square_pixel_size(image, orientation) if square_pixels else None
    if square_size:
        _validate_size(square_size, name)
    upright = load_8_bit_image(image, file)
    if image.format != "TIFF":  # A TIFF is oriented as it loads.
        upright = apply_orientation(upright, orientation)
    return resize_image(upright, square_size) if square_size else upright, page_count


def _load_pdf_page(source: BinaryIO | bytes, name: str, page: int) -> tuple[Image.Image, int]:
    # Deferred on Python 3.12 too: most processes decode no PDF.
    from engine.images.pdf_pages import open_pdf, render_pdf_page

    with open_pdf(source, name) as document:
        _validate_page(page, len(document), name)
        image = render_pdf_page(document, page - 1)
        if document.get_metadata_value("Creator") == "Likeness":
            image.info["xmp"] = CREATOR_TOOL_XMP.encode()
        return image, len(document)


def _validate_size(size: tuple[int, int], name: str) -> None:
    if (megapixels := size[0] * size[1] / 1e6) > MAX_MEGAPIXELS:
        raise UserError(
            f"{name} has {megapixels:.0f} megapixels, and the limit is {MAX_MEGAPIXELS}. "
            "Crop it to the person, or scan it at a lower resolution."
        )


def _validate_page(page: int, page_count: int, name: str) -> None:
    if not 1 <= page <= page_count:
        raise UserError(f"{name} has no page {page}. Select a page from 1 to {page_count}.")


def _convert_to_srgb(image: Image.Image) -> ImageArray:
    """Return the 8-bit `image` in sRGB, with any transparency composited over white."""
    icc_profile = image.info.get("icc_profile")
    if not icc_profile and (nclx := image.info.get("nclx_profile")):
        icc_profile = build_icc_profile(nclx)
    if image.has_transparency_data:
        background = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(background, image.convert("RGBA"))
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("RGB")
    transform = None
    if icc_profile:
        # An invalid ICC profile is ignored, as in image viewers.
        with contextlib.suppress(ImageCms.PyCMSError):
            srgb_profile = ImageCms.createProfile("sRGB")
            transform = ImageCms.buildTransform(
                io.BytesIO(icc_profile), srgb_profile, image.mode, "RGB"
            )
    # Converting the whole image in one call has a peak memory of three copies.
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    strip_height = max(1, _STRIP_PIXEL_COUNT // image.width)

    def convert_strip(top: int) -> None:
        strip = image.crop((0, top, image.width, min(top + strip_height, image.height)))
        if transform:
            strip = transform.apply(strip)
        elif strip.mode != "RGB":
            strip = strip.convert("RGB")
        pixels[top : top + strip_height] = np.asarray(strip)

    with ThreadPoolExecutor(_STRIP_THREAD_COUNT, "decode") as executor:
        list(executor.map(convert_strip, range(0, image.height, strip_height)))
    return pixels
