"""Drawing of a poster on an image, a PDF or a printer. All three share one layout."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPainterPath

from engine.arrays import ImageArray
from engine.errors import UserError
from engine.images.encoding import build_xmp_packet, encode_image
from engine.images.portrait_alignment import render_crop
from engine.languages import is_right_to_left
from gui.documents.pdf import ImageOverlay, encode_pdf
from gui.documents.poster_content import PosterContent
from gui.documents.poster_elements import (
    PAGE_WIDTH,
    Element,
    FillElement,
    LogoElement,
    PortraitElement,
    QrCodeElement,
    TextElement,
)
from gui.documents.poster_layout import arrange_draft_mark, arrange_page
from gui.documents.text_layout import draw_text, validate_glyphs
from gui.workers.images import convert_to_array, convert_to_qimage

PAPER_SIZES = {"a4": QPageSize.PageSizeId.A4, "letter": QPageSize.PageSizeId.Letter}
LAYOUT_SIZES = {
    "a4": QSize(1240, 1754),
    "letter": QSize(1275, 1650),
    "square": QSize(1080, 1080),
    "story": QSize(1080, 1920),
}
"""Sizes in pixels. For a layout in PAPER_SIZES, only the preview has this size."""

_DOCUMENT_TITLE = "MISSING PERSON POSTER"
_MAX_IMAGE_PX_PER_UNIT = 2.5  # 300 dpi on A4. A printer can have 1200 dpi.

type _ImageDrawer = Callable[[QPainter, QRectF, ImageArray], None]


def encode_poster(content: PosterContent, layout: str, path: Path) -> bytes:
    """Return a PDF for a paper layout, and otherwise an image in the format of `path`'s suffix."""
    if layout in PAPER_SIZES:
        overlay = ImageOverlay()
        pdf = encode_pdf(
            path,
            _DOCUMENT_TITLE,
            PAPER_SIZES[layout],
            lambda writer: draw_poster(writer, content, layout, overlay.add_image),
            is_generated=content.has_generated_image,
        )
        return overlay.insert_images(pdf)
    xmp = build_xmp_packet(_DOCUMENT_TITLE, is_montage=True, languages=content.languages)
    pixels = convert_to_array(render_poster(content, layout))
    return encode_image(pixels, xmp if content.has_generated_image else "", path)


def render_poster(content: PosterContent, layout: str) -> QImage:
    image = QImage(LAYOUT_SIZES[layout], QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    draw_poster(image, content, layout)
    return image


def list_poster_elements(content: PosterContent, layout: str) -> list[Element]:
    """Return the elements in drawing order. Raise UserError if a character has no font."""
    page_height = _get_page_height(layout)
    elements = arrange_page(content, page_height)
    if content.is_draft:
        elements += arrange_draft_mark(content.draft_mark, page_height)
    for element in elements:
        if isinstance(element, TextElement):
            validate_glyphs(element.text)
    return elements


def _draw_image(painter: QPainter, rect: QRectF, pixels: ImageArray) -> None:
    painter.drawImage(rect, convert_to_qimage(pixels))


def draw_poster(
    device: QPaintDevice,
    content: PosterContent,
    layout: str,
    draw_portrait: _ImageDrawer = _draw_image,
) -> None:
    """Draw the page as large as `device` allows, centered."""
    elements = list_poster_elements(content, layout)
    page_height = _get_page_height(layout)
    painter = QPainter()
    if not painter.begin(device):
        raise UserError("The printer refused the poster. Check it, or save the poster as a PDF.")
    with painter:
        scale = min(device.width() / PAGE_WIDTH, device.height() / page_height)
        painter.setRenderHints(QPainter.RenderHint.Antialiasing)
        painter.translate(
            (device.width() - scale * PAGE_WIDTH) // 2, (device.height() - scale * page_height) // 2
        )
        painter.scale(scale, scale)
        for element in elements:
            _draw_element(
                painter, element, draw_portrait, is_mirrored=is_right_to_left(content.languages[0])
            )


def _get_page_height(layout: str) -> float:
    return PAGE_WIDTH * LAYOUT_SIZES[layout].height() / LAYOUT_SIZES[layout].width()


def _draw_element(
    painter: QPainter, element: Element, draw_portrait: _ImageDrawer, *, is_mirrored: bool
) -> None:
    """`is_mirrored` reflects the element's position, but never its content."""
    rect = QRectF(element.rect)
    if is_mirrored:
        rect.moveRight(PAGE_WIDTH - rect.left())
    pixel_size = (rect.size() * min(painter.transform().m11(), _MAX_IMAGE_PX_PER_UNIT)).toSize()
    pixel_size = pixel_size.expandedTo(QSize(1, 1))
    match element:
        case FillElement(color=color):
            painter.fillRect(rect, QColor(color))
        case TextElement(text=text, is_centered=is_centered):
            draw_text(painter, rect, text, 0.5 if is_centered else float(is_mirrored))
        case PortraitElement(image=image, box=box):
            pixels = render_crop(image, box, (pixel_size.width(), pixel_size.height()))
            draw_portrait(painter, rect, pixels)
        case LogoElement(image=logo):
            # QImage.scaled averages over areas, whereas QPainter would skip source pixels.
            painter.drawImage(
                rect, logo.scaled(pixel_size, mode=Qt.TransformationMode.SmoothTransformation)
            )
        case QrCodeElement(modules=modules):
            _draw_qr_code(painter, rect, modules)


def _draw_qr_code(painter: QPainter, rect: QRectF, modules: list[list[int]]) -> None:
    """Draw the modules as one path, which leaves no seams between them."""
    side = rect.width() / len(modules)
    path = QPainterPath()
    path.setFillRule(Qt.FillRule.WindingFill)
    for row_index, row in enumerate(modules):
        for column_index, is_dark in enumerate(row):
            if is_dark:
                path.addRect(column_index * side, row_index * side, side, side)
    painter.fillRect(rect, Qt.GlobalColor.white)
    painter.fillPath(path.translated(rect.topLeft()), Qt.GlobalColor.black)
