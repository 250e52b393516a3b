"""The verdict, figures and pictures of a comparison between a run's model and its baseline."""

from collections.abc import Sequence

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QGridLayout, QProgressBar, QWidget

from gui.widgets.factories import (
    STRETCH,
    create_column,
    create_container,
    create_label,
    create_row,
    create_tool_button,
)
from gui.widgets.zoom_view import ZoomView
from gui.wizard.comparison_texts import describe_method, describe_verdict, format_metric_cells
from training.comparison_report import ComparisonReport

_METRIC_COUNT = 2


class ComparisonPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._sheets: Sequence[QImage] = ()
        self._sheet_index = 0
        self.headline_label = create_label(role="heading", wrap=True)
        self.explanation_label = create_label(wrap=True)
        self._progress_bar = QProgressBar(maximum=0, textVisible=False)
        self._method_label = create_label(role="hint", wrap=True)
        self.view = ZoomView(self.tr("The old and the new model's results"))
        self._position_label = create_label()
        self.previous_button = create_tool_button(
            self.tr("Previous face"),
            "chevron-left",
            lambda: self._show_sheet(self._sheet_index - 1),
        )
        self.next_button = create_tool_button(
            self.tr("Next face"), "chevron-right", lambda: self._show_sheet(self._sheet_index + 1)
        )
        self._pager = create_container(
            create_row(
                STRETCH, self.previous_button, self._position_label, self.next_button, STRETCH
            )
        )
        self._figures = self._create_figures()
        self.setLayout(
            create_column(
                self.headline_label,
                self.explanation_label,
                self._progress_bar,
                self._figures,
                self.view,
                self._pager,
                grow=self.view,
            )
        )

    def show_progress(self) -> None:
        explanation = self.tr("Both models are ageing the same photos. This takes about a minute.")
        self._show_content(self.tr("Comparing the new model with the old one…"), explanation, ())
        self._progress_bar.show()

    def show_failure(self, message: str, samples: Sequence[QImage]) -> None:
        """Show `message`, and the `samples` that the run itself wrote."""
        self._show_content(self.tr("The models could not be compared"), message, samples)

    def show_report(self, report: ComparisonReport, sheets: Sequence[QImage]) -> None:
        self._show_content(*describe_verdict(report), sheets)
        for labels, metric in zip(self.cell_labels, report.metrics, strict=True):
            for label, text in zip(labels, format_metric_cells(metric), strict=True):
                label.setText(text)
        self._method_label.setText(describe_method(report))
        self._figures.show()

    def _create_figures(self) -> QWidget:
        headings = "", self.tr("Old model"), self.tr("New model"), self.tr("Change"), ""
        self.cell_labels = [[create_label() for _ in headings] for _ in range(_METRIC_COUNT)]
        grid = QGridLayout()
        grid.setHorizontalSpacing(28)
        grid.setVerticalSpacing(3)
        rows = [[create_label(heading, "hint") for heading in headings], *self.cell_labels]
        for row_index, labels in enumerate(rows):
            for column_index, label in enumerate(labels):
                grid.addWidget(label, row_index, column_index)
        grid.setColumnStretch(len(headings) - 1, 1)
        return create_container(create_column(grid, self._method_label, margin=8), role="card")

    def _show_content(self, headline: str, explanation: str, sheets: Sequence[QImage]) -> None:
        self.headline_label.setText(headline)
        self.explanation_label.setText(explanation)
        self._progress_bar.hide()
        self._figures.hide()
        self._sheets = sheets
        self._pager.setVisible(len(sheets) > 1)
        self._show_sheet(0)

    def _show_sheet(self, index: int) -> None:
        count = len(self._sheets)
        self._sheet_index = index % max(count, 1)
        self._position_label.setText(self.tr("Face {} of {}").format(self._sheet_index + 1, count))
        self.view.set_image(self._sheets[self._sheet_index] if count else None)
