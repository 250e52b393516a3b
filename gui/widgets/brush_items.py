"""The scene items of the brushes: the cursor, and the marks that show where strokes are."""

from collections.abc import Sequence
from typing import override

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF
from PySide6.QtWidgets import (
    QGraphicsEllipseItem,
    QGraphicsRectItem,
    QStyleOptionGraphicsItem,
    QWidget,
)

from engine.retouching.strokes import Stroke, Tool

# These lie on the picture, so they are the same in both themes.
_TOOL_COLORS: dict[Tool, str] = {
    "liquify": "#3d9fef",
    "keep": "#2ee06f",
    "weaken": "#ffd21f",
    "erase": "#ff4f9a",
    "heal": "#2ee06f",
    "blur": "#3d9fef",
}
_STROKE_OPACITY = 0.38
_STROKE_Z = 10
_CURSOR_Z = 11
_CLICK_LENGTH = 0.01  # Qt draws nothing for a line of length 0.


def create_outline_pens() -> list[QPen]:
    """Return a dark pen and a narrower light one. Together they show on any background."""
    pens = [QPen(QColor(0, 0, 0, 150), 3), QPen(Qt.GlobalColor.white, 1.2)]
    for pen in pens:
        pen.setCosmetic(True)
    return pens


class BrushCursorItem(QGraphicsEllipseItem):
    def __init__(self) -> None:
        super().__init__()
        self.setZValue(_CURSOR_Z)
        self.hide()

    @override
    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for pen in create_outline_pens():
            painter.setPen(pen)
            painter.drawEllipse(self.rect())


class StrokesItem(QGraphicsRectItem):
    """Draws strokes as translucent lines, in a color for each tool."""

    def __init__(self) -> None:
        super().__init__()
        self.setZValue(_STROKE_Z)
        self.strokes: Sequence[Stroke] = ()
        self._lines: list[tuple[QPainterPath, QPen]] = []

    def set_strokes(self, strokes: Sequence[Stroke], bounds: QRectF) -> None:
        """Show `strokes` clipped to `bounds`. Both are in scene coordinates."""
        self.setRect(bounds)
        if strokes != self.strokes:
            self.strokes = strokes
            self._lines = [_create_line(stroke) for stroke in strokes]
            self.update()

    @override
    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipRect(self.rect(), Qt.ClipOperation.IntersectClip)
        painter.setOpacity(_STROKE_OPACITY)
        for path, pen in self._lines:
            painter.strokePath(path, pen)


def _create_line(stroke: Stroke) -> tuple[QPainterPath, QPen]:
    points = [QPointF(*point) for point in stroke.points]
    path = QPainterPath()
    path.addPolygon(QPolygonF([points[0] - QPointF(_CLICK_LENGTH, 0), *points]))
    pen = QPen(QColor(_TOOL_COLORS[stroke.tool]), 2 * stroke.radius)
    pen.setCapStyle(Qt.PenCapStyle.RoundCap)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    return path, pen
