"""The training wizard: its five pages, its buttons, and reattaching to a run."""

from enum import IntEnum
from functools import cached_property, partial
from pathlib import Path
from typing import override

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QDialog, QPushButton, QWidget, QWizard, QWizardPage

from engine.errors import UserError
from gui.session.session import Session
from gui.widgets.factories import (
    STRETCH,
    create_button,
    create_column,
    create_container,
    create_label,
)
from gui.widgets.prompts import prompt_directory
from gui.wizard.data_page import DataPage
from gui.wizard.finish_page import FinishPage
from gui.wizard.last_run import get_last_run, set_last_run
from gui.wizard.model_page import ModelPage
from gui.wizard.monitor_page import MonitorPage
from gui.wizard.polling_page import PollingPage
from gui.wizard.process import CommandProcess
from gui.wizard.request import TrainingRequest
from gui.wizard.settings_page import SettingsPage
from training.run_directory import RunDirectory

_Button = QWizard.WizardButton
_SIDEBAR_WIDTH_PX = 120
_PAGE_CREATION_INTERVAL_MS = 100


class PageId(IntEnum):
    MODEL = 0
    DATA = 1
    SETTINGS = 2
    MONITOR = 3
    FINISH = 4


class TrainingWizard(QWizard):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.setWindowTitle(self.tr("Train a model"))
        # AeroStyle and MacStyle, the defaults on Windows and macOS, paint white backgrounds.
        self.setWizardStyle(QWizard.WizardStyle.ClassicStyle)
        # Without a default button, pressing Enter in a text field cannot start training.
        self.setOptions(
            QWizard.WizardOption.NoDefaultButton | QWizard.WizardOption.NoBackButtonOnStartPage
        )
        self.request = TrainingRequest()
        self._session = session
        self._titles = {
            PageId.MODEL: self.tr("Model"),
            PageId.DATA: self.tr("Data"),
            PageId.SETTINGS: self.tr("Settings"),
            PageId.MONITOR: self.tr("Monitor"),
            PageId.FINISH: self.tr("Finish"),
        }
        self._add_sidebar()
        self._add_buttons()
        self.resize(1120, 660)

        self.currentIdChanged.connect(self._update_navigation)
        self.currentIdChanged.connect(self._update_active_page)
        last_run = get_last_run()
        if last_run and (last_run.config_file.exists() or last_run.is_training()):
            self._attach_run(last_run)
        else:
            self._create_page(PageId.MODEL)
        # Creating all the pages at once would block the GUI thread.
        for page_id in PageId:
            delay_ms = _PAGE_CREATION_INTERVAL_MS * (page_id + 1)
            QTimer.singleShot(delay_ms, self, partial(self._create_page, page_id))

    @cached_property
    def model_page(self) -> ModelPage:
        return self._add_page(PageId.MODEL, ModelPage(self.request))

    @cached_property
    def data_page(self) -> DataPage:
        return self._add_page(PageId.DATA, DataPage(self.request))

    @cached_property
    def settings_page(self) -> SettingsPage:
        page = SettingsPage(self.request)
        page.training_started.connect(self._set_run)
        return self._add_page(PageId.SETTINGS, page)

    @cached_property
    def monitor_page(self) -> MonitorPage:
        page = MonitorPage()
        page.state_polled.connect(self._update_navigation)
        page.training_ended.connect(self.next)
        return self._add_page(PageId.MONITOR, page)

    @cached_property
    def finish_page(self) -> FinishPage:
        page = FinishPage(self._session, self.monitor_page)
        page.extension_requested.connect(self._extend_run)
        return self._add_page(PageId.FINISH, page)

    def open_run(self, directory: Path) -> None:
        """Show the run in `directory` on the monitor page, or report why it is not a run."""
        run = RunDirectory(directory)
        try:
            run.read_config()
        except UserError as error:
            self.model_page.error_bar.show_message(str(error))
        else:
            self.model_page.error_bar.show_message("")
            self._attach_run(run)

    @override
    def nextId(self) -> int:
        # QWizard's implementation considers only the pages that exist.
        return -1 if self.currentId() == PageId.FINISH else self.currentId() + 1

    @override
    def validateCurrentPage(self) -> bool:
        """Create the next page if the current one is valid. QWizard calls this in `next`."""
        is_valid = super().validateCurrentPage()
        if is_valid and self.nextId() in PageId:
            self._create_page(PageId(self.nextId()))
        return is_valid

    @override
    def done(self, result: int) -> None:
        # QWizard.done clears the page history. Bypassing it reopens the wizard on the same page.
        QDialog.done(self, result)

    @override
    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._update_active_page()

    @override
    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._update_active_page()

    def _update_active_page(self) -> None:
        """Activate the current page if the wizard is visible or minimized, and no other page."""
        for page in self.findChildren(PollingPage):
            page.set_active(self.isVisible() and page is self.currentPage())

    def _create_page(self, page_id: PageId) -> None:
        """Evaluate the cached property of `page_id`, which creates the page unless it exists."""
        getattr(self, f"{page_id.name.lower()}_page")

    def _add_page[Page: QWizardPage](self, page_id: PageId, page: Page) -> Page:
        page.setAccessibleName(self._titles[page_id])
        self.setPage(page_id, page)
        return page

    def _add_sidebar(self) -> None:
        self._title_labels = {
            page_id: create_label(f"{page_id + 1}.  {title}", "heading")
            for page_id, title in self._titles.items()
        }
        title_column = create_column(*self._title_labels.values(), STRETCH)
        # PySide's setSideWidget takes no ownership, so an unreferenced widget would be deleted.
        self._sidebar = create_container(title_column, _SIDEBAR_WIDTH_PX)
        self.setSideWidget(self._sidebar)

    def _add_buttons(self) -> None:
        self.open_run_button = create_button(
            self.tr("Open an earlier run…"),
            lambda: prompt_directory(self, self.tr("A run's folder"), self.open_run),
        )
        self.train_another_button = create_button(self.tr("Train another"), self._start_new_run)
        # QWizard connects the standard buttons to its own slots.
        self.close_button = QPushButton(self.tr("Close"), autoDefault=False)
        self.close_button.setToolTip(self.tr("Training carries on"))
        self.back_button = QPushButton(self.tr("&Back"), autoDefault=False)
        self.next_button = QPushButton(self.tr("&Next"), autoDefault=False)
        self.next_button.setObjectName("primary")
        self.start_button = QPushButton(self.tr("&Start training"), autoDefault=False)
        self.start_button.setObjectName("primary")
        left_buttons = {
            _Button.CustomButton1: self.open_run_button,
            _Button.CustomButton2: self.train_another_button,
        }
        right_buttons = {
            _Button.CancelButton: self.close_button,
            _Button.BackButton: self.back_button,
            _Button.NextButton: self.next_button,
            _Button.CommitButton: self.start_button,
        }
        for role, button in (left_buttons | right_buttons).items():
            self.setButton(role, button)
        self.setButtonLayout([*left_buttons, _Button.Stretch, *right_buttons])

    def _update_navigation(self) -> None:
        """Highlight the current page's title, and show the custom buttons that apply to it."""
        current_id = self.currentId()
        for page_id, title_label in self._title_labels.items():
            title_label.setEnabled(page_id == current_id)
        self.open_run_button.setVisible(current_id == PageId.MODEL)
        self.train_another_button.setVisible(
            current_id >= PageId.MONITOR and not self.monitor_page.is_training
        )

    def _set_run(self, run: RunDirectory, process: CommandProcess | None = None) -> None:
        set_last_run(run)
        self.monitor_page.set_run(run, process)

    def _extend_run(self, minutes: int) -> None:
        self.back()
        self.monitor_page.extend_training(minutes)

    def _attach_run(self, run: RunDirectory) -> None:
        self._set_run(run)
        self._restart_at(PageId.MONITOR)

    def _start_new_run(self) -> None:
        set_last_run(None)
        self._restart_at(PageId.MODEL)

    def _restart_at(self, page_id: PageId) -> None:
        self._create_page(page_id)
        self.setStartId(page_id)
        self.restart()
