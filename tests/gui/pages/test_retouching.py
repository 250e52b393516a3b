"""The retouching tools, operated through the main window."""

from unittest.mock import Mock

import cv2
import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt

from engine.cases.archive import read_case, write_case
from engine.cases.verification import verify_pin
from engine.faces.detection import FaceDetector
from engine.pipeline import aging_pipeline
from gui.workers import photo_loading
from gui.workers.images import convert_to_array

LEFT_BUTTON = Qt.MouseButton.LeftButton


def drag_mouse(qtbot, widget, start, end, button=LEFT_BUTTON, *, release=True):
    qtbot.mousePress(widget, button, pos=start)
    for step in range(1, 5):
        qtbot.mouseMove(widget, start + (end - start) * (step / 4))
    if release:
        qtbot.mouseRelease(widget, button, pos=end)


def drag_on_photo(qtbot, editor, *points):
    start, end = (position.toPoint() for position in editor.map_to_view(np.array(points)))
    drag_mouse(qtbot, editor.viewport(), start, end)


def select_tool(driver, tools, name):
    driver.click_widget(tools.buttons[name])
    assert tools.tool == name
    driver.wait_until_idle()


def test_result_tools_are_live_undoable_and_render_no_draft(sample_driver, qtbot, monkeypatch):
    driver = sample_driver
    session, previews = driver.session, driver.workbench.previews
    panel = driver.show_page(driver.workbench.retouch_panel)
    view = driver.workbench.result_page.result_view
    viewport = view.viewport()
    select_tool(driver, panel.tools, "keep")
    unretouched = convert_to_array(driver.wait_for_result().image)
    render_spy = Mock(wraps=aging_pipeline._render_edit)
    monkeypatch.setattr(aging_pipeline, "_render_edit", render_spy)
    exactness = []
    previews.changed.connect(lambda: exactness.append(previews.result.is_exact))
    view.zoom_state.set_zoom(2, QPointF(0.5, 0.35))
    start = viewport.rect().center()
    end = start + QPoint(60, -30)
    step_count = session.history.stack.count()

    qtbot.keyClicks(view, "]]]")
    assert panel.tools.size_slider.get_value() == panel.tools.brush.diameter_px == 35
    qtbot.mouseMove(viewport, end)
    before = convert_to_array(viewport.grab().toImage())
    drag_mouse(qtbot, viewport, start, end, release=False)
    driver.wait_until(panel.retoucher.live_item.isVisible)
    live = convert_to_array(viewport.grab().toImage())
    assert session.history.stack.count() == step_count
    qtbot.mouseRelease(viewport, LEFT_BUTTON, pos=end)
    driver.wait_for_result()
    assert not panel.retoucher.live_item.isVisible()
    final = convert_to_array(viewport.grab().toImage())
    assert cv2.absdiff(live, final).max() < 8 < cv2.absdiff(before, final).max()

    select_tool(driver, panel.tools, "liquify")
    drag_mouse(qtbot, viewport, start, end)
    slider = panel.feature_sliders["jaw"].slider
    drag_mouse(qtbot, slider, slider.rect().center(), slider.rect().topRight())
    retouching = driver.wait_for_result().parameters.retouching
    assert [stroke.tool for stroke in retouching.strokes] == ["keep", "liquify"]
    assert retouching.features.jaw == 1
    assert panel.feature_sliders["jaw"].value_label.text() == "100% wider"
    assert session.history.stack.count() == step_count + 3
    driver.click_widget(panel.tools.show_checkbox)
    marks = panel.retoucher.strokes_item.strokes
    assert len(marks) == 2
    assert (view.mapFromScene(QPointF(*marks[0].points[0])) - start).manhattanLength() <= 3

    center = view.zoom_state.center
    drag_mouse(qtbot, viewport, start, end, Qt.MouseButton.MiddleButton)
    assert view.zoom_state.center.x() < center.x()
    qtbot.keyPress(view, Qt.Key.Key_Space)
    drag_mouse(qtbot, viewport, end, start)
    qtbot.keyRelease(view, Qt.Key.Key_Space)
    assert (view.zoom_state.center - center).manhattanLength() < 0.01
    drag_mouse(qtbot, viewport, start, end, release=False)
    qtbot.keyClick(view, Qt.Key.Key_Escape)
    qtbot.mouseRelease(viewport, LEFT_BUTTON, pos=end)
    assert panel.tools.tool == "liquify"
    qtbot.keyClick(slider, Qt.Key.Key_Escape)
    assert panel.tools.tool is None
    assert session.state.photo.retouching == retouching

    driver.click_widget(panel.clear_button)
    assert session.state.photo.retouching.strokes == ()
    for _ in range(4):
        driver.window.menus.undo_action.trigger()
    np.testing.assert_array_equal(convert_to_array(driver.wait_for_result().image), unretouched)
    assert panel.feature_sliders["jaw"].get_value() == 0
    assert all(exactness)
    render_spy.assert_not_called()


