"""An image's orientation and pixel aspect ratio, read from tags that may be malformed."""

import struct
from numbers import Real

from PIL import Image
from PIL.ExifTags import Base as Tag

_TRANSPOSE_BY_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_AXIS_SWAPPING_ORIENTATIONS = (5, 6, 7, 8)
# A smaller ratio is rounding in the file's resolution, and a larger one is an invalid tag.
_MIN_ELONGATION = 1.02
_MAX_ELONGATION = 4.1


def read_orientation(image: Image.Image, *, parse_text: bool) -> int:
    """Return the EXIF orientation, 1 to 8. `parse_text` accepts a tag typed as bytes or text."""
    value = _read_exif_tag(image, Tag.Orientation)
    if parse_text and image.format != "TIFF" and isinstance(value, bytes | str):
        text = (value.decode("latin-1") if isinstance(value, bytes) else value).strip("\0 ")
        value = ord(text) % ord("0") if len(text) == 1 else 1  # The byte 6, or the digit "6".
    return next((number for number in _TRANSPOSE_BY_ORIENTATION if number == value), 1)


def apply_orientation(image: Image.Image, orientation: int) -> Image.Image:
    """Return `image` upright. ImageOps.exif_transpose fails if any other tag is mistyped."""
    return image if orientation == 1 else image.transpose(_TRANSPOSE_BY_ORIENTATION[orientation])


def compute_square_pixel_size(image: Image.Image, orientation: int) -> tuple[int, int] | None:
    """Return the upright size at which the newly opened `image` has square pixels.

    Return None if it has them already. The coarser axis is stretched, so that no detail is lost.
    """
    x_density, y_density = _read_density(image)
    width, height = image.size
    if orientation in _AXIS_SWAPPING_ORIENTATIONS:
        x_density, y_density = y_density, x_density
        if image.format != "TIFF":  # Pillow reports a TIFF's upright size.
            width, height = height, width
    density = max(x_density, y_density)
    if not _MIN_ELONGATION < density / min(x_density, y_density) < _MAX_ELONGATION:
        return None
    return round(width * density / x_density), round(height * density / y_density)


def resize_image(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    # Palette indices and colour keys cannot be interpolated.
    if image.mode in ("1", "P", "PA") or "transparency" in image.info:
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    return image.resize(size, Image.Resampling.BICUBIC)


def _read_density(image: Image.Image) -> tuple[float, float]:
    """Return the stored pixels per unit of length along x and y, in any unit."""
    info = image.info
    if image.format in ("JPEG", "MPO"):
        # Pillow's "dpi" repeats EXIF's XResolution for both axes. A unitless 1:1 is JFIF's default.
        density = info.get("jfif_density", (1, 1))
        if density == (1, 1):
            density = _read_exif_tag(image, Tag.XResolution), _read_exif_tag(image, Tag.YResolution)
    else:
        density = info.get("dpi") or info.get("resolution") or info.get("aspect") or (1, 1)
    if len(density) == 2 and all(isinstance(value, Real) and float(value) > 0 for value in density):
        return float(density[0]), float(density[1])
    return 1, 1


def _read_exif_tag(image: Image.Image, tag: int) -> object:
    try:
        return image.getexif().get(tag)
    except (SyntaxError, ValueError, struct.error):  # A malformed EXIF block is ignored.
        return None
