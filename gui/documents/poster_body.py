"""The layout of a poster's portraits and details, in the arrangement with the largest faces."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from PySide6.QtCore import QRectF

from engine.images.label_band import split_disclaimer
from engine.images.portrait_alignment import CropRange, compute_crop_range
from gui.documents.poster_content import PosterContent
from gui.documents.poster_details import (
    arrange_details,
    fit_details_scale,
    measure_details,
    measure_longest_word,
)
from gui.documents.poster_elements import (
    PAGE_WIDTH,
    SPACING,
    WHITE,
    Element,
    FillElement,
    PortraitElement,
    arrange_stack,
    measure_stack,
)
from gui.documents.poster_portraits import Portrait
from gui.documents.text_layout import INK_COLOR, Text, join_phrases

_REAL_LABEL_COLOR = "#e6e8ec"
_CAPTION_COLOR = "#ffd966"
_LABEL_PADDING = 7
_MIN_UNSPLIT_WIDTHS = {1: 330, 2: 280}
"""By language count. A narrower label has two lines for each disclaimer."""
_DETAILS_GAP = 1.5 * SPACING
_SIDEBAR_WIDTHS = (210, 260, 320, 400)
_MIN_NAME_SIZE = 54  # In a sidebar.
_DETAILS_SCALES = (1.0, 0.85, 0.7, 0.55, 0.4, 0.25)


@dataclass(frozen=True)
class _Grid:
    column_count: int
    row_count: int
    image_width: float
    image_height: float
    label_height: float
    face_scale: float

    @property
    def width(self) -> float:
        return self.column_count * (self.image_width + SPACING) - SPACING

    @property
    def height(self) -> float:
        return self.row_count * (self.image_height + self.label_height + SPACING) - SPACING

    def get_cell(self, rect: QRectF, index: int) -> QRectF:
        """Return the image and label at `index`, if the grid starts at the top left of `rect`."""
        row, column = divmod(index, self.column_count)
        height = self.image_height + self.label_height
        left = rect.left() + column * (self.image_width + SPACING)
        return QRectF(left, rect.top() + row * (height + SPACING), self.image_width, height)


@dataclass(frozen=True)
class Body:
    grid: _Grid
    grid_rect: QRectF
    details_rect: QRectF
    details_scale: float
    height: float
    """The height in use, which is less than the available height if nothing can grow."""

    @property
    def score(self) -> float:
        """It rises with the size of the faces, and falls for small text and wide margins."""
        width_fraction = 1 - 2 * self.grid_rect.left() / PAGE_WIDTH
        image_side = math.sqrt(self.grid.image_width * self.grid.image_height)
        text_factor = min(1.0, self.details_scale) ** 1.5
        return float(self.grid.face_scale * image_side * text_factor * width_fraction)


def select_body(content: PosterContent, rect: QRectF) -> Body | None:
    """Return the best arrangement that starts at the top of `rect`, or None if none fits."""
    return max(_list_bodies(content, rect), key=lambda body: body.score, default=None)


def arrange_body(content: PosterContent, body: Body, offset_y: float) -> list[Element]:
    grid = body.grid
    box = _get_crop_range(content).select_box(grid.image_width, grid.image_height)
    details_rect = body.details_rect.translated(0, offset_y)
    elements = arrange_details(content, details_rect, body.details_scale)
    for index, portrait in enumerate(content.portraits):
        cell = grid.get_cell(body.grid_rect.translated(0, offset_y), index)
        label_rect = cell.adjusted(0, grid.image_height, 0, 0)
        text_rect = label_rect.adjusted(
            _LABEL_PADDING, _LABEL_PADDING, -_LABEL_PADDING, -_LABEL_PADDING
        )
        elements += [
            PortraitElement(cell.adjusted(0, 0, 0, -grid.label_height), portrait.image, box),
            # Light on dark distinguishes a generated image, and label_detection.py requires it.
            FillElement(label_rect, INK_COLOR if portrait.is_generated else _REAL_LABEL_COLOR),
            *arrange_stack(text_rect, _create_label(portrait, grid.image_width)),
        ]
    return elements


def _list_bodies(content: PosterContent, rect: QRectF) -> Iterator[Body]:
    """Yield each grid with the details below it, beside it, and in its empty cell."""
    portrait_count = len(content.portraits)
    has_details = bool(content.facts or content.description_lines)
    for column_count in sorted({portrait_count, math.ceil(portrait_count / 2)}):
        if has_details:
            yield from _list_sidebar_bodies(content, rect, column_count)
        if content.is_name_in_details:
            continue
        if not portrait_count % column_count:
            yield from _list_stacked_bodies(content, rect, column_count)
        elif grid := _fit_grid(content, rect.width(), rect.height(), column_count):
            grid_rect = rect.adjusted((rect.width() - grid.width) / 2, 0, 0, 0)
            cell = grid.get_cell(grid_rect, portrait_count).adjusted(SPACING / 2, 0, 0, 0)
            yield Body(grid, grid_rect, cell, fit_details_scale(content, cell), grid.height)


def _list_stacked_bodies(content: PosterContent, rect: QRectF, column_count: int) -> Iterator[Body]:
    for min_scale in _DETAILS_SCALES:
        min_height = measure_details(content, rect.width(), min_scale)
        gap = _DETAILS_GAP if min_height else 0
        if grid := _fit_grid(content, rect.width(), rect.height() - min_height - gap, column_count):
            grid_rect = rect.adjusted((rect.width() - grid.width) / 2, 0, 0, 0)
            details_rect = rect.adjusted(0, grid.height + gap, 0, 0)
            scale = max(min_scale, fit_details_scale(content, details_rect))
            natural_height = measure_details(content, rect.width(), scale)
            details_rect.setHeight(min(details_rect.height(), 1.25 * natural_height))
            yield Body(grid, grid_rect, details_rect, scale, details_rect.bottom() - rect.top())


def _list_sidebar_bodies(content: PosterContent, rect: QRectF, column_count: int) -> Iterator[Body]:
    if len(content.portraits) % column_count:
        return
    name_width = _MIN_NAME_SIZE * measure_longest_word(content.name) * content.is_name_in_details
    for min_width in sorted({max(width, name_width) for width in _SIDEBAR_WIDTHS}):
        max_grid_width = rect.width() - min_width - _DETAILS_GAP
        if grid := _fit_grid(content, max_grid_width, rect.height(), column_count):
            sidebar = rect.adjusted(grid.width + _DETAILS_GAP, 0, 0, 0)
            sidebar.setHeight(grid.height)
            yield Body(grid, rect, sidebar, fit_details_scale(content, sidebar), grid.height)


def _fit_grid(
    content: PosterContent, width: float, height: float, column_count: int
) -> _Grid | None:
    """Return the largest grid within `width` and `height`, or None if no image would fit."""
    row_count = math.ceil(len(content.portraits) / column_count)
    image_width = (width + SPACING) / column_count - SPACING
    cell_height = (height + SPACING) / row_count - SPACING
    if min(image_width, cell_height) <= 8 * _LABEL_PADDING:
        return None
    crop_range = _get_crop_range(content)
    # The label's height depends on the image's width, so a second pass refines both.
    for _ in range(2):
        text_height = max(
            measure_stack(_create_label(portrait, image_width), image_width - 2 * _LABEL_PADDING)
            for portrait in content.portraits
        )
        label_height = min(text_height + 2 * _LABEL_PADDING, cell_height / 2)
        image_width, image_height, scale = crop_range.fit_size(
            image_width, cell_height - label_height
        )
    return _Grid(column_count, row_count, image_width, image_height, label_height, scale)


def _get_crop_range(content: PosterContent) -> CropRange:
    return compute_crop_range([portrait.image for portrait in content.portraits])


def _create_label(portrait: Portrait, width: float) -> list[Text]:
    color = WHITE if portrait.is_generated else INK_COLOR
    titles, notes = portrait.title.splitlines(), portrait.note.splitlines()
    title_size = min(28, width / 16) * (1 if len(notes) == 1 else 0.82)
    note_size = min(17, width / 29)
    if width < _MIN_UNSPLIT_WIDTHS[len(notes)]:
        note_size = width / 22
        if portrait.is_generated:
            notes = [clause for note in notes for clause in split_disclaimer(note)]
    caption = join_phrases(portrait.caption.splitlines())
    return [
        *(Text(title, title_size, True, color, is_single_line=True) for title in titles),
        *([Text(caption, 0.9 * title_size, True, _CAPTION_COLOR)] if caption else []),
        *(Text(note, note_size, color=color, is_single_line=True) for note in notes),
    ]
