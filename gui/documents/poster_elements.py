"""The positioned elements of a poster.

Lengths and font sizes are in layout units, which are thousandths of the page width. Positions are
those of a left-to-right page, and are mirrored when a right-to-left page is drawn.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage

from engine.arrays import FloatArray
from engine.images.portrait_alignment import FaceImage
from gui.documents.text_layout import Text

PAGE_WIDTH = 1000
SPACING = 14
WHITE = "#ffffff"
SHRINK_FACTOR = 0.95
_EQUAL_CONTRAST_LUMINANCE = 0.179  # Black and white both have a WCAG contrast of 4.58 on it.


@dataclass(frozen=True)
class FillElement:
    rect: QRectF
    color: str


@dataclass(frozen=True)
class TextElement:
    rect: QRectF
    text: Text
    is_centered: bool = True
    """If False, the text is aligned with the side at which reading starts."""


@dataclass(frozen=True, eq=False)
class PortraitElement:
    rect: QRectF
    image: FaceImage
    box: FloatArray
    """The crop, in head coordinates."""


@dataclass(frozen=True)
class LogoElement:
    rect: QRectF
    image: QImage


@dataclass(frozen=True)
class QrCodeElement:
    rect: QRectF
    modules: list[list[int]]
    """The rows of the code and its quiet zone, with 1 for dark."""


type Element = FillElement | TextElement | PortraitElement | LogoElement | QrCodeElement


def measure_stack(texts: Sequence[Text], width: float) -> float:
    return sum(text.measure_height(width) for text in texts)


def arrange_stack(
    rect: QRectF, texts: Sequence[Text], *, is_centered: bool = True
) -> list[Element]:
    """Return `texts` one below another in the middle of `rect`, shrunk until they fit."""
    while (height := measure_stack(texts, rect.width())) > rect.height() + 0.01:
        texts = [text.scale_font(SHRINK_FACTOR) for text in texts]
    top = rect.center().y() - height / 2
    elements: list[Element] = []
    for text in texts:
        text_rect = QRectF(rect.left(), top, rect.width(), text.measure_height(rect.width()))
        elements.append(TextElement(text_rect, text, is_centered))
        top = text_rect.bottom()
    return elements


def select_text_color(background: str) -> str:
    """Return black or white, whichever has more contrast with `background`."""
    red, green, blue = (
        level / 12.92 if level <= 0.04045 else ((level + 0.055) / 1.055) ** 2.4
        for level in _get_levels(background)
    )
    luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue
    return "#000000" if luminance > _EQUAL_CONTRAST_LUMINANCE else WHITE


def compute_tint(color: str, opacity: float) -> str:
    """Return `color` at `opacity` over white."""
    red, green, blue = (1 - opacity * (1 - level) for level in _get_levels(color))
    return QColor.fromRgbF(red, green, blue).name()


def _get_levels(color_name: str) -> tuple[float, float, float]:
    color = QColor(color_name)
    return color.redF(), color.greenF(), color.blueF()
