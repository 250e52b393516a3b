import numpy as np
from PySide6.QtCore import QPoint, Qt


def test_dragging_moves_only_the_pressed_landmark(sample_driver, qtbot):
    editor = sample_driver.show_page(sample_driver.workbench.photo_page).editor
    original_landmarks = sample_driver.session.subject.face.landmarks
    start = editor.map_to_view(original_landmarks)[0].toPoint()
    end = start - QPoint(9, 0)
    qtbot.mousePress(editor.viewport(), Qt.MouseButton.LeftButton, pos=start)
    qtbot.mouseMove(editor.viewport(), end)
    qtbot.mouseRelease(editor.viewport(), Qt.MouseButton.LeftButton, pos=end)
    offsets = sample_driver.session.subject.face.landmarks - original_landmarks
    assert offsets[0, 0] < -4
    assert not offsets[1:].any()


def test_undetected_face_can_be_marked_with_five_clicks(driver, save_image):
    driver.open_file(save_image(np.full((300, 300, 3), 90, np.uint8)))
    page = driver.workbench.photo_page
    assert "No face was found" in page.instruction_label.text()
    landmarks = np.array([[120, 120], [180, 120], [150, 155], [125, 185], [175, 185]])
    for position in page.editor.map_to_view(landmarks):
        driver.click_widget(page.editor.viewport(), position)
    np.testing.assert_allclose(driver.session.subject.face.landmarks, landmarks, atol=1)


def test_rotation_and_its_undo_preserve_the_aligned_face(sample_driver):
    driver = sample_driver
    original_frame = driver.session.subject.frame.pixels.astype(int)
    page = driver.show_page(driver.workbench.photo_page)
    for button, expected_quarter_turns in (
        (page.rotate_left_button, 3),
        (page.rotate_right_button, 1),
    ):
        driver.click_widget(button)
        driver.wait_for_result()
        assert driver.session.state.photo.preprocessing.quarter_turns == expected_quarter_turns
        assert np.abs(driver.session.subject.frame.pixels - original_frame).mean() < 0.5
        assert len(driver.session.subject.other_faces) == 0
        driver.window.menus.undo_action.trigger()
        driver.wait_for_result()
        assert np.array_equal(driver.session.subject.frame.pixels, original_frame)


def test_rotated_print_is_offered_and_no_face_is_preselected(driver, portrait, save_image):
    photo = portrait[:230, 110:340]
    driver.open_file(save_image(np.hstack([np.rot90(photo), photo])))
    assert "2 faces" in driver.workbench.photo_page.instruction_label.text()
    assert driver.session.subject is None
