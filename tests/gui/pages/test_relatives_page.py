from pathlib import Path

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from engine.cases.archive import read_case
from engine.images.label_band import DISCLAIMER
from gui.dialogs.face_dialog import FaceDialog

FORMAT_1_CASE_PATH = Path(__file__).parents[2] / "fixtures" / "format_1" / "case.likeness"


def select_face(driver, index):
    dialog = driver.wait_for_dialog(FaceDialog)
    [position] = dialog.editor.map_to_view(dialog.editor.loaded_photo.faces[index].center[None])
    driver.click_widget(dialog.editor.viewport(), position)
    driver.click_widget(dialog.accept_button)


def drop_file(widget, path):
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(path)])
    buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for event_type in (QDragEnterEvent, QDropEvent):
        event = event_type(QPointF(5, 5), Qt.DropAction.CopyAction, mime_data, *buttons)
        QApplication.sendEvent(widget, event)


def test_relative_from_a_group_photo(sample_driver, two_face_photo, save_image, tmp_path):
    driver, session = sample_driver, sample_driver.session
    page = driver.show_page(driver.workbench.relatives_page)
    form, comparison, panel = page.form, page.comparison, page.resemblance_panel
    driver.click_widget(page.first_add_button)
    photo_path = driver.select_file(save_image(two_face_photo))
    assert not driver.wait_for_dialog(FaceDialog).accept_button.isEnabled()
    select_face(driver, 1)
    assert not panel.checkboxes["nose"].isEnabled()
    driver.type_text(form.relationship_field, "Mother")
    driver.type_text(form.age_field, "220")
    assert "from 0 to 90" in form.error_label.text()
    driver.type_text(form.age_field, "22")
    [relative] = session.case.relatives
    assert (relative.relationship, relative.age, relative.sex) == ("Mother", "22", "female")
    assert relative.reference.face.center[0] > two_face_photo.shape[1] / 2
    assert len(relative.reference.other_faces) == 1
    assert session.controls.resemblance is None

    driver.wait_until(comparison.is_complete)
    assert comparison.person_view.title == "AGE-REGRESSED TO 22"
    assert comparison.relative_view.title == "MOTHER AT 22"
    assert comparison.person_view.zoom_state is comparison.relative_view.zoom_state
    driver.click_widget(comparison.overlay_radio)
    colors = []
    for opacity in (0, 0.5, 1):
        comparison.opacity_slider.set_value(opacity)
        image = comparison.overlay_view.grab().toImage()
        colors.append([image.pixel(image.width() // 2, y) for y in range(0, image.height(), 9)])
    assert colors[0] != colors[1] != colors[2]
    comparison.age_combo.setCurrentIndex(1)
    driver.wait_until(comparison.is_complete)
    assert comparison.relative_view.title == "MOTHER, AGE-PROGRESSED TO 70"
    assert comparison.relative_view.caption == DISCLAIMER
    comparison.age_combo.setCurrentIndex(0)

    driver.click_widget(panel.checkboxes["nose"])
    panel.amount_slider.set_value(1)
    driver.qtbot.keyClick(form.age_field, Qt.Key.Key_Backspace)
    driver.qtbot.keyClick(form.age_field, Qt.Key.Key_Backspace)
    driver.type_text(form.age_field, "23")
    assert session.controls.resemblance.age == 23
    driver.click_widget(form.face_button)
    select_face(driver, 0)
    [relative] = session.case.relatives
    assert relative.reference.face.center[0] < two_face_photo.shape[1] / 2
    assert session.controls.resemblance == relative.create_resemblance(("nose",), 0.5)
    driver.window.case_files.store.save_case(tmp_path / "a.likeness")
    driver.wait_until_idle()
    saved_case, _ = read_case(tmp_path / "a.likeness")
    assert saved_case.relatives == (relative,)
    assert saved_case.controls.resemblance == session.controls.resemblance

    drop_file(page, photo_path)
    select_face(driver, 0)
    assert "already a relative's" in driver.get_error_message()
    driver.click_widget(form.remove_button)
    assert (session.case.relatives, session.controls.resemblance) == ((), None)
    session.history.stack.undo()
    assert panel.checkboxes["nose"].isChecked()


def test_format_1_relative_is_shown_and_can_be_completed(driver, tmp_path):
    case_path = FORMAT_1_CASE_PATH.copy_into(tmp_path)
    driver.open_file(case_path)
    page = driver.show_page(driver.workbench.relatives_page)
    driver.wait_until(lambda: page.comparison.relative_view.image)
    assert "Choose the face" in page.comparison.relative_view.caption
    driver.click_widget(page.form.face_button)
    select_face(driver, 0)
    driver.type_text(page.form.age_field, "30")
    driver.wait_until(page.comparison.is_complete)
    assert page.comparison.relative_view.title == "RELATIVE AT 30"