def test_source_tools_reuse_the_photo_and_their_pin_verifies(
    sample_driver, qtbot, monkeypatch, pipeline, tmp_path
):
    driver = sample_driver
    session, previews = driver.session, driver.workbench.previews
    panel = driver.show_page(driver.workbench.retouch_panel)
    select_tool(driver, panel.tools, "weaken")
    driver.click_widget(driver.workbench.result_page.result_view.viewport())
    panel.feature_sliders["nose"].set_value(0.5)
    page = driver.show_page(driver.workbench.photo_page)
    editor, tools = page.editor, page.tool_bar.tools
    original = session.subject
    on_blank = Mock()
    previews.changed.connect(lambda: previews.result or on_blank())

    with monkeypatch.context() as patch:
        patch.setattr(photo_loading, "decode_photo", Mock(side_effect=AssertionError))
        patch.setattr(FaceDetector, "detect_faces", Mock(side_effect=AssertionError))
        editor.zoom_state.set_zoom(1.1)
        for tool, points in (
            ("heal", [(240, 75), (250, 85)]),
            ("blur", [(310, 220), (320, 260)]),
        ):
            select_tool(driver, tools, tool)
            drag_on_photo(qtbot, editor, *points)
            assert session.subject is None  # Nothing is exported without the new stroke.
            assert editor.image is not None
            driver.wait_until(lambda: session.subject)
        on_blank.assert_not_called()
        assert editor.zoom_state.zoom == 1.1
        retouched = session.subject.photo
        is_changed = (retouched != original.photo).any(axis=2)
        assert is_changed[76:85, 241:250].any()
        assert is_changed[225:255, 310:320].mean() > 0.9
        assert not is_changed[:, :220].any()

        select_tool(driver, tools, "crop")
        drag_on_photo(qtbot, editor, (300, 200), (450, 400))
        qtbot.keyClick(editor, Qt.Key.Key_Return)
        assert "cuts off the chosen face" in driver.get_error_message()
        drag_on_photo(qtbot, editor, (100, 40), (400, 340))
        drag_on_photo(qtbot, editor, (400, 150), (360, 150))
        driver.click_widget(page.tool_bar.apply_crop_button)
        driver.wait_until(lambda: session.subject)
    left, top, right, bottom = crop = session.state.photo.preprocessing.retouching.crop
    np.testing.assert_allclose(crop, (100, 40, 360, 340), atol=2)
    np.testing.assert_array_equal(session.subject.photo, retouched[top:bottom, left:right])
    np.testing.assert_allclose(
        session.subject.face.landmarks, original.face.landmarks - (left, top)
    )
    assert session.subject.other_faces == []

    driver.click_widget(page.rotate_left_button)
    driver.wait_until(lambda: session.subject)
    np.testing.assert_array_equal(
        session.subject.photo, np.rot90(retouched[top:bottom, left:right])
    )
    driver.pin_result()
    write_case(tmp_path / "case.likeness", session.case, session.files)
    case, files = read_case(tmp_path / "case.likeness")
    [pin] = case.pins
    assert case.photos == session.case.photos
    assert list(pin.parameters.retouching.describe_settings()) == ["Nose", "Weaken ageing"]
    assert {"Crop", "Heal", "Blur"} <= pin.photo.preprocessing.describe_settings().keys()
    assert verify_pin(pipeline, pin, files).outcome == "identical"

    driver.click_widget(page.tool_bar.remove_crop_button)
    driver.wait_until(lambda: session.subject)
    np.testing.assert_array_equal(session.subject.photo, np.rot90(retouched))
    assert session.case.list_pins_to_remake() == []
