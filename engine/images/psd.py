"""Writing a result as a layered Photoshop document, and reading the merged image of one."""

import io
import struct

import cv2
import numpy as np
from PIL import Image, ImageCms
from psd_tools import PSDImage
from psd_tools.constants import Compression, Resource
from psd_tools.psd.image_resources import ImageResource

from engine.arrays import ImageArray
from engine.errors import UserError

_MAX_ALLOCATION_BYTES = 2 * 10**9
_RESAMPLING_TOLERANCE = 2  # In 8-bit levels. The two layers are resampled by different libraries.
_MASK_FEATHER_FRACTION = 0.015  # Of the width.


def encode_psd(original: ImageArray, labeled_result: ImageArray, xmp: str) -> bytes:
    """Return the layers Source, Result with a mask of its changes, and a locked Label."""
    height = len(original)
    result, band = labeled_result[:height], labeled_result[height:]
    document = PSDImage.frompil(Image.fromarray(labeled_result), Compression.RAW)
    document.create_pixel_layer(Image.fromarray(original), "Source")
    result_layer = document.create_pixel_layer(Image.fromarray(result), "Result")
    result_layer.create_mask(Image.fromarray(_compute_change_mask(original, result)))
    document.create_pixel_layer(Image.fromarray(band), "Label", top=height).lock()
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for key, data in {Resource.XMP_METADATA: xmp.encode(), Resource.ICC_PROFILE: profile}.items():
        document.image_resources[key] = ImageResource(key=key, data=data)
    stream = io.BytesIO()
    # `save` would composite the layers, which is slow, to get the merged image that is already set.
    document.low_level.write(stream)
    return stream.getvalue()


def decode_psd(content: bytes, name: str) -> ImageArray:
    """Return the merged image in sRGB, over white. `name` is for error messages."""
    try:
        document = PSDImage.open(io.BytesIO(content), max_alloc_bytes=_MAX_ALLOCATION_BYTES)
        _validate_merged_length(document)
        image = document.topil()
    except (AssertionError, EOFError, OSError, ValueError, struct.error) as error:
        raise UserError(
            f"{name} is damaged or too large ({error}). Save it again, or save it as a PNG."
        ) from error
    if image is None:
        raise UserError(
            f"{name} has no merged image. Save it with Maximize Compatibility on, or as a PNG."
        )
    foreground = image.convert("RGBA")
    flattened = Image.new("RGB", image.size, "white")
    flattened.paste(foreground, mask=foreground)  # Unlike `alpha_composite`, it releases the GIL.
    return np.asarray(flattened)


def _validate_merged_length(document: PSDImage) -> None:
    """Raise EOFError if run-length data is truncated, which psd-tools would pad with black."""
    header, merged = document.low_level.header, document.low_level.image_data
    if merged.compression == Compression.RLE:
        dtype = ">u2" if header.version == 1 else ">u4"
        row_lengths = np.frombuffer(merged.data, dtype, header.height * header.channels)
        if row_lengths.nbytes + row_lengths.sum() > len(merged.data):
            raise EOFError("the merged image is truncated")


def _compute_change_mask(original: ImageArray, result: ImageArray) -> ImageArray:
    """Return 255 wherever the images differ, with a feather that lies outside those pixels."""
    is_unchanged = cv2.absdiff(original, result).max(axis=2) <= _RESAMPLING_TOLERANCE
    distance_px = cv2.distanceTransform(is_unchanged.astype(np.uint8), cv2.DIST_L2, 3)
    feather_px = _MASK_FEATHER_FRACTION * original.shape[1]
    return np.asarray(255 * (2 - distance_px / feather_px).clip(0, 1), np.uint8)
