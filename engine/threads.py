"""Concurrency across work items, instead of within each torch operator.

An operator's threads spin at a barrier after it, which wastes most of the processor's time if
another thread is busy too. Their number also affects rounding.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch

_MAX_MAP_THREAD_COUNT = 4  # Each holds one item's activations.


class _ThreadState(threading.local):
    map_thread_count = 1


_state = _ThreadState()


@contextmanager
def use_single_threaded_operators() -> Iterator[None]:
    """Run this thread's operators on one thread, and give their threads to `map_concurrently`."""
    operator_thread_count, map_thread_count = torch.get_num_threads(), _state.map_thread_count
    _state.map_thread_count = max(operator_thread_count, map_thread_count)
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(operator_thread_count)
        _state.map_thread_count = map_thread_count


def map_concurrently[T, R](function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Return `function` of each item. It is sequential outside `use_single_threaded_operators`."""
    thread_count = min(_state.map_thread_count, len(items), _MAX_MAP_THREAD_COUNT)
    if thread_count <= 1:
        return list(map(function, items))
    with create_executor(thread_count, "map") as executor:
        return list(executor.map(function, items))


def create_executor(
    worker_count: int, name: str, operator_thread_count: int = 1
) -> ThreadPoolExecutor:
    def initialize_thread() -> None:
        torch.get_num_threads()  # Triggers torch's lazy initialization, which resets the count.
        torch.set_num_threads(operator_thread_count)

    return ThreadPoolExecutor(worker_count, name, initialize_thread)
