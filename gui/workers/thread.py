"""The worker thread, which owns the models and the device and runs tasks by priority."""

import threading
from collections.abc import Callable, Generator
from functools import partial
from typing import override

from PySide6.QtCore import Qt, QThread, Signal

from engine.errors import UserError
from gui.log import describe_error
from gui.workers.context import WorkerContext
from gui.workers.task import Task


class WorkerThread(QThread):
    task_failed = Signal(str)
    activity_changed = Signal()
    device_changed = Signal(str)
    _callback_posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.active_tasks: dict[Task, int] = {}
        """The completed step count of each unfinished task. Only the GUI thread accesses it."""
        self._queue: dict[Task, Generator[object]] = {}
        self._queue_condition = threading.Condition()
        self._is_stopping = False
        self._context = WorkerContext()
        self._callback_posted.connect(self._invoke_callback, Qt.ConnectionType.QueuedConnection)

    def submit_task(self, task: Task) -> Task:
        self.cancel_channel(task.channel)
        self.active_tasks[task] = 0
        with self._queue_condition:
            self._queue[task] = task.steps(self._context)
            self._queue_condition.notify()
        self._emit_activity(task)
        return task

    def cancel_task(self, task: Task) -> None:
        if not task.is_uninterruptible:
            task.cancel_event.set()
            self.active_tasks.pop(task, None)
            self._emit_activity(task)

    def cancel_channel(self, channel: object) -> None:
        if channel is None:
            return
        for task in list(self.active_tasks):
            if task.channel == channel:
                self.cancel_task(task)

    def shut_down(self) -> None:
        """Finish the uninterruptible tasks, cancel the others, and join the thread."""
        for task in list(self.active_tasks):
            self.cancel_task(task)
        with self._queue_condition:
            self._is_stopping = True
            self._queue_condition.notify()
        self.wait()

    @override
    def run(self) -> None:
        reported_device_name = ""
        while self._run_next_step():
            device_name = self._context.get_device_name()
            if device_name != reported_device_name:
                reported_device_name = device_name
                self.device_changed.emit(device_name)
        self._context.unfreeze_objects()

    def _run_next_step(self) -> bool:
        """Wait for a task and run one step of it. Return False when the thread must exit."""
        with self._queue_condition:
            self._queue_condition.wait_for(lambda: self._queue or self._is_stopping)
            if not self._queue:
                return False
            task = min(self._queue, key=_get_scheduling_key)
            steps = self._queue[task]
        try:
            if task.cancel_event.is_set():
                steps.close()  # Runs its cleanup. next() then raises StopIteration.
            self._callback_posted.emit(partial(self._deliver_step, task, next(steps)))
            return True
        except StopIteration:
            final_callback = task.on_success
        except Exception as error:
            final_callback = partial(
                task.on_failure or self.task_failed.emit, describe_error(error)
            )
        with self._queue_condition:
            del self._queue[task]
        self._callback_posted.emit(partial(self._finish_task, task, final_callback))
        return True

    def _invoke_callback(self, callback: Callable[[], None]) -> None:
        try:
            callback()
        except UserError as error:
            self.task_failed.emit(str(error))

    def _deliver_step(self, task: Task, value: object) -> None:
        if task in self.active_tasks:
            self.active_tasks[task] += 1
            self._emit_activity(task)
            task.on_step(value)

    def _finish_task(self, task: Task, final_callback: Callable[[], object]) -> None:
        if self.active_tasks.pop(task, None) is not None:
            self._emit_activity(task)
            final_callback()

    def _emit_activity(self, task: Task) -> None:
        if task.title:
            self.activity_changed.emit()


def _get_scheduling_key(task: Task) -> tuple[bool, int, int]:
    """Order canceled tasks first, to free their resources; then by priority; then FIFO."""
    return not task.cancel_event.is_set(), task.priority, task.sequence_number
