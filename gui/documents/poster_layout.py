"""The layout of a poster's page. It does not depend on the device, or on the approval."""

from dataclasses import replace

from PySide6.QtCore import QRectF, QSizeF, Qt
lazy import segno

from engine.errors import UserError
from engine.images.text_raster import LINE_HEIGHT_EM
from gui.documents.logo import needs_dark_background
from gui.documents.poster_body import Body, arrange_body, select_body
from gui.documents.poster_content import PosterContent
from gui.documents.poster_elements import (
    PAGE_WIDTH,
    SPACING,
    Element,
    FillElement,
    LogoElement,
    QrCodeElement,
    arrange_stack,
    compute_tint,
    measure_stack,
    select_text_color,
)
from gui.documents.text_layout import INK_COLOR, Text, join_phrases

_SIDE_MARGIN = 32
_END_MARGIN = 42  # At the top and the bottom, where the draft mark goes.
_REFERENCE_PAGE_HEIGHT = 1414  # A4. The header and the footer scale with the page's height.
_MIN_NAME_MOVE_GAIN = 1.15  # In `Body.score`, which is proportional to area.
_MIN_QR_MODULE_SIZE = 3
_MAX_LOGO_WIDTH = 190
_DRAFT_COLOR = "#ffdd00"
_DRAFT_MARK_HEIGHT = 32
_DRAFT_MARK_OVERLAP = 6  # With the banner and the footer, whose padding is larger.


def arrange_page(content: PosterContent, page_height: float) -> list[Element]:
    """Return the elements of the page, in drawing order."""
    page = QRectF(0, 0, PAGE_WIDTH, page_height)
    rect = page.adjusted(_SIDE_MARGIN, _END_MARGIN, -_SIDE_MARGIN, -_END_MARGIN)
    scale = min(1.15, page_height / _REFERENCE_PAGE_HEIGHT)
    banner_height = 122 * scale
    footer_height = _measure_footer(content, rect.width(), scale)
    # Without a footer, the spacing keeps the body clear of the draft mark.
    free_rect = rect.adjusted(0, banner_height, 0, -footer_height - SPACING)
    content, name_height, body = _select_name_position(content, free_rect, 92 * scale)
    has_name_row = bool(content.name) and not content.is_name_in_details

    # The height that the body cannot use goes to the other parts, and then around the body.
    spare_height = free_rect.height() - name_height - body.height
    banner_growth = min(0.35 * spare_height, 110)
    name_growth = min(0.25 * spare_height, 80) if has_name_row else 0
    footer_growth = min(0.25 * spare_height, 0.5 * footer_height)
    padding = (spare_height - banner_growth - name_growth - footer_growth) / 2
    banner = QRectF(rect.left(), rect.top(), rect.width(), banner_height + banner_growth)
    elements = _arrange_banner(content, banner)
    if has_name_row:
        name_rect = QRectF(
            rect.left(), banner.bottom(), rect.width(), name_height + name_growth + padding
        )
        elements += _arrange_name(content.name, name_rect, 0.7 * (name_height + name_growth))
    elements += arrange_body(content, body, banner_growth + name_growth + padding)
    if footer_height:
        footer = rect.adjusted(0, rect.height() - footer_height - footer_growth, 0, 0)
        elements += _arrange_footer(content, footer, scale * footer.height() / footer_height)
    return elements


def arrange_draft_mark(text: str, page_height: float) -> list[Element]:
    """Return a strip in the top margin and one in the bottom margin, which cover no content."""
    elements: list[Element] = []
    inner_edge = _END_MARGIN + _DRAFT_MARK_OVERLAP
    for top in (inner_edge - _DRAFT_MARK_HEIGHT, page_height - inner_edge):
        strip = QRectF(_SIDE_MARGIN, top, PAGE_WIDTH - 2 * _SIDE_MARGIN, _DRAFT_MARK_HEIGHT)
        elements += [
            FillElement(strip, INK_COLOR),
            FillElement(strip.adjusted(2, 2, -2, -2), _DRAFT_COLOR),
            *arrange_stack(
                strip.adjusted(SPACING, 0, -SPACING, 0), [Text(text, 23, True, is_single_line=True)]
            ),
        ]
    return elements


def _select_name_position(
    content: PosterContent, rect: QRectF, name_row_height: float
) -> tuple[PosterContent, float, Body]:
    """Return `content` with `is_name_in_details` set, the height above the body, and the body."""
    name_height = name_row_height if content.name else SPACING
    body = select_body(content, rect.adjusted(0, name_height, 0, 0))
    if body is None:
        raise UserError("The poster's text leaves no room for the photo. Shorten it.")
    if content.name:
        variant = replace(content, is_name_in_details=True)
        variant_body = select_body(variant, rect.adjusted(0, SPACING, 0, 0))
        if variant_body and variant_body.score > _MIN_NAME_MOVE_GAIN * body.score:
            return variant, SPACING, variant_body
    return content, name_height, body


