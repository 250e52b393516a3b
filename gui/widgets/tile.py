"""A button that shows a thumbnail above a caption."""

from typing import override

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from gui.theme import ACCENT_COLOR, CANVAS_COLOR, CANVAS_HINT_COLOR, CANVAS_TEXT_COLOR
from gui.widgets.factories import set_plain_tooltip

_CAPTION_HEIGHT_PX = 18
_FONT_SIZE_PX = 11
_STALE_OPACITY = 0.45
# The thumbnail is cropped to fill the tile, up to these aspect ratios. This removes hair and
# background instead of shrinking the face.
_MAX_WIDTH_TO_HEIGHT = 1.1
_MAX_HEIGHT_TO_WIDTH = 1.25


class Tile(QAbstractButton):
    def __init__(self, *, keeps_aspect_ratio: bool = False) -> None:
        """Set `keeps_aspect_ratio` for a column that scrolls; otherwise the tile fills its cell."""
        super().__init__()
        self.image: QImage | None = None
        self.empty_reason = ""
        self._previous_image: QImage | None = None
        self._is_selected = False
        self.setMinimumSize(56, 76)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        size_policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        size_policy.setHeightForWidth(keeps_aspect_ratio)
        self.setSizePolicy(size_policy)

    def show_image(self, image: QImage | None, caption: str, *, is_selected: bool) -> None:
        """Show `image`. If it is None, the previous image remains, dimmed, to avoid flicker."""
        if image is not self.image or caption != self.text() or is_selected != self._is_selected:
            self._previous_image = image or self._previous_image
            self.image = image
            self._is_selected = is_selected
            self.setText(caption)
            self.update()

    def set_empty_reason(self, reason: str) -> None:
        if reason != self.empty_reason:
            self.empty_reason = reason
            self.setAccessibleDescription(reason)
            set_plain_tooltip(self, reason)
            self.update()

    @override
    def heightForWidth(self, width: int) -> int:
        return width + _CAPTION_HEIGHT_PX

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        image_area = QRectF(self.rect()).adjusted(0, 0, 0, -_CAPTION_HEIGHT_PX)
        caption_rect = QRectF(0, image_area.bottom(), image_area.width(), _CAPTION_HEIGHT_PX)
        with QPainter(self) as painter:
            font = painter.font()
            font.setPixelSize(_FONT_SIZE_PX)
            painter.setFont(font)
            painter.fillRect(self.rect(), CANVAS_COLOR)
            if self.empty_reason:
                painter.setPen(CANVAS_HINT_COLOR)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(image_area.adjusted(3, 0, -3, 0), flags, self.empty_reason)
            elif self._previous_image:
                painter.setOpacity(1 if self.image else _STALE_OPACITY)
                self._draw_thumbnail(painter, self._previous_image, image_area)
                painter.setOpacity(1)
            painter.setPen(CANVAS_TEXT_COLOR)
            caption = painter.fontMetrics().elidedText(
                self.text(), Qt.TextElideMode.ElideRight, self.width()
            )
            painter.drawText(caption_rect, Qt.AlignmentFlag.AlignCenter, caption)
            self._draw_border(painter)

    def _draw_border(self, painter: QPainter) -> None:
        if self._is_selected or self.hasFocus():
            style = Qt.PenStyle.SolidLine if self._is_selected else Qt.PenStyle.DotLine
            painter.setPen(QPen(ACCENT_COLOR, 2, style))
        elif self.underMouse() and self.isEnabled():
            painter.setPen(QPen(CANVAS_HINT_COLOR, 2))
        else:
            return
        painter.drawRect(self.rect().adjusted(1, 1, -1, -1))

    def _draw_thumbnail(self, painter: QPainter, image: QImage, area: QRectF) -> None:
        width = min(area.width(), _MAX_WIDTH_TO_HEIGHT * area.height())
        height = min(area.height(), _MAX_HEIGHT_TO_WIDTH * width)
        pixel_ratio = self.devicePixelRatio()
        device_size = (QSizeF(width, height) * pixel_ratio).toSize()
        scaled_image = image.scaled(
            device_size,
            Qt.AspectRatioMode.KeepAspectRatioByExpanding,
            Qt.TransformationMode.SmoothTransformation,
        )
        source_rect = QRectF(QPointF(), device_size)
        source_rect.moveCenter(QRectF(scaled_image.rect()).center())
        target_rect = QRectF(QPointF(), QSizeF(device_size) / pixel_ratio)
        target_rect.moveCenter(area.center())
        painter.drawImage(target_rect, scaled_image, source_rect)
