"""The wizard page that shows a run's progress, and pauses, resumes and stops it."""

from datetime import timedelta
from typing import override

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QPlainTextEdit, QProgressBar, QTabWidget

from engine.io.atomic_write import translate_write_errors
from gui.widgets.factories import (
    create_button,
    create_column,
    create_label,
    create_row,
    set_optional_text,
)
from gui.wizard.history import MetricHistory
from gui.wizard.messages import localize_message
from gui.wizard.plots import MetricPlots
from gui.wizard.polling_page import PollingPage
from gui.wizard.process import CommandProcess, read_log_tail
from gui.wizard.request import build_resume_argv
from gui.wizard.sample_browser import SampleBrowser
from training.run_directory import RunDirectory, RunStatus, StatsRecord

_PROGRESS_BAR_MAXIMUM = 1000
_CHUNK_INTERVAL_MS = 10


class MonitorPage(PollingPage):
    state_polled = Signal()
    """Emitted after each update of `is_training`."""
    training_ended = Signal()
    """Emitted when a running trainer finishes, or exits after "Stop and save"."""

    def __init__(self) -> None:
        super().__init__()
        self.run: RunDirectory | None = None
        self.process: CommandProcess | None = None
        """None if another window or a terminal started the trainer."""
        self.is_training = False
        self._is_stop_requested = False
        self._should_finish_after_stop = False

        self.status_label = create_label(role="heading")
        self.progress_label = create_label()
        self.warning_label = create_label(role="caution", wrap=True)
        self.plots = MetricPlots()
        self.sample_browser = SampleBrowser()
        self._log_view = QPlainTextEdit(readOnly=True)
        self._log_view.setAccessibleName(self.tr("Log"))
        self.tabs = QTabWidget()
        self.tabs.addTab(self.plots, self.tr("Figures"))
        self.tabs.addTab(self.sample_browser, self.tr("Samples"))
        self.tabs.addTab(self._log_view, self.tr("Log"))

        self._progress_bar = QProgressBar(maximum=_PROGRESS_BAR_MAXIMUM)
        self.pause_button = create_button(
            self.tr("Pause"), self._request_stop, self.tr("Save, and free the device")
        )
        self.resume_button = create_button(self.tr("Resume"), self._resume_training)
        self.resume_halved_button = create_button(
            self.tr("Resume more gently"),
            lambda: self._resume_training(halve_batch_and_rate=True),
            self.tr("With half the faces per step, and half the learning rate"),
        )
        self.stop_button = create_button(
            self.tr("Stop and save"), lambda: self._request_stop(should_finish=True)
        )
        status_row = create_row(self.status_label, self.progress_label, grow=self.status_label)
        control_row = create_row(
            self._progress_bar,
            self.pause_button,
            self.resume_button,
            self.resume_halved_button,
            self.stop_button,
            grow=self._progress_bar,
        )
        self.setLayout(
            create_column(
                self.error_bar,
                status_row,
                self.warning_label,
                self.tabs,
                control_row,
                grow=self.tabs,
            )
        )

    def set_run(self, run: RunDirectory, process: CommandProcess | None = None) -> None:
        """Monitor `run`. `process` is its trainer, if this window started it."""
        self.run = run
        self.process = process
        self.is_training = False
        self._is_stop_requested = False
        self._should_finish_after_stop = False
        self._history = MetricHistory(run)
        self._frozen_step_count: int | None = None
        self.plots.show_series({})
        self.progress_label.clear()
        self._progress_bar.setValue(0)

    def extend_training(self, minutes: int) -> None:
        """Resume the run for `minutes` more, even if it has finished."""
        elapsed_minutes = self._history.latest_values.get("seconds", 0) / 60
        self._resume_training("--minutes", round(elapsed_minutes + minutes, 2))

    @override
    def isComplete(self) -> bool:
        return bool(self.run and not self.is_training and self.run.model_file.exists())

    @override
    def poll_process(self) -> None:
        if not (run := self.run):
            return
        was_training = self.is_training
        # A new trainer locks the run directory only after it has imported torch.
        self.is_training = bool(self.process and self.process.is_running()) or run.is_training()
        self.update_completeness()
        self.state_polled.emit()
        if self._is_stop_requested and self.is_training:
            # Repeated at every poll, because a starting trainer deletes the stop file.
            with translate_write_errors(run.stop_file):
                run.stop_file.touch()
        self._read_metrics()
        self.sample_browser.set_sample_paths(run.list_sample_files())
        log_text = localize_message(read_log_tail(run.log_file))
        if log_text != self._log_view.toPlainText():
            self._log_view.setPlainText(log_text)
        status, error_message = self._read_status(run)
        self.status_label.setText(self._format_status(status))
        set_optional_text(
            self.warning_label, localize_message(error_message) if status == "failed" else ""
        )
        self._update_buttons(run, status)
        has_ended = self._should_finish_after_stop or status == "finished"
        if was_training and self.isComplete() and has_ended:
            self.training_ended.emit()

    def _read_metrics(self) -> None:
        """Show the next chunk of `stats.jsonl`, and schedule a read of the one after it."""
        if not self._history.read_next_chunk():
            return
        self.plots.show_series(self._history.series)
        self._show_progress(self._history.latest_values)
        QTimer.singleShot(_CHUNK_INTERVAL_MS, self, self._read_metrics)

    def _show_progress(self, stats: StatsRecord) -> None:
        self._progress_bar.setValue(round(_PROGRESS_BAR_MAXIMUM * stats["progress"]))
        if not (elapsed_seconds := stats["seconds"]):
            return
        total_seconds = elapsed_seconds / max(stats["progress"], 1e-5)
        remaining_time = timedelta(seconds=round(total_seconds - elapsed_seconds))
        faces_per_second = stats["faces"] / elapsed_seconds
        template = self.tr(
            "Step {:,}   ·   {:.1f} faces a second   ·   {} left   ·   {:,} MB in use"
        )
        self.progress_label.setText(
            template.format(stats["step"], faces_per_second, remaining_time, stats["memory_mb"])
        )

    def _read_status(self, run: RunDirectory) -> tuple[RunStatus, str]:
        """Return the status and error message, including failures that `state.json` lacks."""
        state = run.read_state()
        if self.is_training:
            return state.status, ""
        error_message = state.message or (self.process.get_error_message() if self.process else "")
        if error_message and state.status != "interrupted":
            return "failed", error_message
        return state.status, ""

    def _format_status(self, status: RunStatus) -> str:
        if self.is_training:
            if self._is_stop_requested:
                return self.tr("Saving…")
            return self._format_training_phase() if status == "running" else self.tr("Starting…")
        match status:
            case "stopped":
                return self.tr("Paused")
            case "finished":
                return self.tr("Finished")
            case "failed":
                return self.tr("Training failed")
            case _:
                return self.tr("Training was cut off. It resumes from its last checkpoint.")

    def _format_training_phase(self) -> str:
        if self._frozen_step_count is None and self.run and self.run.config_file.exists():
            self._frozen_step_count = self.run.read_config().frozen_step_count
        if self._history.latest_values.get("step", 0) < (self._frozen_step_count or 0):
            return self.tr("Warming up until step {:,}").format(self._frozen_step_count)
        return self.tr("Training")

    def _update_buttons(self, run: RunDirectory, status: RunStatus) -> None:
        can_resume = not self.is_training and status != "finished" and run.config_file.exists()
        can_stop = self.is_training and not self._is_stop_requested
        self.pause_button.setVisible(self.is_training)
        self.pause_button.setEnabled(can_stop)
        self.stop_button.setEnabled(can_stop)
        self.resume_button.setVisible(can_resume)
        self.resume_halved_button.setVisible(can_resume and status == "failed")

    def _request_stop(self, *, should_finish: bool = False) -> None:
        self._is_stop_requested = True
        self._should_finish_after_stop = should_finish
        self.refresh_page()

    def _resume_training(self, *extra_argv: object, halve_batch_and_rate: bool = False) -> None:
        if not (run := self.run):
            return
        with self.report_errors():
            argv = build_resume_argv(run, halve_batch_and_rate=halve_batch_and_rate)
            self.set_run(run, CommandProcess(run.log_file, *argv, *extra_argv))
            self.poll_process()
