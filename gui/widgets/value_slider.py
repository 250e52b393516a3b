"""A horizontal slider for a real value, whose handle jumps to the clicked position."""

from collections.abc import Callable
from typing import override

from PySide6.QtCore import QLineF, QPointF, QSignalBlocker, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QSlider

from gui.theme import get_theme_color

_HANDLE_WIDTH_PX = 16  # Including the focus ring.
_HANDLE_RADIUS_PX = 5.5
_TRACK_WIDTH_PX = 3


class ValueSlider(QSlider):
    """QSlider's integer methods count ticks of size `step`; the methods here use real values.

    superqt's QDoubleSlider is unsuitable: it keeps its value outside QSlider, so the keyboard and
    screen readers neither see nor change it.
    """

    def __init__(
        self,
        value_range: tuple[float, float],
        step: float,
        on_change: Callable[[float], None],
        tooltip: str = "",
        neutral_value: float = 0.0,
    ) -> None:
        """The track is filled from `neutral_value` to the handle."""
        super().__init__(Qt.Orientation.Horizontal)
        self.setFixedHeight(_HANDLE_WIDTH_PX)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._step = step
        self._is_automatic = False
        minimum, maximum = value_range
        self._neutral_value = min(max(neutral_value, minimum), maximum)
        self.setRange(self._convert_to_ticks(minimum), self._convert_to_ticks(maximum))
        self.setToolTip(tooltip)
        self.valueChanged.connect(lambda: on_change(self.get_value()))

    def get_value(self) -> float:
        return round(self.value() * self._step, 4)  # Rounding removes floating-point error.

    def set_value(self, value: float) -> None:
        """Round `value` to a multiple of `step`, clamp it, and call `on_change` if it differs."""
        self.setValue(self._convert_to_ticks(value))

    def set_value_silently(self, value: float) -> None:
        """Set `value` without calling `on_change`."""
        with QSignalBlocker(self):
            self.set_value(value)

    def set_automatic(self, is_automatic: bool) -> None:
        """Draw a hollow handle on a gray fill if `is_automatic`."""
        if is_automatic != self._is_automatic:
            self._is_automatic = is_automatic
            self.update()

    def set_keyboard_steps(self, arrow_step: float, page_step: float) -> None:
        self.setSingleStep(self._convert_to_ticks(arrow_step))
        self.setPageStep(self._convert_to_ticks(page_step))

    def map_value_to_x(self, value: float) -> float:
        """Return the x coordinate of the handle's center at `value`."""
        fraction = (value / self._step - self.minimum()) / max(1, self.maximum() - self.minimum())
        return _HANDLE_WIDTH_PX / 2 + fraction * (self.width() - _HANDLE_WIDTH_PX)

    def _convert_to_ticks(self, value: float) -> int:
        return round(value / self._step)

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        y = self.height() / 2
        handle = QPointF(self.map_value_to_x(self.get_value()), y)
        color_name = "hint" if self._is_automatic else "link"
        color = get_theme_color(color_name if self.isEnabled() else "disabled")
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            pen = QPen(get_theme_color("track"), _TRACK_WIDTH_PX, c=Qt.PenCapStyle.RoundCap)
            painter.setPen(pen)
            painter.drawLine(QLineF(_TRACK_WIDTH_PX / 2, y, self.width() - _TRACK_WIDTH_PX / 2, y))
            is_neutral_at_start = self._convert_to_ticks(self._neutral_value) == self.minimum()
            neutral_x = self.map_value_to_x(self._neutral_value)
            pen.setColor(color)
            painter.setPen(pen)
            start_x = _TRACK_WIDTH_PX / 2 if is_neutral_at_start else neutral_x
            painter.drawLine(QPointF(start_x, y), handle)
            painter.setPen(QPen(color, 1.5))
            painter.setBrush(get_theme_color("panel") if self._is_automatic else color)
            painter.drawEllipse(handle, _HANDLE_RADIUS_PX, _HANDLE_RADIUS_PX)
            if self.hasFocus():
                painter.setPen(QPen(get_theme_color("text"), 1.5))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawEllipse(handle, _HANDLE_RADIUS_PX + 1, _HANDLE_RADIUS_PX + 1)

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(True)
        self.mouseMoveEvent(event)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            track_width = self.width() - _HANDLE_WIDTH_PX
            fraction = (event.position().x() - _HANDLE_WIDTH_PX / 2) / track_width
            self.setValue(round(self.minimum() + fraction * (self.maximum() - self.minimum())))

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the enclosing panel must not change the value.
