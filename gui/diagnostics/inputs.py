"""Inputs that the self-test and the benchmark share."""

from pathlib import Path

from PIL import Image, ImageOps
lazy from psd_tools import PSDImage

from engine.cases.poster import Poster

TRANSLATED_POSTER = Poster(languages=("zh", "ar"), link="https://example.org/missing")
"""It needs the bundled Chinese and Arabic fonts, and the QR encoder."""
_EDITED_LAYER_OPACITY = 200  # Of 255.


def write_mirrored_photo(photo_path: Path, output_directory: Path) -> Path:
    """Write a mirror image of the photo, for use as a template or a relative. Return its path."""
    path = output_directory / f"mirrored {photo_path.name}"
    with Image.open(photo_path) as photo:
        ImageOps.mirror(photo).save(path, quality=92)
    return path


def edit_psd(path: Path) -> None:
    """Change the exported PSD at `path` in place, because an unchanged one cannot be imported."""
    document = PSDImage.open(path)
    _source_layer, result_layer, _label_layer = document
    result_layer.opacity = _EDITED_LAYER_OPACITY
    document.save(path)
