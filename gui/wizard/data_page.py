"""The wizard page that selects the datasets and summarizes the output of `likeness scan`."""

import re
from pathlib import Path
from typing import override

import pyqtgraph
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QProgressBar

from engine.ages import AGE_GROUPS
from gui.widgets.factories import (
    create_button,
    create_column,
    create_container,
    create_form,
    create_label,
    create_row,
    set_optional_text,
)
from gui.widgets.prompts import prompt_directory, prompt_open_file
from gui.widgets.text_table import TextTable
from gui.widgets.zoom_view import ZoomView
from gui.wizard.messages import localize_message
from gui.wizard.plots import create_plot
from gui.wizard.polling_page import PollingPage
from gui.wizard.process import TemporaryProcess
from gui.wizard.request import TrainingRequest
from training.scan_directory import MIN_GROUP_SIZE, ScanDirectory, ScanReport

_DEFAULT_GROUP_STARTS = (0, *(start for start, _ in AGE_GROUPS[1:]))
_FEMALE_COLOR = "#f2a541"
_MALE_COLOR = "#3d9fef"
_BAR_WIDTH_YEARS = 0.5


def parse_group_starts(text: str) -> list[int]:
    """Return the sorted unique ages in a list such as "0, 13, 20", or [] if `text` is invalid."""
    if not re.fullmatch(r"[\s,;]*([0-9]{1,2}([\s,;]+|$))+", text):
        return []
    return sorted({int(age) for age in re.findall("[0-9]+", text)})


