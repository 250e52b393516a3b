"""An event filter that lets the user drag a crop rectangle, and its edges, in a `ZoomView`."""

from typing import override

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterPath
from PySide6.QtWidgets import QGraphicsRectItem, QStyleOptionGraphicsItem, QWidget

from gui.widgets.brush import map_to_scene
from gui.widgets.brush_items import create_outline_pens
from gui.widgets.zoom_view import ZoomView

_GRAB_DISTANCE_PX = 10
_HANDLE_SIDE_PX = 7
_SHADE_COLOR = QColor(0, 0, 0, 150)
# Indices into a list of edges.
_LEFT, _TOP, _RIGHT, _BOTTOM = range(4)
_CURSORS: dict[tuple[int, ...], Qt.CursorShape] = {
    (): Qt.CursorShape.CrossCursor,
    (_LEFT,): Qt.CursorShape.SizeHorCursor,
    (_RIGHT,): Qt.CursorShape.SizeHorCursor,
    (_TOP,): Qt.CursorShape.SizeVerCursor,
    (_BOTTOM,): Qt.CursorShape.SizeVerCursor,
    (_LEFT, _TOP): Qt.CursorShape.SizeFDiagCursor,
    (_RIGHT, _BOTTOM): Qt.CursorShape.SizeFDiagCursor,
    (_RIGHT, _TOP): Qt.CursorShape.SizeBDiagCursor,
    (_LEFT, _BOTTOM): Qt.CursorShape.SizeBDiagCursor,
}


class _CropItem(QGraphicsRectItem):
    """Shades `rect()` outside `selection`."""

    def __init__(self) -> None:
        super().__init__()
        self.selection = QRectF()
        self.setZValue(10)  # Above the face boxes.
        self.hide()

    @override
    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        selection = self.selection
        outside = QPainterPath()
        outside.addRect(self.rect())
        outside.addRect(selection)
        painter.fillPath(outside, _SHADE_COLOR)
        for pen in create_outline_pens():
            painter.setPen(pen)
            painter.drawRect(selection)
        side = _HANDLE_SIDE_PX / painter.transform().m11()
        center = selection.center()
        for x in (selection.left(), center.x(), selection.right()):
            for y in (selection.top(), center.y(), selection.bottom()):
                if QPointF(x, y) != center:
                    handle = QRectF(x - side / 2, y - side / 2, side, side)
                    painter.fillRect(handle, Qt.GlobalColor.white)


class CropTool(QObject):
    """A left-button drag moves the nearest edges, or else starts a new rectangle."""

    accepted = Signal()
    dismissed = Signal()

    def __init__(self, view: ZoomView) -> None:
        super().__init__(view)
        self._view = view
        self._item = _CropItem()
        view.scene().addItem(self._item)
        self._edges: list[float] = []
        self._dragged_indices: tuple[int, ...] = ()

    @property
    def selection(self) -> QRectF:
        """In scene coordinates."""
        return self._item.selection

    def set_bounds(self, bounds: QRectF | None) -> None:
        """Start with all of `bounds` selected, in scene coordinates. None stops the tool."""
        if bounds == (self._item.rect() if self._item.isVisible() else None):
            return
        self._dragged_indices = ()
        self._item.setVisible(bounds is not None)
        viewport = self._view.viewport()
        for source in (self._view, viewport):
            (source.removeEventFilter if bounds is None else source.installEventFilter)(self)
        if bounds is not None:
            self._item.setRect(bounds)
            self._item.selection = bounds
            viewport.setMouseTracking(True)

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self.accepted.emit()
            elif event.key() == Qt.Key.Key_Escape:
                self.dismissed.emit()
            else:
                return False
            return True
        if not (isinstance(event, QMouseEvent) and watched is self._view.viewport()):
            return False
        if (event.button() | event.buttons()) & ~Qt.MouseButton.LeftButton:
            return False  # The other buttons pan.
        point = map_to_scene(self._view, event.position())
        if event.type() == QEvent.Type.MouseButtonPress:
            self._start_drag(point)
        elif event.type() == QEvent.Type.MouseButtonDblClick:
            self.accepted.emit()
        elif self._dragged_indices:
            self._drag_edges(point)
            if event.type() == QEvent.Type.MouseButtonRelease:
                self._dragged_indices = ()
        else:
            self._view.viewport().setCursor(_CURSORS[self._find_edges(point)])
        return True

    def _get_grab_distance(self) -> float:
        return _GRAB_DISTANCE_PX / self._view.transform().m11()

    def _find_edges(self, point: QPointF) -> tuple[int, ...]:
        """Return the indices of the vertical and the horizontal edge near `point`, if any."""
        selection, limit = self.selection, self._get_grab_distance()
        if not selection.adjusted(-limit, -limit, limit, limit).contains(point):
            return ()
        nearest_edges = (
            min((abs(value - low), low_index), (abs(value - high), low_index + 2))
            for low_index, value, low, high in (
                (_LEFT, point.x(), selection.left(), selection.right()),
                (_TOP, point.y(), selection.top(), selection.bottom()),
            )
        )
        return tuple(index for distance, index in nearest_edges if distance <= limit)

    def _start_drag(self, point: QPointF) -> None:
        indices = self._find_edges(point)
        rect = self.selection if indices else QRectF(point, point)
        self._edges = [rect.left(), rect.top(), rect.right(), rect.bottom()]
        self._dragged_indices = indices or (_RIGHT, _BOTTOM)

    def _drag_edges(self, point: QPointF) -> None:
        for index in self._dragged_indices:
            self._edges[index] = point.y() if index in (_TOP, _BOTTOM) else point.x()
        rect = QRectF(QPointF(*self._edges[:2]), QPointF(*self._edges[2:])).normalized()
        rect &= self._item.rect()
        # A click, such as the first half of a double click, keeps the selection.
        if min(rect.width(), rect.height()) > self._get_grab_distance():
            self._item.selection = rect
            self._item.update()
