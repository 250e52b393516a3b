"""Rasterization of one line of text in the bundled fonts, with the same result on every system."""

import re
from functools import cache, lru_cache
from typing import NoReturn

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from engine.arrays import ImageArray
from engine.errors import UserError
from engine.images.arabic_shaping import ARABIC_CHARACTERS, convert_to_visual_order
from engine.paths import RESOURCE_DIRECTORY

FONT_DIRECTORY = RESOURCE_DIRECTORY / "fonts"
RASTER_FONT_PX = 128
LINE_HEIGHT_EM = 1.3
BASELINE_EM = 0.96
_CHINESE_CHARACTERS = "\u3000-\u9fff\uff00-\uffef"
_SCRIPT_RUN = re.compile(
    f"(?P<Arabic>[{ARABIC_CHARACTERS}]+)|(?P<Chinese>[{_CHINESE_CHARACTERS}]+)"
    f"|(?P<Sans>[^{ARABIC_CHARACTERS}{_CHINESE_CHARACTERS}]+)"
)
"""Each group has the name of its font."""
_NONCHARACTER = "\uffff"


@lru_cache(maxsize=32)
def rasterize_line(line: str) -> ImageArray:
    """Return `line` at RASTER_FONT_PX, for the caller to resize.

    Glyph spacing is uneven at small font sizes, which would break the template match in
    label_detection.py.
    """
    matches = _SCRIPT_RUN.finditer(convert_to_visual_order(line))
    return rasterize_runs([(match[0], _load_font(match.lastgroup)) for match in matches])


def rasterize_runs(
    runs: list[tuple[str, ImageFont.FreeTypeFont | ImageFont.ImageFont]],
) -> ImageArray:
    """Return each (text, font at RASTER_FONT_PX) from left to right, on one baseline."""
    width = round(sum(font.getlength(text) for text, font in runs)) + 2
    image = Image.new("L", (width, round(LINE_HEIGHT_EM * RASTER_FONT_PX)))
    left = 1.0
    for text, font in runs:
        position = left, BASELINE_EM * RASTER_FONT_PX
        ImageDraw.Draw(image).text(position, text, fill=255, font=font, anchor="ls")
        left += font.getlength(text)
    return np.asarray(image)


def validate_glyphs(line: str) -> None:
    """Raise UserError if `rasterize_line` would draw a character of `line` as a box."""
    for match in _SCRIPT_RUN.finditer(line):
        for character in match[0]:
            if not _has_glyph(match.lastgroup, character):
                raise_missing_glyph(character, line)


def raise_missing_glyph(character: str, text: str) -> NoReturn:
    excerpt = text[max(0, text.find(character) - 20) :][:41]
    raise UserError(
        f'The character U+{ord(character):04X} in "{excerpt}" is in none of the available fonts, '
        "and would print as a box. Remove or replace it."
    )


@lru_cache(maxsize=1024)
def _has_glyph(font_name: str, character: str) -> bool:
    font = _load_font(font_name)
    return bytes(font.getmask(character)) != bytes(font.getmask(_NONCHARACTER))


@cache
def _load_font(name: str) -> ImageFont.FreeTypeFont:
    # A file object, because FreeType cannot open a non-ASCII path on Windows.
    with next(FONT_DIRECTORY.glob(f"Likeness{name}-Regular.*")).open("rb") as file:
        return ImageFont.truetype(file, RASTER_FONT_PX, layout_engine=ImageFont.Layout.BASIC)
