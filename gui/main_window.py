"""The main window, which owns the session and the worker and connects the pages to them."""

import re
from pathlib import Path
from typing import override

from PySide6.QtCore import QByteArray, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from engine.cases.descriptions import replace_dtype_names
from engine.cases.verification import VerificationResult
from gui.controllers.case_files import CaseFileController
from gui.controllers.export_dialogs import ExportDialogs
from gui.controllers.exports import ExportController
from gui.controllers.pins import PinController
from gui.dialogs.manager import DialogManager
from gui.full_screen import FullScreenController
from gui.menus import Menus
from gui.pages.start_page import StartPage
from gui.pages.workbench import Workbench
from gui.session.session import Session
from gui.settings import open_settings
from gui.shortcuts import ShortcutFilter
from gui.toolbar import Toolbar
from gui.widgets.dropped_paths import get_dropped_paths
from gui.widgets.error_bar import ErrorBar
from gui.widgets.factories import create_column, create_container, create_label
from gui.widgets.prompts import prompt_choice
from gui.widgets.task_progress import TaskProgressWidget
from gui.workers.context import WorkerContext
from gui.workers.task import Task, create_single_step
from gui.workers.thread import WorkerThread

_STATUS_MESSAGE_TIMEOUT_MS = 12_000
_DEFAULT_SIZE_PX = (1360, 700)
_DTYPE_PATTERN = re.compile(r", b?float\d+( and int8)?")


class MainWindow(QMainWindow):
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._is_shutting_down = False
        self.worker = WorkerThread()
        self.session = Session(self.worker)
        self.exporter = ExportController(self.session)
        self.export_dialogs = ExportDialogs(self, self.session, self.exporter)
        self.pin_controller = PinController(self, self.session)
        self.case_files = CaseFileController(
            self, self.session, self.export_dialogs.get_default_stem
        )
        self.dialogs = DialogManager(self, self.session, self.case_files.open_file)

        self.start_page = StartPage(self.case_files)
        self.workbench = Workbench(
            self.session, self.case_files.importer, self.pin_controller, self.export_dialogs
        )
        self.menus = Menus(self)
        self.toolbar = Toolbar(self.menus, self.workbench)
        self.full_screen = FullScreenController(self)
        self._shortcut_filter = ShortcutFilter(self)
        self.error_bar = ErrorBar()
        self.task_progress = TaskProgressWidget(self.worker)
        self.device_label = create_label(self.tr("Loading the models…"))
        self._page_stack = QStackedWidget()

        self._create_layout()
        self._connect_signals()
        self.setAcceptDrops(True)
        self._restore_geometry()
        self._update_widgets()

    def start_worker(self, path: Path | None = None) -> None:
        """Load the models, open `path`, and offer to resume interrupted work.

        Call this after the first paint, because importing torch takes seconds.
        """
        self.worker.start()
        self.worker.submit_task(Task(create_single_step(WorkerContext.warm_up)))
        if path:
            self.case_files.open_file(path)
        self.case_files.prompt_recovery()
        self.dialogs.reattach_training()
        self.dialogs.preload_dialogs()

    def shut_down(self) -> None:
        """Save the layout, stop the worker and close, without prompting."""
        self.full_screen.leave_full_screen()
        open_settings().setValue("geometry", self.saveGeometry())
        self._is_shutting_down = True
        self.dialogs.close_all()
        self.hide()  # Before joining the worker, which may still be writing an export.
        self.case_files.store.release_files()
        self.worker.shut_down()
        self.closed.emit()

    @override
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(get_dropped_paths(event)))

    @override
    def dropEvent(self, event: QDropEvent) -> None:
        """Open one file. Several files, or a directory, go to the batch dialog."""
        paths = get_dropped_paths(event)
        if len(paths) == 1 and not paths[0].is_dir():
            self.case_files.open_file(paths[0])
        else:
            self.dialogs.show_batch_dialog().add_paths(paths)

    @override
    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._is_shutting_down:
            event.ignore()
            self.workbench.finish_pending_edits()
            self.case_files.confirm_close(
                lambda: self.dialogs.confirm_exit_during_training(self.shut_down)
            )

    def _create_layout(self) -> None:
        layout = create_column(self.error_bar, self._page_stack, grow=self._page_stack, spacing=0)
        self.setCentralWidget(create_container(layout))
        # The pages are added last, since Qt restyles all descendants of a reparented widget.
        self._page_stack.addWidget(self.start_page)
        self._page_stack.addWidget(self.workbench)
        self.addToolBar(self.toolbar)
        self.statusBar().setSizeGripEnabled(False)
        notice_label = create_label(self.tr("A result is a lead, never an identification."))
        self.statusBar().addWidget(notice_label)
        # QStatusBar hides it during a message, but shows it again whenever its height changes.
        self.statusBar().messageChanged.connect(lambda text: notice_label.setVisible(not text))
        self.statusBar().addPermanentWidget(self.task_progress)
        self.statusBar().addPermanentWidget(self.device_label)

    def _connect_signals(self) -> None:
        self.session.changed.connect(self._update_widgets)
        self.session.error_occurred.connect(self.error_bar.show_message)
        self.session.status_message_posted.connect(self._show_status_message)
        self.case_files.store.changed.connect(self._update_widgets)
        self.case_files.store.case_opened.connect(self.workbench.show_initial_tab)
        self.case_files.importer.photo_imported.connect(self.workbench.show_initial_tab)
        self.worker.task_failed.connect(self.error_bar.show_message)
        self.worker.device_changed.connect(self._show_device_name)
        self.pin_controller.pin_verified.connect(self._show_verification_result)

    def _update_widgets(self) -> None:
        photo = self.session.state.photo
        store = self.case_files.store
        self._page_stack.setCurrentWidget(self.workbench if photo else self.start_page)
        if photo is None:
            self.full_screen.leave_full_screen()
        self.toolbar.setVisible(photo is not None and not self.full_screen.is_active)
        # Qt displays the placeholder [*] as the modified mark, and [*][*] as a literal [*].
        if document := store.path or photo:
            self.setWindowTitle(f"{document.name.replace('[*]', '[*][*]')}[*] - Likeness")
        else:
            self.setWindowTitle("Likeness[*]")
        # Even with an unchanged value, the setter waits for the window system.
        if (is_modified := store.has_unsaved_work()) != self.isWindowModified():
            self.setWindowModified(is_modified)

    def _show_status_message(self, message: str) -> None:
        self.statusBar().showMessage(message, _STATUS_MESSAGE_TIMEOUT_MS)

    def _show_device_name(self, device_name: str) -> None:
        # The numeric type means nothing to an investigator. The method report records it.
        self.device_label.setText(self.tr("Device: {}").format(_DTYPE_PATTERN.sub("", device_name)))

    def _show_verification_result(self, result: VerificationResult) -> None:
        message = f"{result.outcome[0].upper()}{result.outcome[1:]}. {result.explanation}"
        prompt_choice(self, replace_dtype_names(message), {self.tr("Close"): None})

    def _restore_geometry(self) -> None:
        self.resize(*_DEFAULT_SIZE_PX)
        if isinstance(geometry := open_settings().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
