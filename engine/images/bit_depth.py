"""Loading of an image's samples, reduced to 8 bits where the file stores more."""

import itertools
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from engine.arrays import ImageArray

_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2  # Values of PhotometricInterpretation.
_UNSIGNED, _SIGNED, _FLOAT = 1, 2, 3  # Values of SampleFormat.
_OPENCV_SAMPLE_TYPES = (
    (_UNSIGNED, 10),
    (_UNSIGNED, 12),
    (_UNSIGNED, 14),
    (_UNSIGNED, 32),
    (_FLOAT, 32),
    (_FLOAT, 64),
)
"""The TIFF (SampleFormat, BitsPerSample) pairs that Pillow decodes in few layouts, or in none."""
_SENSOR_BIT_DEPTHS = (8, 10, 12, 16)
_MAX_UNIT_RANGE_PEAK = 16  # Floats that peak below this have white at 1.0, and brighter highlights.


def register_tiff_sample_types() -> None:
    """Let Pillow open the TIFFs that OpenCV decodes. It reads only their tags."""
    for byte_order, photometric, (sample_format, bit_depth) in itertools.product(
        (TiffImagePlugin.II, TiffImagePlugin.MM),
        (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB),
        _OPENCV_SAMPLE_TYPES,
    ):
        mode = "RGB" if photometric == _RGB else "L"
        key = (byte_order, photometric, (sample_format,), 1, (bit_depth,) * len(mode), ())
        TiffImagePlugin.OPEN_INFO.setdefault(key, (mode, mode))


def load_8_bit_image(image: Image.Image, file: BinaryIO) -> Image.Image:
    """Return the current frame of `image`, which was opened from `file`, with 8-bit samples."""
    tags = image.tag_v2 if isinstance(image, TiffImagePlugin.TiffImageFile) else {}
    sample_format = tags.get(Tag.SampleFormat, (_UNSIGNED,))[0]
    bit_depth = tags.get(Tag.BitsPerSample, (16,))[0]
    if (sample_format, bit_depth) in _OPENCV_SAMPLE_TYPES:
        samples = _decode_tiff_frame(file, image.tell())
        bit_depth = 8 * samples.itemsize  # OpenCV scales packed samples to 16 bits.
    elif image.mode.startswith("I"):  # Pillow's conversion clips these to white.
        samples = np.asarray(image)
    else:
        image.load()
        return image
    if sample_format == _SIGNED:
        if samples.min() < 0:
            samples = samples.astype(np.int64) + 2 ** (bit_depth - 1)
        else:
            bit_depth -= 1
    levels = _scale_to_8_bits(samples, bit_depth)
    if tags.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO:  # Pillow inverts up to 8 bits.
        levels = 255 - levels
    reduced_image = Image.fromarray(levels)
    reduced_image.info = {key: value for key, value in image.info.items() if key != "transparency"}
    return reduced_image


def _decode_tiff_frame(file: BinaryIO, index: int) -> ImageArray:
    """Return the samples of frame `index`, with its orientation applied as Pillow would."""
    # OpenCV would print a warning for each private tag, and its own trace for a damaged file.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    file.seek(0)
    content = np.frombuffer(file.read(), np.uint8)
    is_decoded, frames = cv2.imdecodemulti(content, cv2.IMREAD_UNCHANGED, range=(index, index + 1))
    if not is_decoded:
        raise OSError("the TIFF's samples could not be decoded")
    return frames[0][..., 2::-1] if frames[0].ndim == 3 else frames[0]


def _scale_to_8_bits(samples: ImageArray, bit_depth: int) -> ImageArray:
    if samples.dtype.kind == "f":
        samples = np.nan_to_num(samples, posinf=0).clip(min=0)
        if samples.max() < _MAX_UNIT_RANGE_PEAK:
            return (samples.clip(max=1) * 255).astype(np.uint8)
        samples = samples.astype(np.uint32)
    # Scanners also store 12-bit levels in 16-bit samples unscaled, which would be nearly black.
    peak_bit_count = int(samples.max()).bit_length()
    depths = (depth for depth in _SENSOR_BIT_DEPTHS if depth >= peak_bit_count)
    return (samples >> (min([*depths, bit_depth, 32]) - 8)).astype(np.uint8)
