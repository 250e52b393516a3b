import pytest
from PySide6.QtCore import QPoint, Qt

from gui.widgets.value_slider import ValueSlider


@pytest.fixture
def reported_values():
    return []


@pytest.fixture
def slider(show_widget, reported_values):
    return show_widget(ValueSlider((-1, 2), 0.1, reported_values.append), 316, 24)


@pytest.mark.parametrize(("value", "expected"), [(0.31, 0.3), (-0.68, -0.7), (9, 2), (-9, -1)])
def test_value_is_rounded_to_step_and_clamped(slider, reported_values, value, expected):
    slider.set_value(value)
    assert reported_values == [expected]


def test_set_value_silently_does_not_call_on_change(slider, reported_values):
    slider.set_value_silently(1.24)
    assert (slider.get_value(), reported_values) == (1.2, [])


def test_handle_jumps_to_press_and_follows_drag(slider, reported_values, qtbot):
    position = QPoint(round(slider.map_value_to_x(1.5)) + 3, 12)
    qtbot.mousePress(slider, Qt.MouseButton.LeftButton, pos=position)
    assert slider.isSliderDown()
    qtbot.mouseMove(slider, QPoint(0, 12))
    qtbot.mouseRelease(slider, Qt.MouseButton.LeftButton)
    assert not slider.isSliderDown()
    assert reported_values == [1.5, -1]


def test_keys_use_keyboard_steps(slider, reported_values, qtbot):
    qtbot.keyClick(slider, Qt.Key.Key_Right)
    slider.set_keyboard_steps(0.2, 0.5)
    for key in (Qt.Key.Key_Right, Qt.Key.Key_PageUp, Qt.Key.Key_Home):
        qtbot.keyClick(slider, key)
    assert reported_values == [0.1, 0.3, 0.8, -1]


def test_wheel_event_is_ignored(slider, reported_values, scroll_wheel):
    assert not scroll_wheel(slider, QPoint(100, 12), 3).isAccepted()
    assert reported_values == []
