"""Fixtures that drive a real main window with synthesized mouse and keyboard events."""

import gc
import os
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QAbstractButton, QFileDialog, QLineEdit, QMessageBox

from gui.main_window import MainWindow
from gui.theme import apply_theme

# The default allows for a slow CI runner. A shorter timeout makes a failing wait fail sooner.
TIMEOUT_MS = int(os.environ.get("LIKENESS_TEST_TIMEOUT_MS", "180000"))
_CHECK_INDICATOR_X = 10


class GuiDriver:
    """Shows a `MainWindow` and operates it with mouse and keyboard events."""

    def __init__(self, qtbot, *, start_worker=True):
        self.qtbot = qtbot
        self.window = MainWindow()
        self.session = self.window.session
        self.workbench = self.window.workbench
        self.window.show()
        if start_worker:
            self.window.start_worker()

    def wait_until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MS)

    def wait_until_idle(self):
        self.wait_until(lambda: not self.window.worker.active_tasks)

    def wait_for_result(self):
        """Wait for the exact preview of the current parameters, and return it."""
        previews = self.workbench.previews
        self.wait_until(previews.has_exact_result)
        return previews.result

    def wait_for_dialog(self, dialog_type):
        """Wait for a visible child of `dialog_type`, and return the newest."""

        def find_visible_dialogs():
            return [child for child in self.window.findChildren(dialog_type) if child.isVisible()]

        self.wait_until(find_visible_dialogs)
        return find_visible_dialogs()[-1]

    def click_widget(self, widget, position=None):
        """Left-click `widget` at `position` (a QPointF), or at its center."""
        assert widget.isVisible()
        assert widget.isEnabled()
        point = widget.rect().center() if position is None else position.toPoint()
        if position is None and isinstance(widget, QAbstractButton) and widget.isCheckable():
            # A stretched check box ignores clicks to the right of its label.
            point.setX(_CHECK_INDICATOR_X)
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=point)

    def focus_widget(self, widget):
        """Activate the window, which a closed dialog leaves inactive, and focus `widget`."""
        self.window.activateWindow()
        self.wait_until(self.window.isActiveWindow)
        widget.setFocus()
        assert widget.hasFocus()

    def type_text(self, field, text):
        """Replace the contents of `field` with `text`."""
        field.selectAll()
        self.qtbot.keyClicks(field, text)

    def select_file(self, path):
        """Accept the open file dialog with `path`, wait for the worker, and return `path`."""
        dialog = self.wait_for_dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.wait_until_idle()
        return Path(path)

    def answer_prompt(self, button_text):
        """Click `button_text` in the open message box, and return the box's message."""
        message_box = self.wait_for_dialog(QMessageBox)
        message = message_box.text()
        [button] = [button for button in message_box.buttons() if button.text() == button_text]
        self.click_widget(button)
        return message

    def open_file(self, path):
        self.window.case_files.prompt_open_file()
        self.select_file(path)

    def open_sample(self):
        """Open the sample photo from the start page, and return its exact preview."""
        self.click_widget(self.window.start_page.sample_button)
        return self.wait_for_result()

    def enter_person(self, sex="F", **field_texts):
        """Fill in the person panel. Keywords: birth_date, photo_date, from_age, to_age."""
        panel = self.workbench.person_panel
        fields = {
            "birth_date": panel.birth_date_field,
            "photo_date": panel.photo_date_field,
            "from_age": panel.from_age_field,
            "to_age": panel.to_age_field,
        }
        self.qtbot.keyClick(panel.sex_combo, sex)
        for name, text in field_texts.items():
            self.type_text(fields[name], text)

    def select_model(self, initial):
        """Select the next aging model whose title starts with the letter `initial`."""
        self.qtbot.keyClick(self.workbench.parameters_panel.model_combo, initial)

    def pin_result(self):
        self.click_widget(self.workbench.pin_button)
        self.wait_until_idle()

    def show_page(self, page):
        """Show `page`, a tab of the workbench or a panel of its inspector, and return it."""
        if self.workbench.inspector.isAncestorOf(page):
            self.workbench.show_result_tab()
            self.workbench.inspector.show_panel(page)
        else:
            self.workbench.tabs.setCurrentWidget(page)
        return page

    def get_error_message(self):
        """Return the text of the main window's error bar."""
        return self.window.error_bar.message_label.text()


@pytest.fixture(scope="session")
def themed_application(qapp):
    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    apply_theme("dark")
    return qapp


@pytest.fixture
def create_driver(themed_application, qtbot, tmp_path_factory, monkeypatch):
    """Return a factory of `GuiDriver`s, whose windows share one new LIKENESS_HOME."""
    monkeypatch.setenv("LIKENESS_HOME", str(tmp_path_factory.mktemp("home")))
    # Prefetching changes no result, and would lengthen every wait for an idle worker.
    monkeypatch.setattr("gui.session.previews.prefetch_drafts", lambda *_: (yield))
    drivers = []

    def create_tracked_driver(**options):
        drivers.append(GuiDriver(qtbot, **options))
        return drivers[-1]

    yield create_tracked_driver
    for driver in drivers:
        driver.window.shut_down()
        assert not driver.window.worker.isRunning()
        driver.window.deleteLater()
    themed_application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    drivers.clear()
    gc.collect()


@pytest.fixture
def driver(create_driver):
    return create_driver()


@pytest.fixture
def sample_driver(driver):
    """A driver whose window shows the sample photo, aged from 40 to 70."""
    driver.open_sample()
    return driver
