"""The wizard page that compares the new model with the old one, and adds it to the library."""

from dataclasses import replace
from pathlib import Path
from typing import override

from PySide6.QtCore import Signal
from PySide6.QtGui import QImage

from gui.dialogs.models_dialog import create_model_import_task
from gui.session.session import Session
from gui.widgets.factories import create_button, create_column, create_label, create_row
from gui.wizard.comparison_panel import ComparisonPanel
from gui.wizard.messages import localize_message
from gui.wizard.monitor_page import MonitorPage
from gui.wizard.polling_page import PollingPage
from gui.wizard.process import TemporaryProcess
from gui.wizard.request import get_run_device
from training.comparison_report import ComparisonReport, list_sheet_paths, read_report

_EXTENSION_MINUTES = 30


class FinishPage(PollingPage):
    extension_requested = Signal(int)
    """The number of minutes to add to the run."""

    def __init__(self, session: Session, monitor_page: MonitorPage) -> None:
        super().__init__()
        self._session = session
        self._monitor_page = monitor_page
        self._process: TemporaryProcess | None = None
        self.report: ComparisonReport | None = None
        self.comparison_panel = ComparisonPanel()
        self.message_label = create_label(wrap=True)
        self.extend_button = create_button(
            self.tr("Train for {} more minutes").format(_EXTENSION_MINUTES),
            lambda: self.extension_requested.emit(_EXTENSION_MINUTES),
        )
        self.add_button = create_button(
            self.tr("Add to the library"), self._add_to_library, role="primary"
        )
        action_row = create_row(
            self.message_label, self.extend_button, self.add_button, grow=self.message_label
        )
        self.setLayout(
            create_column(
                self.error_bar, self.comparison_panel, action_row, grow=self.comparison_panel
            )
        )

    @override
    def initializePage(self) -> None:
        self.report = None
        self.add_button.setEnabled(False)
        self.message_label.clear()

    @override
    def start_process(self) -> None:
        run = self._monitor_page.run
        if self.report or not run:
            return
        self.comparison_panel.show_progress()
        with self.report_errors():
            self._process = TemporaryProcess("compare", run.path, "--device", get_run_device(run))

    @override
    def stop_process(self) -> None:
        if self._process:
            self._process.discard_process()
        self._process = None

    @override
    def poll_process(self) -> None:
        process, run = self._process, self._monitor_page.run
        if not (process and run) or process.is_running():
            return
        if error_message := process.get_error_message():
            samples = _load_images(run.list_sample_files()[-1:])
            self.comparison_panel.show_failure(localize_message(error_message), samples)
        else:
            self.report = read_report(process.output_directory)
            sheets = _load_images(list_sheet_paths(process.output_directory))
            self.comparison_panel.show_report(self.report, sheets)
        self.stop_process()
        is_identical = self.report is not None and self.report.verdict == "identical"
        self.add_button.setEnabled(not is_identical)
        self.message_label.setText(self.tr("There is no new model to add.") if is_identical else "")

    def _add_to_library(self) -> None:
        run = self._monitor_page.run
        assert run
        task = create_model_import_task(
            self._session, run.model_file, run.path.name, self.error_bar
        )
        self._session.worker.submit_task(replace(task, on_step=self._show_model_added))

    def _show_model_added(self, _model_name: str) -> None:
        self.add_button.setEnabled(False)
        self.message_label.setText(
            self.tr("Added. Choose it under Model. The default has not changed.")
        )


def _load_images(paths: list[Path]) -> list[QImage]:
    return [QImage(str(path)) for path in paths]
