"""A unit of work for the worker thread."""

import itertools
import threading
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from gui.workers.context import WorkerContext

type TaskSteps[T] = Callable[[WorkerContext], Generator[T]]
"""A generator function. The task can be canceled or preempted at each yield."""


class Priority(IntEnum):
    """Lower values run first."""

    PREVIEW = 0
    NORMAL = 1
    TILES = 2
    BACKGROUND = 3


@dataclass(frozen=True, eq=False)
class Task:
    """`steps` runs on the worker thread. The callbacks run on the GUI thread, unless canceled."""

    steps: TaskSteps[Any]
    on_step: Callable[[Any], object] = lambda _value: None
    """Receives each yielded value."""
    on_success: Callable[[], object] = lambda: None
    on_failure: Callable[[str], object] | None = None
    """Receives the error message. If None, the main window's error bar shows it."""
    on_cancel: Callable[[], object] = lambda: None
    """Called only when the user cancels the task from the status bar."""
    priority: Priority = Priority.NORMAL
    channel: object = None
    """Submitting a task cancels the active tasks with an equal channel, unless it is None."""
    title: str = ""
    """The status bar shows the progress of a task that has a title."""
    step_count: int = 0
    """The total number of steps, or 0 if unknown."""
    is_uninterruptible: bool = False
    """If True, cancellation is ignored and shutdown waits for the task."""
    sequence_number: int = field(default_factory=itertools.count().__next__)
    cancel_event: threading.Event = field(default_factory=threading.Event)


def create_single_step[T](function: Callable[[WorkerContext], T]) -> TaskSteps[T]:
    """Return steps that yield the result of `function` once."""

    def yield_result(context: WorkerContext) -> Generator[T]:
        yield function(context)

    return yield_result
