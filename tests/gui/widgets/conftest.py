"""Fixtures for testing a widget without the main window."""

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QWheelEvent


@pytest.fixture
def show_widget(themed_application, qtbot):
    def show_with_size(widget, width=400, height=300):
        qtbot.addWidget(widget)
        widget.resize(width, height)
        widget.show()
        qtbot.waitExposed(widget)
        return widget

    return show_with_size


@pytest.fixture
def create_image():
    def create_solid_image(width, height, color="gray"):
        image = QImage(width, height, QImage.Format.Format_RGB32)
        image.fill(color)
        return image

    return create_solid_image


@pytest.fixture
def drag_mouse(qtbot):
    def drag_in_steps(widget, start, end, button=Qt.MouseButton.LeftButton):
        qtbot.mousePress(widget, button, pos=start)
        for step in range(1, 4):
            qtbot.mouseMove(widget, start + (end - start) * (step / 3))
        qtbot.mouseRelease(widget, button, pos=end)

    return drag_in_steps


@pytest.fixture
def scroll_wheel(qapp):
    def send_wheel_event(widget, position, notch_count):
        event = QWheelEvent(
            QPointF(position),
            widget.mapToGlobal(QPointF(position)),
            QPoint(),
            QPoint(0, 120 * notch_count),
            Qt.MouseButton.NoButton,
            Qt.KeyboardModifier.NoModifier,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        )
        qapp.sendEvent(widget, event)
        return event

    return send_wheel_event
