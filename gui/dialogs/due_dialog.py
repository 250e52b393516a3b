"""A dialog that lists the cases in a directory by the due date of their next progression."""

from collections.abc import Callable, Generator
from datetime import date
from pathlib import Path

from PySide6.QtWidgets import QDialog, QWidget

from engine.age_estimates import format_age
from engine.cases.due import DueStatus, iter_due_statuses
from gui.widgets.factories import create_button, create_column, create_label, create_row
from gui.widgets.prompts import prompt_directory
from gui.widgets.text_table import TextTable
from gui.workers.context import WorkerContext
from gui.workers.task import Priority, Task
from gui.workers.thread import WorkerThread


class DueDialog(QDialog):
    def __init__(
        self, parent: QWidget, worker: WorkerThread, open_case: Callable[[Path], None]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(self.tr("Cases that are due"))
        self._worker = worker
        self._open_case = open_case
        self._statuses: list[DueStatus] = []

        schedule_text = self.tr(
            "A progression is due two years after the person went missing, "
            "then every two years to age 18, and every five years after."
        )
        self.summary_label = create_label(schedule_text, wrap=True)
        self.browse_button = create_button(
            self.tr("Choose a folder…"),
            lambda: prompt_directory(self, self.tr("The folder of cases"), self.scan_directory),
            role="primary",
        )
        self.open_button = create_button(self.tr("Open case"), self._open_selected_case)
        column_widths = {
            self.tr("Case"): 200,
            self.tr("Name"): 200,
            self.tr("Last"): 100,
            self.tr("Age shown"): 90,
            self.tr("Next"): 100,
            self.tr("Standing"): 0,
        }
        self.table = TextTable(self.tr("Cases"), column_widths)
        self.table.activated.connect(self._open_selected_case)

        header = create_row(
            self.summary_label, self.browse_button, self.open_button, grow=self.summary_label
        )
        self.setLayout(create_column(header, self.table, margin=8))
        self.resize(960, 520)

    def scan_directory(self, directory: Path) -> None:
        """Read every case under `directory` on the worker thread, then fill the table."""

        def read_statuses(_: WorkerContext) -> Generator[DueStatus]:
            yield from iter_due_statuses(directory, date.today())

        statuses: list[DueStatus] = []
        task = Task(
            read_statuses,
            on_step=statuses.append,
            on_success=lambda: self._show_statuses(statuses),
            on_failure=self.summary_label.setText,
            priority=Priority.BACKGROUND,
            channel=self,
            title=self.tr("Reading the cases"),
        )
        self._worker.submit_task(task)

    def _show_statuses(self, statuses: list[DueStatus]) -> None:
        # An unreadable case has no due date, and sorts first.
        self._statuses = sorted(statuses, key=lambda status: status.due_date or date.min)
        self.table.set_rows([self._format_row(status) for status in self._statuses])
        due_count = sum(map(_is_due, statuses))
        self.summary_label.setText(self.tr("Due: {} of {} cases.").format(due_count, len(statuses)))

    def _format_row(self, status: DueStatus) -> tuple[str, ...]:
        pin = status.latest_pin
        return (
            status.path.name,
            status.name,
            str(pin.created_at.date()) if pin else "",
            format_age(pin.parameters.target_age) if pin else "",
            str(status.due_date or ""),
            status.error_message or self._format_standing(status),
        )

    def _format_standing(self, status: DueStatus) -> str:
        if status.is_outdated:
            return self.tr("Outdated: make its looks again")
        return self.tr("Due") if _is_due(status) else self.tr("Up to date")

    def _open_selected_case(self) -> None:
        if (index := self.table.get_selected_row()) is not None:
            self._open_case(self._statuses[index].path)


def _is_due(status: DueStatus) -> bool:
    return status.due_date is not None and status.due_date <= date.today()
