import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

from gui.widgets.wipe_view import WipeView
from gui.widgets.zoom_view import ZoomState


@pytest.fixture
def view(show_widget, create_image):
    view = show_widget(WipeView("Wipe", ZoomState()))
    view.original = create_image(1600, 1200, "red")
    view.set_image(create_image(200, 150, "blue"))
    return view


def assert_divider_at(view, x):
    screenshot = view.grab().toImage()
    colors = [screenshot.pixelColor(column, 50).name() for column in (3, x - 3, x + 3, 396)]
    assert colors == ["#ff0000", "#ff0000", "#0000ff", "#0000ff"]


def test_original_is_left_of_divider_at_any_zoom(view):
    assert_divider_at(view, 200)
    view.zoom_state.set_zoom(30, QPointF(0.3, 0.6))
    assert_divider_at(view, 200)


def test_click_anywhere_moves_divider_at_zoom_1(view, qtbot):
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(100, 20))
    assert_divider_at(view, 100)


def test_drag_moves_divider_when_near_it_and_otherwise_pans(view, drag_mouse):
    view.zoom_state.set_zoom(4)
    bounds = view.get_image_rect()
    drag_mouse(view.viewport(), QPoint(210, 100), QPoint(300, 100))
    assert view.get_image_rect() == bounds
    drag_mouse(view.viewport(), QPoint(50, 100), QPoint(80, 100))
    assert view.get_image_rect() == bounds.translated(30, 0)
    assert_divider_at(view, 300)


def test_horizontal_arrow_keys_move_divider_within_viewport(view, qtbot):
    qtbot.keyClick(view, Qt.Key.Key_Right)
    assert_divider_at(view, 210)
    for _ in range(30):
        qtbot.keyClick(view, Qt.Key.Key_Left)
    assert view.divider_fraction == 0
