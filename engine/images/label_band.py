"""Rendering of the label band below every result.

The label is drawn into the pixels because sharing platforms strip metadata.
"""

import re
from functools import lru_cache

import cv2
import numpy as np

from engine.arrays import ImageArray
from engine.images.text_raster import (
    LINE_HEIGHT_EM,
    RASTER_FONT_PX,
    rasterize_line,
    validate_glyphs,
)
from engine.languages import ENGLISH, Languages, translate_lines

DISCLAIMER = translate_lines("disclaimer", ENGLISH)
INTERNAL_MARK = translate_lines("internal", ENGLISH)
_MIN_FONT_PX = 9
_MIN_UNSPLIT_WIDTH_PX = 260  # A narrower band has two lines for each disclaimer.


def add_label_band(
    image: ImageArray, title: str, *, is_internal: bool = False, languages: Languages = ENGLISH
) -> ImageArray:
    """Return `image` with `title`, DISCLAIMER and, if `is_internal`, INTERNAL_MARK below it.

    `title` is already translated, and may have several lines. The band's height depends on their
    number but not on their text, so that all the frames of a video have one size.
    """
    height, width = image.shape[:2]
    reference_px = min(width, 3 * height // 2)
    return np.vstack([image, _render_band(width, reference_px, title, is_internal, languages)])


def render_caption(width: int, text: str, font_px: int) -> ImageArray:
    lines = text.split("\n")
    for line in lines:
        validate_glyphs(line)
    return _render_lines(width, font_px // 4, [(line, font_px) for line in lines])


def split_disclaimer(disclaimer: str) -> list[str]:
    """Return the two clauses. label_detection.py recognizes no other line break."""
    return re.split("(?<=[,\u060c\uff0c]) ?", disclaimer)


@lru_cache(maxsize=4)
def _render_band(
    width: int, reference_px: int, title: str, is_internal: bool, languages: Languages
) -> ImageArray:
    """Return the band, with its font sizes and margin proportional to `reference_px`."""
    marks = translate_lines("internal", languages).splitlines() if is_internal else []
    titles = title.splitlines()
    disclaimers = translate_lines("disclaimer", languages).splitlines()
    if width < _MIN_UNSPLIT_WIDTH_PX:
        disclaimers = [clause for line in disclaimers for clause in split_disclaimer(line)]
    title_px = reference_px // (17 if len(titles) == 1 else 21)
    lines = [
        *((line, reference_px // 21) for line in marks),
        *((line, title_px) for line in titles),
        *((line, reference_px // 27) for line in disclaimers),
    ]
    return _render_lines(width, max(3, reference_px // 45), lines)


def _render_lines(width: int, margin_px: int, lines: list[tuple[str, int]]) -> ImageArray:
    """Return each (text, font size in pixels), centered.

    The text is white on black, so that a grayscale result stays grayscale and photocopies well.
    """
    margin_strip = np.zeros((margin_px, width), np.uint8)
    strips = [
        _render_centered_line(text, max(_MIN_FONT_PX, font_px), width, margin_px)
        for text, font_px in lines
    ]
    return cv2.cvtColor(np.vstack([margin_strip, *strips, margin_strip]), cv2.COLOR_GRAY2RGB)


def _render_centered_line(line: str, font_px: int, width: int, margin_px: int) -> ImageArray:
    """Return a strip whose height depends only on `font_px`. A long `line` shrinks to fit."""
    raster = rasterize_line(line)
    scale = min(font_px / RASTER_FONT_PX, (width - 2 * margin_px) / raster.shape[1])
    line_height, line_width = (max(1, round(length * scale)) for length in raster.shape)
    strip = np.zeros((max(line_height, round(LINE_HEIGHT_EM * font_px)), width), np.uint8)
    top, left = (len(strip) - line_height) // 2, (width - line_width) // 2
    strip[top : top + line_height, left : left + line_width] = cv2.resize(
        raster, (line_width, line_height), interpolation=cv2.INTER_AREA
    )
    return strip
