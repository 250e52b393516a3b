"""The review dialog's panel for a batch row whose ages are doubtful."""

from datetime import date

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.age_estimates import format_age
from engine.ages import MIN_SOURCE_AGE
from engine.batch.jobs import JobRow
from engine.batch.row_ages import EnteredAges
from engine.cases.ages import parse_age
from engine.errors import UserError
from gui.batch.column_texts import localize_message
from gui.widgets.factories import create_column, create_form, create_label


class AgeReviewPanel(QWidget):
    ages_changed = Signal()

    def __init__(self, row: JobRow, reason: str) -> None:
        super().__init__()
        self._row = row
        self.ages: EnteredAges | None = None
        """None while the fields are invalid, or leave an age undetermined."""
        cells = row.table_row.cells
        self.from_age_edit = QLineEdit(cells.get("from_age", ""))
        self.from_age_edit.setPlaceholderText(self.tr("By the dates"))
        self.to_age_edit = QLineEdit(cells.get("to_age", ""))
        self.to_age_edit.setPlaceholderText(self.tr("Their age today"))
        self.from_age_edit.textChanged.connect(self._parse_fields)
        self.to_age_edit.textChanged.connect(self._parse_fields)
        self.reason_label = create_label(reason, role="caution", wrap=True)
        self.outcome_label = create_label(wrap=True)
        date_labels = {
            self.tr("Born"): cells.get("birth_date"),
            self.tr("Photo taken"): cells.get("photo_date"),
        }
        form = create_form(
            {label: create_label(text, wrap=True) for label, text in date_labels.items() if text}
            | {
                self.tr("&Age in photo"): self.from_age_edit,
                self.tr("Age to sh&ow"): self.to_age_edit,
            }
        )
        heading = create_label(self.tr("Check the ages"), "heading")
        self.setLayout(create_column(heading, self.reason_label, form, self.outcome_label))
        self._parse_fields()

    def _parse_fields(self) -> None:
        try:
            self.ages = EnteredAges(
                parse_age(
                    self.from_age_edit.text(), self.tr("The age in the photo"), MIN_SOURCE_AGE
                ),
                parse_age(self.to_age_edit.text(), self.tr("The age to show")),
            )
            resolved = self._row.parse_job(date.today(), self.ages).ages
            outcome = self.tr("The photo will be aged from {} to {}.").format(
                format_age(resolved.from_age), format_age(resolved.to_age)
            )
        except UserError as error:
            self.ages = None
            outcome = localize_message(str(error))
        self.outcome_label.setText(outcome)
        self.ages_changed.emit()