class DataPage(PollingPage):
    def __init__(self, request: TrainingRequest) -> None:
        super().__init__()
        self._request = request
        self._report = ScanReport()
        self._scan_process: TemporaryProcess | None = None

        self.dataset_list = QListWidget()
        self.dataset_list.setAccessibleName(self.tr("Folders and zips"))
        self.dataset_list.setFixedHeight(64)
        dialog_title = self.tr("Labelled photos")
        self.add_directory_button = create_button(
            self.tr("Add a folder…"), lambda: prompt_directory(self, dialog_title, self.add_dataset)
        )
        add_zip_button = create_button(
            self.tr("Add a zip…"),
            lambda: prompt_open_file(self, dialog_title, "Zip (*.zip)", self.add_dataset),
        )
        self.remove_button = create_button(self.tr("Remove"), self._remove_dataset)
        self.numbered_ages_box = QCheckBox(self.tr("N&umbered folders are ages"))
        self.numbered_ages_box.setToolTip(
            self.tr("Tick this only if a folder named 25 holds people aged 25")
        )
        self.numbered_ages_box.toggled.connect(self._set_numbered_ages)
        button_column = create_column(
            create_row(self.add_directory_button, add_zip_button, self.remove_button),
            self.numbered_ages_box,
        )

        self._progress_bar = QProgressBar()
        self.summary_label = create_label(wrap=True)
        self.warning_label = create_label(role="caution", wrap=True)
        self._histogram = create_plot(self.tr("Age"), self.tr("Faces by age"))
        self._histogram.addLegend(offset=(-10, 10))
        self._skipped_table = TextTable(
            self.tr("Skipped"), {self.tr("Skipped photo"): 170, self.tr("Why"): 0}
        )
        self._sample_view = ZoomView(self.tr("Aligned samples"))
        self._sample_view.setMinimumHeight(90)
        self._sample_view.setMaximumHeight(100)

        self.groups_field = QLineEdit(", ".join(map(str, _DEFAULT_GROUP_STARTS)))
        self.groups_field.setToolTip(self.tr("Small groups are drawn from more often"))
        self.groups_field.textEdited.connect(self._update_groups)
        self._groups_form = create_form({self.tr("Age &groups start at"): self.groups_field})

        report_row = create_row(
            create_container(create_column(self._histogram), 420),
            self._skipped_table,
            grow=self._skipped_table,
        )
        self.setLayout(
            create_column(
                self.error_bar,
                create_row(self.dataset_list, button_column, grow=self.dataset_list),
                self._progress_bar,
                self.summary_label,
                report_row,
                self._sample_view,
                self._groups_form,
                self.warning_label,
                grow=report_row,
            )
        )

    def add_dataset(self, path: Path) -> None:
        if path not in self._request.dataset_paths:
            self._request.dataset_paths.append(path)
            self._restart_scan()

    @override
    def initializePage(self) -> None:
        self._groups_form.setRowVisible(self.groups_field, self._request.supports_groups)
        self._update_groups()

    @override
    def isComplete(self) -> bool:
        has_valid_groups = bool(self._request.group_starts) or not self._request.supports_groups
        return self._report.is_finished and has_valid_groups

    @override
    def start_process(self) -> None:
        if not self._report.is_finished:
            self._restart_scan()

    @override
    def stop_process(self) -> None:
        if self._scan_process:
            self._scan_process.discard_process()
        self._scan_process = None
        self._progress_bar.hide()

    @override
    def poll_process(self) -> None:
        if not (process := self._scan_process):
            return
        # The report is final only if the process had exited before it was read.
        is_running = process.is_running()
        scan_directory = ScanDirectory(process.output_directory)
        report = scan_directory.read_report()
        self._progress_bar.setRange(0, report.total_count)
        self._progress_bar.setValue(report.processed_count)
        if is_running:
            return
        if report.is_finished:
            self._show_report(report, QImage(str(scan_directory.samples_path)))
        else:
            self.summary_label.setText(self.tr("This data cannot be used."))
            set_optional_text(self.warning_label, localize_message(process.get_error_message()))
        self.stop_process()

    def _set_numbered_ages(self, is_checked: bool) -> None:
        self._request.has_numbered_ages = is_checked
        self._restart_scan()

    def _remove_dataset(self) -> None:
        """Remove the selected dataset, or the last one (row -1) if none is selected."""
        if self._request.dataset_paths:
            del self._request.dataset_paths[self.dataset_list.currentRow()]
            self._restart_scan()

    def _restart_scan(self) -> None:
        self.stop_process()
        dataset_paths = self._request.dataset_paths
        self.dataset_list.clear()
        self.dataset_list.addItems([str(path) for path in dataset_paths])
        self._show_report(ScanReport(), None)
        self.summary_label.setText(
            self.tr(
                "Add photos with a spreadsheet of photo, age and sex, or with a folder for each "
                "age group or sex. UTKFace, FG-NET, CACD, FairFace and CelebA are read as they "
                "come."
            )
        )
        if not dataset_paths:
            return
        with self.report_errors():
            self._scan_process = TemporaryProcess("scan", *self._request.build_data_argv())
            self.summary_label.setText(
                self.tr("Finding and aligning the faces. This is done only once.")
            )
            self._progress_bar.setRange(0, 0)
            self._progress_bar.show()

    def _show_report(self, report: ScanReport, sample_image: QImage | None) -> None:
        self._report = report
        self._sample_view.set_image(sample_image)
        self._skipped_table.set_rows(report.skipped)
        self._draw_histogram(report)
        summary = self.tr("Faces: {:,}. Skipped: {:,}. Labels from: {}.").format(
            report.face_count, len(report.skipped), ", ".join(report.layouts)
        )
        for attribute, face_count in report.model_labeled_counts.items():
            summary += self.tr(" The {} of {:,} is model-labelled.").format(attribute, face_count)
        self.summary_label.setText("\n".join([summary, *map(localize_message, report.notes)]))
        self._update_groups()

    def _draw_histogram(self, report: ScanReport) -> None:
        self._histogram.clear()
        female_counts, male_counts = report.counts_by_age
        for name, counts, color, x_offset in (
            (self.tr("Female"), female_counts, _FEMALE_COLOR, 0),
            (self.tr("Male"), male_counts, _MALE_COLOR, _BAR_WIDTH_YEARS),
        ):
            if counts:
                bars = pyqtgraph.BarGraphItem(
                    x0=[age + x_offset for age in range(len(counts))],
                    height=counts,
                    width=_BAR_WIDTH_YEARS,
                    brush=color,
                    pen=color,
                    name=name,
                )
                self._histogram.addItem(bars)
        self._histogram.enableAutoRange()

    def _update_groups(self) -> None:
        self._request.group_starts = parse_group_starts(self.groups_field.text())
        set_optional_text(self.warning_label, self._format_group_warning())
        self.update_completeness()

    def _format_group_warning(self) -> str:
        """Return a warning about invalid or undersized age groups, or "" if there are none."""
        if not self._request.supports_groups:
            return ""
        if not self._request.group_starts:
            return self.tr("Give the first age of each group, such as 0, 13, 20, 40.")
        if not self._report.is_finished:
            return ""
        small_groups = [
            f"{name} ({face_count})"
            for name, face_count in self._report.count_by_group(self._request.group_starts)
            if face_count < MIN_GROUP_SIZE
        ]
        if not small_groups:
            return ""
        template = self.tr("These groups have under {} faces, and will be learnt poorly: {}.")
        return template.format(MIN_GROUP_SIZE, ", ".join(small_groups))
