"""Measures and draws plain text in the bundled fonts, with the same line breaks on any device."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Self

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPainter, QTextLayout, QTextOption

from engine.images.arabic_shaping import ARABIC_CHARACTERS
from engine.images.text_raster import (
    BASELINE_EM,
    FONT_DIRECTORY,
    LINE_HEIGHT_EM,
    raise_missing_glyph,
)

INK_COLOR = "#16181d"
# QFont's pixel size is an integer, so fractional sizes are obtained by scaling the painter.
_EM_PX = 100
_UNLIMITED_WIDTH_EM = 10_000
_FONT_FAMILIES = ["Likeness Sans", "Likeness Arabic", "Likeness Chinese"]
"""Qt takes any other character from an installed font."""
_ARABIC_CHARACTER = re.compile(f"[{ARABIC_CHARACTERS}]")
_PHONE_NUMBER = re.compile(r"[+(]*\d[\d ().-]{5,}\d")


@dataclass(frozen=True)
class Text:
    string: str
    size: float
    is_bold: bool = False
    color: str = INK_COLOR
    is_single_line: bool = False
    """If True, the font shrinks to fit the width. Otherwise the text wraps."""

    @property
    def natural_width(self) -> float:
        return self.size * _measure_string(self.string, self.is_bold, _UNLIMITED_WIDTH_EM)[0]

    def scale_font(self, factor: float) -> Self:
        return replace(self, size=self.size * factor)

    def measure_height(self, width: float) -> float:
        line_count = _measure_string(self.string, self.is_bold, self.get_wrap_width_em(width))[1]
        return line_count * LINE_HEIGHT_EM * self.size

    def get_wrap_width_em(self, width: float) -> float:
        is_unwrapped = self.is_single_line or self.natural_width <= width
        return _UNLIMITED_WIDTH_EM if is_unwrapped else width / self.size


@cache
def register_fonts() -> None:
    for path in sorted(FONT_DIRECTORY.glob("*.?tf")):
        QFontDatabase.addApplicationFont(str(path))


def join_phrases(phrases: Sequence[str], separator: str = " / ") -> str:
    """Return `phrases` on one line, in the direction of the first. Each keeps its own order."""
    if not _ARABIC_CHARACTER.search("".join(phrases)):
        return separator.join(phrases)
    return separator.join([phrases[0], *(f"\u2068{phrase}\u2069" for phrase in phrases[1:])])


def validate_glyphs(text: Text) -> None:
    """Raise UserError if no bundled or installed font has a character of `text`."""
    if _has_missing_glyph(text.string, text.is_bold):
        characters = (char for char in text.string if _has_missing_glyph(char, text.is_bold))
        raise_missing_glyph(next(characters, text.string[0]), text.string)


def draw_text(painter: QPainter, rect: QRectF, text: Text, alignment: float) -> None:
    """Draw `text` centered vertically in `rect`. `alignment` is 0 for left and 1 for right."""
    layout = _create_layout(text.string, text.is_bold, text.get_wrap_width_em(rect.width()))
    size = text.size
    if text.is_single_line and text.natural_width > rect.width():
        size *= rect.width() / text.natural_width
    scale = size / _EM_PX
    painter.save()
    painter.setPen(QColor(text.color))
    painter.translate(
        rect.left(), rect.center().y() - layout.lineCount() * LINE_HEIGHT_EM * size / 2
    )
    painter.scale(scale, scale)
    for index in range(layout.lineCount()):
        line = layout.lineAt(index)
        left = alignment * (rect.width() / scale - line.naturalTextWidth())
        baseline = (index * LINE_HEIGHT_EM + BASELINE_EM) * _EM_PX
        line.draw(painter, QPointF(left, baseline - line.ascent()))
    painter.restore()


@lru_cache(maxsize=512)
def _measure_string(string: str, is_bold: bool, wrap_width_em: float) -> tuple[float, int]:
    """Return the width of the longest line in ems, and the line count."""
    layout = _create_layout(string, is_bold, wrap_width_em)
    widths = [layout.lineAt(index).naturalTextWidth() for index in range(layout.lineCount())]
    return max(widths) / _EM_PX, len(widths)


@lru_cache(maxsize=128)
def _has_missing_glyph(string: str, is_bold: bool) -> bool:
    layout = _create_layout(string, is_bold, _UNLIMITED_WIDTH_EM)
    return any(0 in run.glyphIndexes() for run in layout.glyphRuns())


def _create_layout(string: str, is_bold: bool, wrap_width_em: float) -> QTextLayout:
    """Return `string` at _EM_PX, with every line at the origin."""
    register_fonts()
    font = QFont(_FONT_FAMILIES)
    font.setPixelSize(_EM_PX)
    font.setBold(is_bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    if _ARABIC_CHARACTER.search(string):
        # The bidirectional algorithm would reverse the order of a number's digit groups.
        string = _PHONE_NUMBER.sub("\u2066\\g<0>\u2069", string)
    option = QTextOption(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setUseDesignMetrics(True)
    option.setTextDirection(Qt.LayoutDirection.LayoutDirectionAuto)
    layout = QTextLayout(string, font)
    layout.setTextOption(option)
    layout.setCacheEnabled(True)
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(wrap_width_em * _EM_PX)
    layout.endLayout()
    return layout
