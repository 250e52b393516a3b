"""The commit page: it sets the duration, device and hyperparameters, and starts the trainer."""

import math
from pathlib import Path
from typing import override

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from engine.io.file_names import find_unused_path
from engine.paths import get_user_directory
from gui.widgets.combos import create_device_combo
from gui.widgets.factories import (
    STRETCH,
    create_button,
    create_column,
    create_combo,
    create_container,
    create_form,
    create_label,
    create_row,
    create_scroll_area,
    set_combo_items,
    set_optional_text,
)
from gui.widgets.prompts import prompt_open_file
from gui.wizard.hyperparameter_form import HyperparameterForm
from gui.wizard.messages import localize_message
from gui.wizard.polling_page import PollingPage
from gui.wizard.process import CommandProcess, TemporaryProcess
from gui.wizard.request import FINE_TUNE, TrainingRequest
from training.config import ABLATIONS
from training.run_directory import RunDirectory, StatsRecord

_DEFAULT_MINUTES = 30
_TIMING_RUN_MINUTES = 0.15
_MIN_RECOMMENDED_STEPS = {FINE_TUNE: 800, "tuned": 3000, "paper": 10_000}


def compute_seconds_per_step(records: list[StatsRecord]) -> float:
    """Return the mean step time, excluding the slow first steps if `records` covers later ones."""
    first, last = records[0], records[-1]
    if first["step"] == last["step"]:
        return last["seconds"] / last["step"]
    return (last["seconds"] - first["seconds"]) / (last["step"] - first["step"])


