import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QToolTip

from gui.theme import CANVAS_COLOR
from gui.widgets.factories import create_container, create_row
from gui.widgets.zoom_view import MAX_ZOOM, ZoomState, ZoomView
from gui.workers.images import convert_to_array, convert_to_qimage


@pytest.fixture
def view(show_widget, create_image):
    view = show_widget(ZoomView("Image"))
    view.set_image(create_image(800, 600))
    return view


def get_image_fraction(view, position):
    bounds = view.get_image_rect()
    offset = QPointF(position) - bounds.topLeft()
    return offset.x() / bounds.width(), offset.y() / bounds.height()


def grab_pixels(view):
    return convert_to_array(view.grab().toImage())


def test_image_is_fitted_above_caption_band_and_refitted_on_resize(view, create_image):
    view.set_image(create_image(100, 100), "Title", "Caption")
    assert view.get_image_rect() == QRectF(71, 0, 258, 258)
    view.resize(200, 442)
    assert view.get_image_rect() == QRectF(0, 100, 200, 200)


def test_wheel_zoom_keeps_image_point_under_cursor(view, scroll_wheel):
    cursor = QPoint(290, 110)
    expected = get_image_fraction(view, cursor)
    for notch_count in (3, 5, -2, 100):
        scroll_wheel(view.viewport(), cursor, notch_count)
        assert view.zoom_state.zoom > 1
        assert get_image_fraction(view, cursor) == pytest.approx(expected)
    assert view.zoom_state.zoom == pytest.approx(MAX_ZOOM)


@pytest.mark.parametrize("button", [Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton])
def test_drag_pans_by_cursor_displacement(view, drag_mouse, button):
    view.zoom_state.set_zoom(4)
    expected = view.get_image_rect().translated(61, -32)
    drag_mouse(view.viewport(), QPoint(100, 100), QPoint(161, 68), button)
    assert view.get_image_rect() == expected
    assert view.viewport().cursor().shape() == Qt.CursorShape.ArrowCursor


def test_pan_is_clamped(view, drag_mouse):
    drag_mouse(view.viewport(), QPoint(10, 10), QPoint(390, 290))
    assert view.get_image_rect() == QRectF(0, 0, 400, 300)
    view.zoom_state.set_zoom(2)
    drag_mouse(view.viewport(), QPoint(10, 10), QPoint(390, 290))
    assert view.zoom_state.center == QPointF(0.125, 0.125)


def test_keys_zoom_pan_and_fit(view, qtbot):
    qtbot.keyClicks(view, "+=+-")
    assert view.zoom_state.zoom == pytest.approx(1.3**2)
    expected = view.get_image_rect().translated(-40, 40)
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_PageDown):
        qtbot.keyClick(view, key)
    assert view.get_image_rect() == expected
    qtbot.keyClicks(view, "0")
    assert view.get_image_rect() == QRectF(0, 0, 400, 300)


def test_double_click_fits_image(view, qtbot):
    view.zoom_state.set_zoom(5, QPointF(0.2, 0.7))
    qtbot.mouseDClick(view.viewport(), Qt.MouseButton.LeftButton)
    assert view.get_image_rect() == QRectF(0, 0, 400, 300)


def test_linked_views_show_same_region_at_different_resolutions(
    show_widget, create_image, scroll_wheel, drag_mouse
):
    zoom_state = ZoomState()
    first = show_widget(ZoomView("First", zoom_state))
    second = show_widget(ZoomView("Second", zoom_state))
    first.set_image(create_image(2000, 1500))
    second.set_image(create_image(200, 150))
    scroll_wheel(first.viewport(), QPoint(300, 80), 6)
    drag_mouse(second.viewport(), QPoint(200, 200), QPoint(230, 170))
    expected = first.get_image_rect()
    assert expected.width() > 1000
    assert second.get_image_rect() == expected
    second.set_image(create_image(800, 600))
    assert second.get_image_rect() == expected


def test_downscale_is_area_averaged_and_follows_new_image(view):
    stripes = np.zeros((1500, 2000, 3), np.uint8)
    for intensity in (250, 100):
        stripes[:, ::5] = intensity
        view.set_image(convert_to_qimage(stripes))
        np.testing.assert_allclose(grab_pixels(view)[2:-2, 2:-2], intensity / 5, atol=2)


def test_caption_band_is_unaffected_by_zoom_and_pan(view, create_image):
    view.set_image(create_image(800, 600, "red"), "Title", "Caption")
    expected = grab_pixels(view)[-42:]
    assert expected.max() > 128
    view.zoom_state.set_zoom(6, QPointF(0.3, 0.4))
    np.testing.assert_array_equal(grab_pixels(view)[-42:], expected)


def test_hint_replaces_missing_image_and_input_is_ignored(view, scroll_wheel, qtbot):
    view.set_image(None)
    assert (grab_pixels(view)[2:-2, 2:-2] == CANVAS_COLOR.getRgb()[:3]).all()
    view.set_image(None, hint="No photo")
    assert grab_pixels(view)[140:160, 150:250].max() > 128
    scroll_wheel(view.viewport(), QPoint(10, 10), 1)
    qtbot.keyClick(view, Qt.Key.Key_Left)
    assert view.zoom_state.zoom == 1


def test_view_has_accessible_name_and_does_not_intercept_drops(view):
    assert view.accessibleName() == "Image"
    assert not view.acceptDrops()
    assert not view.viewport().acceptDrops()


def test_size_hint_is_independent_of_zoom(view):
    expected = view.sizeHint()
    view.zoom_state.set_zoom(10)
    assert view.sizeHint() == expected


def test_viewport_shows_tooltip_of_view(view, qapp):
    position = QPoint(50, 50)
    event = QHelpEvent(QEvent.Type.ToolTip, position, view.mapToGlobal(position))
    qapp.sendEvent(view.viewport(), event)
    assert QToolTip.text() == view.toolTip()
    QToolTip.hideText()


def test_tab_key_moves_focus_out_of_view(show_widget, qtbot):
    first = ZoomView("First")
    second = ZoomView("Second")
    window = show_widget(create_container(create_row(first, second)))
    first.setFocus()
    qtbot.keyClick(first, Qt.Key.Key_Tab)
    assert window.focusWidget() is second
