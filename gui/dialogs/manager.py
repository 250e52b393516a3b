"""Creates each modeless dialog on first use, and reuses the instance afterwards."""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import Concatenate, cast

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QDialog, QWidget

from gui.dialogs.due_dialog import DueDialog
from gui.dialogs.manual_dialog import ManualDialog
from gui.dialogs.models_dialog import ModelsDialog
from gui.dialogs.unit_profile_dialog import UnitProfileDialog
from gui.session.session import Session
from gui.widgets.prompts import prompt_choice
from gui.wizard.last_run import get_last_run
from gui.workers.context import WorkerContext
from gui.workers.task import Priority, Task
lazy from gui.dialogs.batch_dialog import BatchDialog
lazy from gui.wizard.wizard import TrainingWizard  # Imports pyqtgraph, which is slow to load.


class DialogManager(QObject):
    def __init__(
        self, window: QWidget, session: Session, open_case: Callable[[Path], None]
    ) -> None:
        super().__init__(window)
        self._window = window
        self._session = session
        self._open_case = open_case
        self._dialogs_by_class: dict[object, QDialog] = {}

    def preload_dialogs(self) -> None:
        """Resolve the lazy imports on the worker. A first use would block the GUI thread."""

        def import_dialogs(_context: WorkerContext) -> Generator[type[QDialog]]:
            yield BatchDialog
            yield TrainingWizard

        self._session.worker.submit_task(Task(import_dialogs, priority=Priority.BACKGROUND))

    def show_batch_dialog(self) -> BatchDialog:
        return self._show_dialog(BatchDialog, self._session)

    def show_due_dialog(self) -> DueDialog:
        return self._show_dialog(DueDialog, self._session.worker, self._open_case)

    def show_models_dialog(self) -> ModelsDialog:
        return self._show_dialog(ModelsDialog, self._session)

    def show_unit_profile(self) -> None:
        UnitProfileDialog(self._session, self._window).open()  # Modal, and deleted when it closes.

    def show_manual(self) -> ManualDialog:
        return self._show_dialog(ManualDialog)

    def show_wizard(self) -> TrainingWizard:
        return self._show_dialog(TrainingWizard, self._session)

    def reattach_training(self) -> None:
        """Show the wizard if the last training run is still running or was interrupted."""
        run = get_last_run()
        if run and run.read_state().status in ("running", "interrupted"):
            self.show_wizard()

    def confirm_exit_during_training(self, on_confirm: Callable[[], None]) -> None:
        """Call `on_confirm`, after a prompt that can cancel it if a training process is running."""
        run = get_last_run()
        if run is None or not run.is_training():
            on_confirm()
            return

        def stop_training_and_exit() -> None:
            run.stop_file.touch()
            on_confirm()

        prompt_choice(
            self._window,
            self.tr("A model is training. It can carry on without this window."),
            {
                self.tr("Carry on training"): on_confirm,
                self.tr("Stop and save"): stop_training_and_exit,
                self.tr("Cancel"): None,
            },
        )

    def close_all(self) -> None:
        for dialog in self._dialogs_by_class.values():
            dialog.reject()

    def _show_dialog[Dialog: QDialog, **Parameters](
        self,
        dialog_class: Callable[Concatenate[QWidget, Parameters], Dialog],
        *args: Parameters.args,
        **kwargs: Parameters.kwargs,
    ) -> Dialog:
        if dialog_class not in self._dialogs_by_class:
            self._dialogs_by_class[dialog_class] = dialog_class(self._window, *args, **kwargs)
        dialog = cast(Dialog, self._dialogs_by_class[dialog_class])
        dialog.show()
        dialog.raise_()
        return dialog
