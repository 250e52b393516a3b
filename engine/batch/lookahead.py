"""The scheduling of a batch's loading and rendering across threads.

A group is all the rows of one photo, which share its detection and encoding. On the CPU, a worker
thread with its own pipeline loads and renders each small group. The calling thread renders the
others, and only their photo is loaded in advance.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from pathlib import Path

import torch

from engine.batch.planning import PlannedRow
from engine.batch.prefetching import is_overlappable, limit_render_threads
from engine.batch.row_processor import RowCompletion, RowProcessor
from engine.threads import create_executor

_MAX_WORKER_COUNT = 3  # More would contend for the GIL.
_SPARE_GROUP_COUNT = 2  # Queued beyond the workers, so that none waits for a slow group.
_MAX_GROUP_ROW_COUNT = 9  # Their images stay in memory until they are written.

type _Group = list[PlannedRow]


def render_rows(
    rows: Sequence[PlannedRow],
    processor: RowProcessor,
    create_worker_processor: Callable[[], RowProcessor],
    *,
    is_cpu: bool,
) -> Generator[tuple[PlannedRow, RowCompletion], None, None]:
    """Yield each row with its completion. Groups are in the order of their first rows."""
    groups_by_path: dict[Path, _Group] = {}
    for planned in rows:
        groups_by_path.setdefault(planned.row.photo_path, []).append(planned)
    groups = list(groups_by_path.values())
    worker_count = min(torch.get_num_threads(), _MAX_WORKER_COUNT)
    uses_workers = is_cpu and worker_count > 1 and len(groups) > 1
    worker_state = threading.local()
    is_closed = threading.Event()

    def render_group(group: _Group) -> deque[RowCompletion]:
        if not hasattr(worker_state, "processor"):
            worker_state.processor = create_worker_processor()
        return deque(worker_state.processor.render_row(r) for r in group if not is_closed.is_set())

    futures: dict[int, Future[deque[RowCompletion]]] = {}
    with create_executor(worker_count, "batch-render") as executor:
        try:
            for index, group in enumerate(groups):
                # No worker runs beside a group of the calling thread, which may need much memory.
                end = min(index + worker_count + _SPARE_GROUP_COUNT, len(groups))
                for next_index in range(index + len(futures), end):
                    if not (uses_workers and _is_small_group(groups[next_index])):
                        break
                    futures[next_index] = executor.submit(render_group, groups[next_index])
                future = futures.pop(index, None)
                for next_group in groups[index + 1 : index + 2]:
                    if not (uses_workers and _is_small_group(next_group)):
                        processor.prefetch_rows(next_group)
                # After a worker's exception, rendering again here attributes it to its row.
                completions = future.result() if future and not future.exception() else None
                for planned in group:
                    yield (
                        planned,
                        completions.popleft() if completions else _render_row(processor, planned),
                    )
        finally:
            is_closed.set()


def _render_row(processor: RowProcessor, planned: PlannedRow) -> RowCompletion:
    with limit_render_threads(planned.row.photo_path):
        return processor.render_row(planned)


def _is_small_group(group: _Group) -> bool:
    # A template may be a large photo or a PDF, and one loader should cache it.
    return (
        len(group) <= _MAX_GROUP_ROW_COUNT
        and not any(planned.row.template_path for planned in group)
        and is_overlappable(group[0].row.photo_path, copy_count=len(group))
    )
