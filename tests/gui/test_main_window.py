import re

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QSlider,
)

from gui.dialogs.batch_dialog import BatchDialog


def list_visible_mnemonics(window):
    widgets = [*window.findChildren(QLabel), *window.findChildren(QAbstractButton)]
    texts = [widget.text() for widget in widgets if widget.isVisible()]
    texts += [action.text() for action in window.menuBar().actions()]
    return [match[1].lower() for text in texts if (match := re.search(r"&(\w)", text))]


def test_window_fits_1366_by_768_and_controls_have_accessible_names(sample_driver):
    window = sample_driver.window
    assert window.minimumSizeHint().width() < 1366
    assert window.minimumSizeHint().height() < 700
    for widget_type in (QLineEdit, QComboBox, QSlider):
        for control in window.findChildren(widget_type):
            is_inner_editor = isinstance(control.parent(), QComboBox | QAbstractSpinBox)
            assert is_inner_editor or control.accessibleName()
    for button in window.workbench.findChildren(QAbstractButton):
        assert button.text() or not button.isVisible()

    window.resize(1366, 700)
    workbench = window.workbench
    for panel in (workbench.retouch_panel, workbench.template_panel, workbench.person_panel):
        sample_driver.show_page(panel)
        scroll_bar = workbench.inspector.currentWidget().verticalScrollBar()
        sample_driver.wait_until(lambda scroll_bar=scroll_bar: scroll_bar.maximum() == 0)
    sample_driver.focus_widget(workbench.person_panel.sex_combo)
    focused_widgets = set()
    for _ in range(60):
        sample_driver.qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        focused_widgets.add(window.focusWidget())
    assert {workbench.result_page.timeline.slider, workbench.save_button} <= focused_widgets
    for action, index in zip(window.menus.tab_actions, range(6), strict=True):
        button = window.toolbar.widgetForAction(action)
        sample_driver.click_widget(button)
        assert workbench.tabs.currentIndex() == index
        assert button.toolTip() == f"{workbench.tabs.tabText(index)} (Ctrl+{index + 1})"
        mnemonics = list_visible_mnemonics(window)
        assert len(set(mnemonics)) == len(mnemonics), sorted(mnemonics)


def test_window_is_modified_only_while_the_case_has_unsaved_work(sample_driver, tmp_path):
    window = sample_driver.window
    assert not window.isWindowModified()
    sample_driver.session.update_person("Edited: Name", name="A")
    assert window.isWindowModified()
    window.case_files.save_case()
    sample_driver.select_file(tmp_path / "a.likeness")
    assert not window.isWindowModified()
    assert window.windowHandle().title() == "a.likeness - Likeness"
    window.case_files.close_case()
    assert window.windowHandle().title() == "Likeness"


def test_dropped_directory_opens_in_the_batch_dialog(driver, portrait, save_image):
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(save_image(portrait).parent)])
    no_keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    driver.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, mime_data, *no_keys))
    dialog = driver.wait_for_dialog(BatchDialog)
    driver.wait_until(lambda: dialog.model.rowCount() == 1)
    assert driver.session.state.photo is None


def test_status_message_is_never_overlapped_by_the_notice(create_driver):
    driver = create_driver(start_worker=False)
    status_bar = driver.window.statusBar()
    [label] = [label for label in status_bar.findChildren(QLabel) if "a lead" in label.text()]
    driver.session.status_message_posted.emit("Saved")
    driver.window.task_progress.setMinimumHeight(40)
    driver.window.task_progress.show()
    QApplication.processEvents()
    QApplication.processEvents()
    assert not label.isVisible()
    status_bar.clearMessage()
    assert label.isVisible()
