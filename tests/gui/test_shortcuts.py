import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QFileDialog, QLineEdit, QSpinBox

from engine.cases.archive import read_case


def press_keys(driver, widget, shortcut):
    driver.focus_widget(widget)
    QTest.keySequence(widget, QKeySequence(shortcut))


@pytest.fixture
def clipboard(themed_application):
    yield QApplication.clipboard()
    QApplication.clipboard().clear()


def test_every_shortcut_triggers_from_every_kind_of_field(sample_driver, clipboard):
    driver = sample_driver
    window, workbench = driver.window, driver.workbench
    clipboard.setImage(QImage(2, 2, QImage.Format.Format_RGB32))
    spin_box, editable_combo = QSpinBox(), QComboBox(editable=True)
    window.statusBar().addPermanentWidget(spin_box)
    window.statusBar().addPermanentWidget(editable_combo)
    fields = [
        (workbench.result_page, spin_box),
        (workbench.result_page, editable_combo),
        (workbench.result_page, workbench.person_panel.photo_date_field),
        (workbench.result_page, workbench.person_panel.sex_combo),
        (workbench.result_page, workbench.result_page.timeline.slider),
        (workbench.result_page, workbench.result_page.result_view),
        (workbench.photo_page, workbench.photo_page.editor),
        (workbench.case_page, workbench.case_page.notes_field),
        (workbench.case_page, workbench.case_page.log_table),
    ]
    actions = window.actions()
    assert {"Ctrl+E", "Ctrl+D", "Ctrl+6", "F11"} <= {a.shortcut().toString() for a in actions}
    triggered_actions = []
    for action in actions:
        action.triggered.disconnect()
        action.setCheckable(False)
        action.triggered.connect(lambda _checked=False, a=action: triggered_actions.append(a))
    for page, field in fields:
        driver.show_page(page)
        for action in actions:
            action.setEnabled(True)
            for shortcut in action.shortcuts():
                triggered_actions.clear()
                press_keys(driver, field, shortcut)
                assert triggered_actions == [action], (field, shortcut.toString())


def test_fields_keep_clipboard_keys_and_commit_before_a_shortcut(
    sample_driver, clipboard, tmp_path
):
    driver = sample_driver
    panel = driver.workbench.person_panel
    driver.enter_person(photo_date="1995")
    for shortcut in ("Ctrl+A", "Ctrl+C", "Ctrl+X"):
        press_keys(driver, panel.photo_date_field, shortcut)
    assert (clipboard.text(), driver.session.state.photo.date_taken) == ("1995", "")
    press_keys(driver, panel.photo_date_field, "Ctrl+V")
    assert driver.session.state.photo.date_taken == "1995"

    press_keys(driver, panel.photo_date_field, "Ctrl+E")
    dialog = driver.wait_for_dialog(QFileDialog)
    assert dialog.findChild(QLineEdit, "fileNameEdit").text() == "sample-at-70.png"
    dialog.reject()
    press_keys(driver, panel.photo_date_field, "Ctrl+D")
    driver.wait_until_idle()

    name_field = driver.show_page(driver.workbench.pins_page).pin_controls[0].name_field
    driver.focus_widget(name_field)
    driver.type_text(name_field, "<b>At seventy")
    press_keys(driver, name_field, "Ctrl+S")
    case, _files = read_case(driver.select_file(tmp_path / "a.likeness"))
    assert [pin.name for pin in case.pins] == ["<b>At seventy"]
    press_keys(driver, name_field, "Ctrl+Z")
    assert (name_field.text(), name_field.placeholderText()) == ("", "Age 70")


def test_full_screen_has_the_label_the_wipe_and_keys_for_the_age(sample_driver):
    driver = sample_driver
    window, workbench = driver.window, driver.workbench
    page = workbench.result_page
    press_keys(driver, driver.show_page(workbench.case_page).notes_field, "F11")
    assert window.isFullScreen()
    hidden_widgets = (window.menuBar(), window.toolbar, workbench.inspector, page.tabs)
    assert not any(widget.isVisible() for widget in hidden_widgets)
    for key in (Qt.Key.Key_Left, Qt.Key.Key_PageDown, "Ctrl+I"):
        press_keys(driver, page.result_view, key)
    assert driver.wait_for_result().parameters.to_age == 64
    assert page.wipe_view.isVisible()
    assert page.wipe_view.title == "AGE-PROGRESSED TO 64"
    assert "not a photograph" in page.wipe_view.caption

    press_keys(driver, page.wipe_view, Qt.Key.Key_Escape)
    assert not window.isFullScreen()
    assert all(widget.isVisible() for widget in hidden_widgets)
    press_keys(driver, page.wipe_view, Qt.Key.Key_Left)
    assert driver.session.controls.to_age == "64"
    for shortcut in ("F11", "Ctrl+3"):
        press_keys(driver, page.wipe_view, shortcut)
    assert workbench.pins_page.isVisible()
    assert not window.isFullScreen()
