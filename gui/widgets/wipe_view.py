"""A before-and-after view: the original left of a draggable divider, the result right of it."""

from typing import override

from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsRectItem

from gui.widgets.image_item import ImageItem
from gui.widgets.zoom_view import ARROW_KEY_DIRECTIONS, ZoomState, ZoomView

_GRAB_DISTANCE_PX = 24
_HANDLE_RADIUS_PX = 7
_KEY_STEP_FRACTION = 1 / 40


class WipeView(ZoomView):
    def __init__(self, accessible_name: str, zoom_state: ZoomState) -> None:
        super().__init__(accessible_name, zoom_state)
        self.divider_fraction = 0.5
        """The divider's x coordinate as a fraction of the viewport's width."""
        self._is_dragging_divider = False
        self._clip_item = QGraphicsRectItem()
        self._clip_item.setPen(Qt.PenStyle.NoPen)
        self._clip_item.setFlag(QGraphicsItem.GraphicsItemFlag.ItemClipsChildrenToShape)
        self._original_item = ImageItem(self._clip_item)
        self.scene().addItem(self._clip_item)

    @property
    def original(self) -> QImage | None:
        """The image left of the divider. It is stretched to the bounds of `image`."""
        return self._original_item.image

    @original.setter
    def original(self, image: QImage | None) -> None:
        self._original_item.set_image(image)

    def _get_divider_x(self) -> float:
        return self.divider_fraction * self.viewport().width()

    def _move_divider(self, fraction: float) -> None:
        self.divider_fraction = min(max(fraction, 0), 1)
        self._update_overlay()
        self.viewport().update()

    @override
    def _update_overlay(self) -> None:
        self._original_item.setRect(self._image_item.rect())
        self._clip_item.setVisible(self.image is not None)
        bottom_right = QPointF(self._get_divider_x(), self.get_image_area().height())
        clip_rect = QRectF(self._map_to_scene(QPointF()), self._map_to_scene(bottom_right))
        self._clip_item.setRect(clip_rect)

    @override
    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        if self.image is not None:
            x = self._get_divider_x()
            height = self.get_image_area().height()
            painter.save()
            painter.resetTransform()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(Qt.GlobalColor.white, 1.5))
            painter.setBrush(Qt.GlobalColor.white)
            painter.drawLine(QLineF(x, 0, x, height))
            painter.drawEllipse(QPointF(x, height / 2), _HANDLE_RADIUS_PX, _HANDLE_RADIUS_PX)
            painter.restore()
        super().drawForeground(painter, rect)

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_near_divider = abs(event.position().x() - self._get_divider_x()) < _GRAB_DISTANCE_PX
        # At zoom 1 the view cannot pan, so a press anywhere moves the divider.
        self._is_dragging_divider = is_near_divider or self.zoom_state.zoom == 1
        if self._is_dragging_divider:
            self.mouseMoveEvent(event)
        else:
            super().mousePressEvent(event)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._is_dragging_divider:
            self._move_divider(event.position().x() / self.viewport().width())
        else:
            super().mouseMoveEvent(event)

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._is_dragging_divider = False
        super().mouseReleaseEvent(event)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            step = ARROW_KEY_DIRECTIONS[event.key()].x() * _KEY_STEP_FRACTION
            self._move_divider(self.divider_fraction + step)
        else:
            super().keyPressEvent(event)
