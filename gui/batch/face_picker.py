"""A view of a photo whose faces are numbered, and selected by a click or a number key."""

from collections.abc import Sequence
from typing import override

from PySide6.QtCore import QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPen, QPolygonF

from engine.arrays import FloatArray
from gui.theme import ACCENT_COLOR
from gui.widgets.zoom_view import ZoomView

_BADGE_PX = 18


class FacePicker(ZoomView):
    face_selected = Signal(int)
    """The face's number, from 1."""

    def __init__(self, accessible_name: str) -> None:
        super().__init__(accessible_name)
        self._boxes: Sequence[FloatArray] = ()
        self._selected_number: int | None = None

    def set_faces(self, boxes: Sequence[FloatArray], selected_number: int | None) -> None:
        """`boxes` holds each face's corners in fractions of the image's size, shape (4, 2)."""
        self._boxes, self._selected_number = boxes, selected_number
        self.viewport().update()

    def get_face_polygons(self) -> list[QPolygonF]:
        """Return each face's box in viewport coordinates."""
        rect = self.get_image_rect()
        boxes = (box * rect.size().toTuple() + rect.topLeft().toTuple() for box in self._boxes)
        return [QPolygonF([QPointF(x, y) for x, y in box]) for box in boxes]

    @override
    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        painter.save()
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for number, polygon in enumerate(self.get_face_polygons(), 1):
            is_selected = number == self._selected_number
            color = ACCENT_COLOR if is_selected else Qt.GlobalColor.white
            painter.setPen(QPen(color, 3 if is_selected else 1))
            painter.drawPolygon(polygon)
            corner = polygon.boundingRect().bottomLeft()
            badge = QRectF(corner.x(), corner.y(), _BADGE_PX, _BADGE_PX)
            painter.fillRect(badge, color)
            painter.setPen(Qt.GlobalColor.black)
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, str(number))
        painter.restore()
        super().drawForeground(painter, rect)

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        distances = {
            number: (polygon.boundingRect().center() - event.position()).manhattanLength()
            for number, polygon in enumerate(self.get_face_polygons(), 1)
            if polygon.containsPoint(event.position(), Qt.FillRule.OddEvenFill)
        }
        if distances and event.button() == Qt.MouseButton.LeftButton:
            self.face_selected.emit(min(distances, key=distances.__getitem__))
        else:
            super().mousePressEvent(event)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.text().isdecimal() and 1 <= int(event.text()) <= len(self._boxes):
            self.face_selected.emit(int(event.text()))
        else:
            super().keyPressEvent(event)