class SettingsPage(PollingPage):
    training_started = Signal(RunDirectory, CommandProcess)

    def __init__(self, request: TrainingRequest) -> None:
        super().__init__()
        self.setCommitPage(True)
        self._request = request
        self._timing_process: TemporaryProcess | None = None
        self.seconds_per_step: float | None = None
        """None until a timing run succeeds."""

        self.name_field = QLineEdit(self.tr("My model"))
        self.name_field.textChanged.connect(self.update_completeness)
        self.minutes_field = QSpinBox(suffix=self.tr(" min"))
        self.minutes_field.setRange(1, 100_000)
        self.minutes_field.setValue(_DEFAULT_MINUTES)
        self.minutes_field.valueChanged.connect(self._show_estimate)
        self._device_combo = create_device_combo()
        self._device_combo.activated.connect(self.start_process)
        self.device_label = create_label(wrap=True)
        self.estimate_label = create_label(wrap=True)
        self.warning_label = create_label(role="caution", wrap=True)
        self.advanced_check_box = QCheckBox(self.tr("Ad&vanced"))
        advanced_panel = self._create_advanced_panel()
        self.advanced_check_box.toggled.connect(advanced_panel.setVisible)

        basic_form = create_form(
            {
                self.tr("Na&me"): self.name_field,
                self.tr("&Time"): self.minutes_field,
                self.tr("&Device"): self._device_combo,
            }
        )
        basic_column = create_column(
            basic_form,
            self.device_label,
            self.estimate_label,
            self.warning_label,
            self.advanced_check_box,
            STRETCH,
        )
        basic_column.setSpacing(12)
        panel_row = create_row(
            create_container(basic_column, 380), create_container(create_column(advanced_panel))
        )
        self.setLayout(create_column(self.error_bar, panel_row, grow=panel_row))
        advanced_panel.hide()

    @override
    def initializePage(self) -> None:
        request = self._request
        titles = {
            "cain-layer": self.tr("The CAIN layer"),
            "slope": self.tr("The slope discriminator"),
            "editing-module": self.tr("The age editing module"),
            "decoupler": self.tr("The decoupler"),
            "din": self.tr("The DIN layer"),
            "cbam": self.tr("Attention (CBAM)"),
        }
        ablations = {name: titles[name] for name in ABLATIONS[request.family]}
        set_combo_items(self.ablation_combo, {"": self.tr("Nothing")} | ablations, request.ablation)
        self._architecture_form.setRowVisible(self.ablation_combo, not request.is_fine_tuning)
        self._architecture_form.setRowVisible(self.identity_combo, request.supports_facenet)
        self.hyperparameter_form.show_config(request.config_class, request.overrides)

    @override
    def isComplete(self) -> bool:
        return bool(self.name_field.text().strip())

    @override
    def validatePage(self) -> bool:
        """Start the trainer. Return False, with a message in `error_bar`, if that fails."""
        with self.report_errors():
            self._request.validate_overrides()
            self.stop_process()
            path = find_unused_path(get_user_directory("runs"), self.name_field.text(), "")
            run = RunDirectory(path)
            minutes = self.minutes_field.value()
            argv = [*self._request.build_argv(), "--minutes", minutes, "--out", path]
            self.training_started.emit(run, CommandProcess(run.log_file, *argv))
            return True
        return False

    @override
    def start_process(self) -> None:
        """Start a short training run that measures the step time, replacing any earlier one."""
        self.stop_process()
        self.seconds_per_step = None
        self._request.device = self._device_combo.currentData()
        self._request.ablation = self.ablation_combo.currentData()
        self.estimate_label.clear()
        set_optional_text(self.warning_label, "")
        with self.report_errors():
            argv = self._request.build_argv(is_timing_run=True)
            self._timing_process = TemporaryProcess(*argv, "--minutes", _TIMING_RUN_MINUTES)
            self.estimate_label.setText(self.tr("Timing a few real steps. You need not wait."))

    @override
    def stop_process(self) -> None:
        if self._timing_process:
            self._timing_process.discard_process()
        self._timing_process = None

    @override
    def poll_process(self) -> None:
        if not (process := self._timing_process):
            return
        is_running = process.is_running()
        timing_run = RunDirectory(process.output_directory)
        if (state := timing_run.read_state()).device:
            template = self.tr("{}, with {:.0f} GB of memory.")
            self.device_label.setText(
                template.format(localize_message(state.device), state.device_gigabytes)
            )
        if is_running:
            return
        if error_message := process.get_error_message():
            self.estimate_label.clear()
            set_optional_text(self.warning_label, localize_message(error_message))
        else:
            records, _ = timing_run.read_stats()
            self.seconds_per_step = compute_seconds_per_step(records)
            self._show_estimate()
        self.stop_process()

    def _create_advanced_panel(self) -> QWidget:
        self.ablation_combo = create_combo({})
        self.ablation_combo.activated.connect(self.start_process)
        self.identity_combo = create_combo(
            {
                "": self.tr("The built-in face analyser"),
                "file": self.tr("FaceNet, from a file…"),
                "download": self.tr("FaceNet: download 107 MB from GitHub"),
            }
        )
        self.identity_combo.activated.connect(self._select_identity_network)
        self._architecture_form = create_form(
            {
                self.tr("Leave out"): self.ablation_combo,
                self.tr("Identity network"): self.identity_combo,
            }
        )
        self.hyperparameter_form = HyperparameterForm()
        self.hyperparameter_form.value_changed.connect(self._set_override)
        measure_button = create_button(self.tr("Measure again"), self.start_process)
        return create_scroll_area(
            create_column(
                self._architecture_form,
                self.hyperparameter_form,
                create_row(measure_button, STRETCH),
                STRETCH,
            )
        )

    def _set_override(self, name: str, value: float) -> None:
        self._request.overrides[name] = value

    def _show_estimate(self) -> None:
        if not self.seconds_per_step:
            return
        step_count = 60 * self.minutes_field.value() / self.seconds_per_step
        estimate = self.tr(
            "A step takes {:.2f} seconds here, so this time allows about {:,.0f} steps."
        ).format(self.seconds_per_step, step_count)
        if self.device_label.text().startswith("CPU"):
            estimate += self.tr(
                " A CPU can fine-tune a model in half an hour, or train a fresh tuned one in a few "
                "hours. A paper preset would take weeks."
            )
        self.estimate_label.setText(estimate)
        min_step_count = _MIN_RECOMMENDED_STEPS[self._request.starting_point]
        warning = ""
        if step_count < min_step_count:
            min_minutes = math.ceil(min_step_count * self.seconds_per_step / 60)
            template = self.tr("That is too few to be of use. Allow {:,} minutes or more.")
            warning = template.format(min_minutes)
            if self._request.is_fine_tuning:
                warning += self.tr(" A short run is all warm-up, and leaves the model unchanged.")
        set_optional_text(self.warning_label, warning)

    def _select_identity_network(self) -> None:
        source = self.identity_combo.currentData()
        self._request.facenet_path = None
        self._request.should_download_facenet = source == "download"
        if source == "file":
            # The face analyzer remains selected if the file dialog is canceled.
            self.identity_combo.setCurrentIndex(0)
            prompt_open_file(
                self, self.tr("FaceNet's weights"), "PyTorch (*.pt)", self._set_facenet_path
            )
        else:
            self.start_process()

    def _set_facenet_path(self, path: Path) -> None:
        self._request.facenet_path = path
        self.identity_combo.setCurrentIndex(self.identity_combo.findData("file"))
        self.start_process()
