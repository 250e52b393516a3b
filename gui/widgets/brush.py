"""An event filter that turns left-button drags in a `ZoomView` into brush strokes."""

import math
from typing import override

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QWidget

from gui.widgets.brush_items import BrushCursorItem
from gui.widgets.zoom_view import ZoomView

_MIN_SPACING_PX = 3
_SIZE_KEY_FACTORS = {"[": 1 / 1.2, "]": 1.2}
_PRESS_EVENTS = QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick
_POINTER_EVENTS = *_PRESS_EVENTS, QEvent.Type.MouseMove, QEvent.Type.MouseButtonRelease


class Brush(QObject):
    """While it is active, the view still pans with Space held or with another button."""

    point_added = Signal(QPointF, float)
    """Carries a point of the current stroke and the radius, in scene coordinates."""
    stroke_finished = Signal()
    stroke_canceled = Signal()
    dismissed = Signal()
    resize_requested = Signal(float)
    """Carries the factor for `diameter_px`."""

    def __init__(self, view: ZoomView, panel: QWidget) -> None:
        """The keys work while the focus is in `view` or in `panel`."""
        super().__init__(panel)
        self._view = view
        self._event_sources = view, view.viewport(), panel
        self._cursor_item = BrushCursorItem()
        view.scene().addItem(self._cursor_item)
        self.diameter_px = 20.0
        """In viewport pixels, so zooming in gives a finer brush."""
        self.radius_range = 0.0, math.inf
        """In scene coordinates."""
        self.spacing = 0.3
        """The minimum distance between the points of a stroke, in radii."""
        self._cursor_position: QPointF | None = None
        self._last_position: QPointF | None = None
        self._is_space_down = False
        self._is_panning = False
        view.zoom_state.changed.connect(self.update_cursor)

    @property
    def is_drawing(self) -> bool:
        return self._last_position is not None

    def set_active(self, is_active: bool) -> None:
        """Start or stop filtering events. Either cancels a stroke in progress."""
        self._cancel_stroke()
        self._is_space_down = self._is_panning = False
        self._cursor_position = None
        self.update_cursor()
        for source in self._event_sources:
            (source.installEventFilter if is_active else source.removeEventFilter)(self)
        viewport = self._view.viewport()
        viewport.setMouseTracking(is_active)
        if is_active:
            viewport.setCursor(Qt.CursorShape.CrossCursor)
        else:
            viewport.unsetCursor()

    def update_cursor(self) -> None:
        """Redraw the circle. Call this after a change of `diameter_px`."""
        position = None if self._is_space_down else self._cursor_position
        self._cursor_item.setVisible(position is not None)
        if position is not None:
            radius = self._get_scene_radius()
            self._cursor_item.setRect(QRectF(-radius, -radius, 2 * radius, 2 * radius))
            self._cursor_item.setPos(map_to_scene(self._view, position))

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            return event.type() != QEvent.Type.ShortcutOverride and self._handle_key(watched, event)
        if watched is self._view and event.type() == QEvent.Type.FocusOut:
            self._is_space_down = False
        elif watched is self._view.viewport():
            if isinstance(event, QMouseEvent) and event.type() in _POINTER_EVENTS:
                return self._handle_mouse(event)
            if event.type() == QEvent.Type.Leave:
                self._cursor_position = None
                self.update_cursor()
        return False

    def _handle_key(self, watched: QObject, event: QKeyEvent) -> bool:
        is_press = event.type() == QEvent.Type.KeyPress
        if event.key() == Qt.Key.Key_Space and watched is self._view:
            if not event.isAutoRepeat():
                self._is_space_down = is_press
                self.update_cursor()
        elif is_press and event.text() in _SIZE_KEY_FACTORS:
            self.resize_requested.emit(_SIZE_KEY_FACTORS[event.text()])
        elif is_press and event.key() == Qt.Key.Key_Escape:
            if self.is_drawing:
                self._cancel_stroke()
            else:
                self.dismissed.emit()
        else:
            return False
        return True

    def _handle_mouse(self, event: QMouseEvent) -> bool:
        position = self._cursor_position = event.position()
        self.update_cursor()
        is_left_button = event.button() == Qt.MouseButton.LeftButton
        is_release = event.type() == QEvent.Type.MouseButtonRelease
        if self._last_position is not None:
            min_distance_px = max(_MIN_SPACING_PX, self.spacing * self.diameter_px / 2)
            distance_px = math.dist(position.toTuple(), self._last_position.toTuple())
            if distance_px >= (1 if is_release else min_distance_px):
                self._add_point(position)
            if is_release and is_left_button:
                self._last_position = None
                self.stroke_finished.emit()
        elif event.type() in _PRESS_EVENTS and is_left_button and not self._is_space_down:
            self._view.setFocus()
            if self._view.image is not None and self._view.get_image_area().contains(position):
                self._add_point(position)
        elif event.type() in _PRESS_EVENTS or self._is_panning:
            self._is_panning = not is_release
            return False
        else:
            self._view.viewport().setCursor(Qt.CursorShape.CrossCursor)  # Panning resets it.
        return True

    def _add_point(self, position: QPointF) -> None:
        self._last_position = position
        self.point_added.emit(map_to_scene(self._view, position), self._get_scene_radius())

    def _cancel_stroke(self) -> None:
        if self.is_drawing:
            self._last_position = None
            self.stroke_canceled.emit()

    def _get_scene_radius(self) -> float:
        minimum, maximum = self.radius_range
        return min(max(self.diameter_px / 2 / self._view.transform().m11(), minimum), maximum)


def map_to_scene(view: ZoomView, position: QPointF) -> QPointF:
    """Return a viewport `position` in scene coordinates, without rounding."""
    return view.viewportTransform().inverted()[0].map(position)
