"""A status bar widget with the title, progress and cancel button of the newest titled task."""

from PySide6.QtWidgets import QProgressBar, QWidget

from gui.session.photo_decoder import DECODE_CHANNEL
from gui.widgets.factories import create_button, create_label, create_row
from gui.workers.task import Task
from gui.workers.thread import WorkerThread


class TaskProgressWidget(QWidget):
    def __init__(self, worker: WorkerThread) -> None:
        super().__init__()
        self.setObjectName("taskProgress")  # Selects a rule in resources/style.qss.
        self._worker = worker
        self._title_label = create_label()
        self._progress_bar = QProgressBar(textVisible=False)
        self._progress_bar.setFixedSize(140, 10)
        self.cancel_button = create_button(self.tr("Cancel"), self._cancel_task)
        self.setLayout(create_row(self._title_label, self._progress_bar, self.cancel_button))
        worker.activity_changed.connect(self._update_widgets)
        self.hide()

    def _get_displayed_task(self) -> Task | None:
        return next((task for task in reversed(self._worker.active_tasks) if task.title), None)

    def _cancel_task(self) -> None:
        if task := self._get_displayed_task():
            self._worker.cancel_task(task)
            task.on_cancel()

    def _update_widgets(self) -> None:
        task = self._get_displayed_task()
        self.setVisible(task is not None)
        if task:
            self._title_label.setText(task.title)
            self._progress_bar.setRange(0, task.step_count)
            self._progress_bar.setValue(self._worker.active_tasks[task])
            # Canceling a decode would leave the session with a photo but no pixels.
            self.cancel_button.setVisible(
                not task.is_uninterruptible and task.channel != DECODE_CHANNEL
            )
