"""The face editor's scene items. Their strokes and handles keep their size at every zoom."""

from typing import override

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import (
    QGraphicsEllipseItem,
    QGraphicsItem,
    QGraphicsPolygonItem,
    QGraphicsRectItem,
    QStyleOptionGraphicsItem,
    QWidget,
)

from engine.faces.face import Face
from gui.theme import ACCENT_COLOR

_GRAB_RADIUS_PX = 9
_MARKER_RADIUS_PX = 3.5
_OUTLINE_WIDTH_PX = 2
_BADGE_WIDTH_PX = 24
_BADGE_HEIGHT_PX = 20


class LandmarkItem(QGraphicsEllipseItem):
    """A movable landmark marker. The ellipse is the hit area, which is larger than the marker."""

    def __init__(self) -> None:
        radius = _GRAB_RADIUS_PX
        super().__init__(-radius, -radius, 2 * radius, 2 * radius)
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIgnoresTransformations)
        self.setZValue(1)  # Above the face boxes.

    @override
    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(Qt.GlobalColor.black, 1))
        painter.setBrush(self.brush())
        painter.drawEllipse(QPointF(), _MARKER_RADIUS_PX, _MARKER_RADIUS_PX)


class FaceBoxItem(QGraphicsPolygonItem):
    """The outline of a detected face, with a badge that shows its 1-based number."""

    def __init__(self, face: Face, number: int) -> None:
        super().__init__(QPolygonF([QPointF(x, y) for x, y in face.box.tolist()]))
        self.face = face
        self._badge = _BadgeItem(str(number), self)

    def set_highlighted(self, is_highlighted: bool) -> None:
        color = ACCENT_COLOR if is_highlighted else QColor(Qt.GlobalColor.white)
        self.setPen(color)
        self._badge.setBrush(color)

    def update_badge_position(self, viewport_origin: QPointF, scale: float) -> None:
        """Put the badge above the box, but not left of or above `viewport_origin` (scene units)."""
        corner = self.polygon().boundingRect().topLeft()
        self._badge.setPos(
            max(corner.x(), viewport_origin.x()),
            max(corner.y() - _BADGE_HEIGHT_PX / scale, viewport_origin.y()),
        )

    @override
    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        # A cosmetic pen ignores the view transform, but its width is in device pixels.
        pen = QPen(self.pen().color(), _OUTLINE_WIDTH_PX * painter.device().devicePixelRatioF())
        pen.setCosmetic(True)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen)
        painter.drawPolygon(self.polygon())


class _BadgeItem(QGraphicsRectItem):
    def __init__(self, text: str, parent: QGraphicsItem) -> None:
        super().__init__(QRectF(0, 0, _BADGE_WIDTH_PX, _BADGE_HEIGHT_PX), parent)
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIgnoresTransformations)
        self._text = text

    @override
    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        painter.fillRect(self.rect(), self.brush())
        painter.setPen(Qt.GlobalColor.black)
        painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._text)
