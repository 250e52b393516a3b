"""Encoding of results. Files are built from pixels only, so no source metadata can leak."""

import io
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import cv2
from PIL import Image, PngImagePlugin

from engine.arrays import ImageArray
from engine.errors import UserError
from engine.images.label_band import add_label_band
from engine.io.atomic_write import validate_new_file
from engine.languages import ENGLISH, Languages, translate_lines

CREATOR_TOOL_XMP = "<xmp:CreatorTool>Likeness</xmp:CreatorTool>"
_FORMATS_BY_SUFFIX = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
}
_SOURCE_TYPE_URI_PREFIX = "http://cv.iptc.org/newscodes/digitalsourcetype/"
_XMP_TEMPLATE = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about=""
 xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:xmp="http://ns.adobe.com/xap/1.0/"
 xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/">
{creator_tool}
<Iptc4xmpExt:DigitalSourceType>{source_type}</Iptc4xmpExt:DigitalSourceType>
<dc:description><rdf:Alt><rdf:li xml:lang="x-default">{label}</rdf:li></rdf:Alt></dc:description>
</rdf:Description>
</rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>"""
_TIFF_XMP_TAG = 700
_PNG_HEADER_SIZE = 33  # The signature and the IHDR chunk, in bytes.
_PNG_XMP_PREFIX = b"XML:com.adobe.xmp" + bytes(5)  # Uncompressed, and with no language tag.


def validate_output_path(path: Path, source: Path, *, overwrite: bool) -> None:
    """Raise UserError unless an image may be written to `path`. `source` is never overwritten."""
    _get_file_format(path)
    try:
        if path.is_dir():
            raise UserError(f"The output path {path} is a directory. Specify a file name.")
        if path.exists() and source.exists() and path.samefile(source):
            raise UserError(f"The output path {path} is the source photo. Choose another name.")
        validate_new_file(path, overwrite=overwrite)
    except OSError as error:
        raise UserError(
            f"The output path {path} cannot be used: {error.strerror}. Choose another name."
        ) from error


def build_xmp_packet(title: str, *, is_montage: bool, languages: Languages = ENGLISH) -> str:
    """Return the XMP that marks a file as generated. Set `is_montage` for a grid or a poster."""
    source_type = "compositeSynthetic" if is_montage else "compositeWithTrainedAlgorithmicMedia"
    disclaimers = translate_lines("disclaimer", languages).splitlines()
    label = " ".join([" / ".join(title.splitlines()) + ".", *disclaimers])
    return _XMP_TEMPLATE.format(
        creator_tool=CREATOR_TOOL_XMP,
        source_type=_SOURCE_TYPE_URI_PREFIX + source_type,
        label=escape(label),
    )


def encode_result(
    image: ImageArray,
    title: str,
    path: Path,
    *,
    is_internal: bool = False,
    is_montage: bool = False,
    languages: Languages = ENGLISH,
) -> bytes:
    """Return `image` with its label band and XMP, in the format of the suffix of `path`."""
    labeled_image = add_label_band(image, title, is_internal=is_internal, languages=languages)
    xmp = build_xmp_packet(title, is_montage=is_montage, languages=languages)
    return encode_image(labeled_image, xmp, path)


def encode_image(image: ImageArray, xmp: str, path: Path) -> bytes:
    """Return `image` with any `xmp` embedded, in the format of the suffix of `path`."""
    file_format = _get_file_format(path)
    if file_format == "PNG":
        return encode_png(image, xmp)
    options_by_format: dict[str, dict[str, Any]] = {
        "JPEG": {"xmp": xmp.encode(), "quality": 95, "subsampling": 0},
        "TIFF": {"tiffinfo": {_TIFF_XMP_TAG: xmp.encode()} if xmp else {}},
    }
    stream = io.BytesIO()
    Image.fromarray(image).save(stream, file_format, **options_by_format[file_format])
    return stream.getvalue()


def encode_png(image: ImageArray, xmp: str = "") -> bytes:
    """Return `image` as a PNG with any `xmp`. It adds no label band."""
    # Pillow tries every filter on each row. One filter with OpenCV's default run-length coding
    # is faster, and gives smaller files than Pillow's fastest level.
    options = cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP
    is_encoded, content = cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), options)
    if not is_encoded:
        raise UserError(
            f"An image of {image.shape[1]} by {image.shape[0]} pixels could not be encoded as "
            "PNG. Close other programs, or end the name in .tif."
        )
    stream = io.BytesIO()
    stream.write(content[:_PNG_HEADER_SIZE].data)
    if xmp:
        PngImagePlugin.putchunk(stream, b"iTXt", _PNG_XMP_PREFIX + xmp.encode())
    stream.write(content[_PNG_HEADER_SIZE:].data)
    return stream.getvalue()


def _get_file_format(path: Path) -> str:
    if (file_format := _FORMATS_BY_SUFFIX.get(path.suffix.lower())) is None:
        raise UserError(
            f"{path.name} has an unsupported file extension. End the name in .png, .jpg or .tif."
        )
    return file_format
