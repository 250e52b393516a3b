"""The layout of a poster's facts and description."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QRectF

from gui.documents.poster_content import Fact, PosterContent
from gui.documents.poster_elements import (
    SHRINK_FACTOR,
    Element,
    FillElement,
    arrange_stack,
    measure_stack,
)
from gui.documents.text_layout import Text

_MAX_SCALE = 1.5
_MIN_UNBROKEN_SCALE = 0.85  # A word that needs a smaller scale to fit is broken instead.
_MAX_SINGLE_LINE_OVERFLOW = 1.2  # A value that is less wide than this shrinks instead of wrapping.
_WORD = re.compile("[^\\W\u3000-\uffff]+")  # Chinese can wrap after any character.
_LABEL_COLOR = "#4b505a"
_RULE_COLOR = "#c9ccd2"
# At a scale of 1.
_NAME_SIZE = 54
_VALUE_SIZE = 23
_MIN_COLUMN_WIDTH = 148
_COLUMN_GAP = 20
_ROW_PADDING = 6


class _Cell(NamedTuple):
    texts: list[Text]
    left: float
    width: float


def measure_details(content: PosterContent, width: float, scale: float) -> float:
    rows = list(_break_rows(content, width, scale))
    return sum(map(_measure_row, rows)) + 2 * _ROW_PADDING * scale * max(0, len(rows) - 1)


def measure_longest_word(string: str) -> float:
    """Return its width in ems, in bold."""
    word = max(_WORD.findall(string), key=len, default="W")
    return max(1, Text(word, 1, is_bold=True).natural_width)


def fit_details_scale(content: PosterContent, rect: QRectF) -> float:
    """Return the largest font scale at which the details fit in `rect`."""
    strings = [*content.description_lines, *(fact.values[0] for fact in content.facts)]
    word_width = _VALUE_SIZE * measure_longest_word(" ".join(strings))
    scale = min(_MAX_SCALE, max(_MIN_UNBROKEN_SCALE, rect.width() / word_width))
    while measure_details(content, rect.width(), scale) > rect.height() + 0.01:
        scale *= SHRINK_FACTOR
    return scale


def arrange_details(content: PosterContent, rect: QRectF, scale: float) -> list[Element]:
    """Return the details from the top of `rect`. Spare height widens the spacing of the rows."""
    rows = list(_break_rows(content, rect.width(), scale))
    spare_height = rect.height() - measure_details(content, rect.width(), scale)
    extra_padding = min(spare_height / max(1, 2 * len(rows)), 2 * _ROW_PADDING * scale)
    padding = _ROW_PADDING * scale + extra_padding
    elements: list[Element] = []
    top = rect.top() + extra_padding
    for row in rows:
        if elements:
            rule = QRectF(rect.left(), top - padding, rect.width(), 1)
            elements.append(FillElement(rule, _RULE_COLOR))
        for texts, left, width in row:
            cell_rect = QRectF(rect.left() + left, top, width, measure_stack(texts, width))
            elements += arrange_stack(cell_rect, texts, is_centered=False)
        top += _measure_row(row) + 2 * padding
    return elements


def _measure_row(row: list[_Cell]) -> float:
    return max(measure_stack(cell.texts, cell.width) for cell in row)


def _break_rows(content: PosterContent, width: float, scale: float) -> Iterator[list[_Cell]]:
    if content.is_name_in_details:
        size = min(_NAME_SIZE * scale, 0.94 * width / measure_longest_word(content.name))
        yield [_Cell([Text(content.name, size, is_bold=True)], 0, width)]
    yield from _break_fact_rows(content.facts, width, scale)
    # Each line is a paragraph, since a bilingual description changes direction between them.
    if paragraphs := [Text(line, 20 * scale) for line in content.description_lines]:
        yield [_Cell(paragraphs, 0, width)]


def _break_fact_rows(facts: list[Fact], width: float, scale: float) -> Iterator[list[_Cell]]:
    """Yield the rows of a grid, in which a fact spans as many columns as it needs."""
    gap = _COLUMN_GAP * scale
    column_count = max(2, int((width + gap) / (_MIN_COLUMN_WIDTH * scale + gap)))
    pitch = (width + gap) / column_count
    row: list[_Cell] = []
    column = 0
    for fact in facts:
        texts = _create_texts(fact, width, scale)
        natural_width = max(text.natural_width for text in texts)
        span = min(column_count, math.ceil((natural_width + gap) / pitch))
        if column + span > column_count:
            yield row
            row, column = [], 0
        row.append(_Cell(texts, column * pitch, span * pitch - gap))
        column += span
    if row:
        yield row


def _create_texts(fact: Fact, max_width: float, scale: float) -> list[Text]:
    first_value, *translations = fact.values
    texts = [
        Text(fact.label, 15 * scale, color=_LABEL_COLOR),
        Text(first_value, _VALUE_SIZE * scale, is_bold=True),
        *(Text(value, 18 * scale) for value in translations),
    ]
    return [
        replace(text, is_single_line=text.natural_width < _MAX_SINGLE_LINE_OVERFLOW * max_width)
        for text in texts
    ]