def _arrange_banner(content: PosterContent, rect: QRectF) -> list[Element]:
    """Return two headings side by side, or one above the other if that makes them larger."""
    color = select_text_color(content.color)
    text_rect = rect.adjusted(1.5 * SPACING, _DRAFT_MARK_OVERLAP, -1.5 * SPACING, 0)
    candidates = [[join_phrases(content.headings, " \u00b7 ")], content.headings]

    def fit_size(lines: list[str]) -> float:
        texts = [Text(line, 1, is_bold=True) for line in lines]
        width = max(text.natural_width for text in texts)
        return _fit_font_size(text_rect, width, len(lines))

    lines = max(candidates, key=fit_size)
    size = max(0.99 * fit_size(lines), rect.height() / 4)  # Below this size, the heading wraps.
    texts = [Text(line, size, True, color) for line in lines]
    return [FillElement(rect, content.color), *arrange_stack(text_rect, texts)]


def _arrange_name(name: str, rect: QRectF, max_size: float) -> list[Element]:
    size = 0.99 * _fit_font_size(rect, Text(name, 1, is_bold=True).natural_width, 1)
    return arrange_stack(rect, [Text(name, min(max_size, max(size, max_size / 2)), is_bold=True)])


def _fit_font_size(rect: QRectF, width_em: float, line_count: int) -> float:
    return min(rect.width() / max(1, width_em), rect.height() / line_count / LINE_HEIGHT_EM)


def _measure_footer(content: PosterContent, width: float, scale: float) -> float:
    """Return 0 if the footer is empty."""
    qr_code_side = _MIN_QR_MODULE_SIZE * len(_encode_qr_code(content.link))
    graphic_side = max(qr_code_side, 110 * scale if content.logo or content.link else 0)
    graphic_count = bool(content.logo) + bool(content.link)
    text_width = width - graphic_count * (graphic_side + 3 * SPACING) - 2 * SPACING
    text_height = measure_stack(_create_footer_texts(content, scale, text_width), text_width)
    height = max(graphic_side, min(text_height, 150 * scale))
    return height and height + 1.5 * SPACING + 5


def _arrange_footer(content: PosterContent, rect: QRectF, scale: float) -> list[Element]:
    elements: list[Element] = [
        FillElement(rect, compute_tint(content.color, 0.08)),
        FillElement(QRectF(rect.left(), rect.top(), rect.width(), 5), content.color),
    ]
    rect = rect.adjusted(SPACING, 5 + 0.75 * SPACING, -SPACING, -0.75 * SPACING)
    if content.logo:
        size = QSizeF(content.logo.size()).scaled(
            _MAX_LOGO_WIDTH, rect.height(), Qt.AspectRatioMode.KeepAspectRatio
        )
        top = rect.center().y() - size.height() / 2
        logo_rect = QRectF(rect.left(), top, size.width(), size.height())
        if needs_dark_background(content.logo):
            elements.append(FillElement(logo_rect.adjusted(-4, -4, 4, 4), INK_COLOR))
        elements.append(LogoElement(logo_rect, content.logo))
        rect.setLeft(logo_rect.right() + SPACING)
    if content.link:
        qr_code_rect = rect.adjusted(rect.width() - rect.height(), 0, 0, 0)
        elements.append(QrCodeElement(qr_code_rect, _encode_qr_code(content.link)))
        rect.setRight(qr_code_rect.left() - SPACING)
    return elements + arrange_stack(rect, _create_footer_texts(content, scale, rect.width()))


def _create_footer_texts(content: PosterContent, scale: float, width: float) -> list[Text]:
    contact_width_em = Text(content.contact, 1, is_bold=True).natural_width
    contact_size = min(44 * scale, max(24 * scale, 0.99 * width / max(1, contact_width_em)))
    references = [string for string in (content.case_number, content.link) if string]
    texts = [
        Text(content.appeal, 18 * scale, is_single_line=True),
        Text(content.contact, contact_size, is_bold=True),
        Text(content.agency, 21 * scale, is_bold=True),
        Text(join_phrases(references, "  \u00b7  "), 16 * scale),
    ]
    return [text for text in texts if text.string]


def _encode_qr_code(link: str) -> list[list[int]]:
    if not link:
        return []
    code = segno.make_qr(link, error="m", encoding="utf-8", eci=not link.isascii())
    return [list(row) for row in code.matrix_iter()]
