import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QInputDialog, QLineEdit

from engine.cases.photo_geometry import crop_photo
from engine.paths import get_user_directory
from engine.templates.library import read_library
from gui.dialogs.face_dialog import FaceDialog


def click_option(driver, picker, index):
    driver.click_widget(
        picker.viewport(), QPointF(picker.visualItemRect(picker.item(index)).center())
    )
    driver.wait_until_idle()


def trigger_library_action(driver, panel, action):
    driver.click_widget(panel.library_button)
    assert action.isEnabled()
    panel.library_menu.close()
    action.trigger()


def enter_name(driver, name):
    dialog = driver.wait_for_dialog(QInputDialog)
    driver.type_text(dialog.findChild(QLineEdit), name)
    dialog.accept()
    driver.wait_until_idle()


def test_template_from_a_file_and_from_the_library(driver, portrait, save_image):
    """The sex stays unset, so that no result is rendered."""
    session = driver.session
    source_path = save_image(portrait, "person.png")
    driver.open_file(source_path)
    panel = driver.show_page(driver.workbench.template_panel)
    picker, menu = panel.picker, panel.library_menu
    assert (picker.count(), picker.currentRow()) == (1, 0)
    assert not panel.mirror_checkbox.isEnabled()
    assert panel.mouth_combo.findData("template") == -1

    driver.click_widget(panel.file_button)
    template_path = driver.select_file(save_image(portrait[60:200, 150:300], "adult.png"))
    reference = session.controls.template.reference
    assert session.files[reference.file_digest] == template_path.read_bytes()
    assert "edge cuts" in panel.warnings_label.text()
    assert not get_user_directory("templates").exists()
    driver.click_widget(panel.mirror_checkbox)
    driver.qtbot.keyClicks(panel.mouth_combo, "Te")
    assert (session.controls.template.is_mirrored, session.controls.studio.mouth) == (
        True,
        "template",
    )
    click_option(driver, picker, 0)
    assert session.controls.template is None
    assert session.controls.studio.mouth != "template"
    click_option(driver, picker, 1)

    trigger_library_action(driver, panel, menu.add_current_action)
    enter_name(driver, "Short hair")
    trigger_library_action(driver, panel, menu.rename_action)
    enter_name(driver, "<b>Bob</b>")
    assert picker.count() == 2
    assert "&lt;b&gt;Bob" in picker.item(1).toolTip()

    template_content = template_path.read_bytes()
    template_path.unlink()
    driver.window.case_files.importer.open_photo(source_path)
    driver.wait_until_idle()
    driver.show_page(panel)
    assert reference.file_digest not in session.files
    click_option(driver, picker, 1)
    trigger_library_action(driver, panel, menu.remove_action)
    driver.answer_prompt("Remove")
    driver.wait_until_idle()
    assert read_library() == ([], [])
    assert session.controls.template.reference == reference
    assert session.files[reference.file_digest] == template_content

    driver.click_widget(panel.file_button)
    driver.select_file(save_image(np.full((200, 200, 3), 90, np.uint8), "blank.png"))
    dialog = driver.wait_for_dialog(FaceDialog)
    assert "No face was found" in dialog.instruction_label.text()
    landmarks = np.array([[70, 80], [130, 80], [100, 110], [75, 140], [125, 140]])
    for position in dialog.editor.map_to_view(landmarks):
        driver.click_widget(dialog.editor.viewport(), position)
    driver.click_widget(dialog.accept_button)
    assert np.allclose(session.controls.template.reference.landmarks, landmarks, atol=1)


def test_template_from_a_cropped_source_has_a_warning(driver, portrait, save_image):
    session = driver.session
    path = save_image(portrait[:260, 100:350])
    driver.open_file(path)
    panel = driver.show_page(driver.workbench.template_panel)
    panel.controller.select_file(path)
    driver.wait_until(lambda: session.controls.template)
    assert "you cropped" not in panel.warnings_label.text()
    photo = crop_photo(session.state.photo, (250, 260), (0, 0, 240, 260))
    session.update_photo("", preprocessing=photo.preprocessing)
    assert "you cropped" in panel.warnings_label.text()
