"""Latency of each brush, with mouse events across the face at the default brush size."""

import statistics
from collections.abc import Iterator
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from engine.benchmark.timing import Measurement, measure_milliseconds
from engine.retouching.grid import OPACITY_CHANNELS
from engine.retouching.parameters import RESULT_TOOL_LABELS
from engine.retouching.source_parameters import SOURCE_TOOL_LABELS
from engine.retouching.strokes import Tool
from gui.diagnostics.action_timer import ActionTimer
from gui.diagnostics.driver import WindowDriver
from gui.widgets.zoom_view import ZoomView

_STROKE_POINTS = np.linspace((0.35, 0.45), (0.65, 0.55), 12).tolist()
"""In fractions of the image's width and height."""


def measure_brushes(timer: ActionTimer) -> Iterator[Measurement]:
    workbench = timer.driver.window.workbench
    workbench.inspector.show_panel(workbench.retouch_panel)
    for tool in RESULT_TOOL_LABELS:
        yield from _measure_result_brush(timer, tool)
    workbench.tabs.setCurrentWidget(workbench.photo_page)
    yield from _measure_source_brushes(timer)
    workbench.show_result_tab()
    timer.driver.wait_for_exact_result()


def _measure_result_brush(timer: ActionTimer, tool: Tool) -> Iterator[Measurement]:
    driver, label = timer.driver, RESULT_TOOL_LABELS[tool]
    workbench = driver.window.workbench
    select_tool = partial(workbench.retouch_panel.tools.select_tool, tool)
    selection = timer.measure_tasks(f"{label}, getting ready", select_tool)
    if tool in OPACITY_CHANNELS:  # The other brushes need no preparation.
        yield selection
    view = workbench.result_page.result_view
    yield timer.report_duration(f"{label}, one mouse move", _drag_brush(view))
    yield timer.measure_call(f"{label}, from release", partial(_finish_stroke, driver, view))


def _measure_source_brushes(timer: ActionTimer) -> Iterator[Measurement]:
    driver = timer.driver
    page, decoder = driver.window.workbench.photo_page, driver.window.session.photo_decoder

    def apply_stroke() -> None:
        _send_mouse_event(page.editor, QEvent.Type.MouseButtonRelease, _STROKE_POINTS[-1])
        driver.wait_until(lambda: decoder.loaded_photo)

    for tool in ("heal", "blur"):
        driver.run_action(partial(page.tool_bar.tools.select_tool, tool))
        _drag_brush(page.editor)
        yield timer.measure_call(f"{SOURCE_TOOL_LABELS[tool]}, from release", apply_stroke)


def _finish_stroke(driver: WindowDriver, view: ZoomView) -> None:
    _send_mouse_event(view, QEvent.Type.MouseButtonRelease, _STROKE_POINTS[-1])
    driver.wait_for_exact_result()


def _drag_brush(view: ZoomView) -> float:
    """Press and move the mouse. Return the median time from a move to its paint, in ms."""
    first_point, *points = _STROKE_POINTS
    _send_mouse_event(view, QEvent.Type.MouseButtonPress, first_point)

    def move_mouse(point: list[float]) -> None:
        _send_mouse_event(view, QEvent.Type.MouseMove, point)
        for _ in range(3):  # The stroke's frame timer, the scene's update, and the paint.
            QApplication.processEvents()

    return statistics.median(measure_milliseconds(partial(move_mouse, point)) for point in points)


def _send_mouse_event(view: ZoomView, event_type: QEvent.Type, point: list[float]) -> None:
    rect = view.get_image_rect()
    position = rect.topLeft() + QPointF(point[0] * rect.width(), point[1] * rect.height())
    left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
    event = QMouseEvent(
        event_type,
        position,
        view.viewport().mapToGlobal(position),
        none if event_type == QEvent.Type.MouseMove else left,
        none if event_type == QEvent.Type.MouseButtonRelease else left,
        Qt.KeyboardModifier.NoModifier,
    )
    QApplication.sendEvent(view.viewport(), event)
