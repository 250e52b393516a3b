"""Loading of a batch's next photo on another thread, while the current one is rendered."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from engine.images.decoding import read_megapixels
from engine.threads import use_single_threaded_operators

_MAX_OVERLAPPED_MEGAPIXELS = 13  # A phone's default resolution.
_MAX_FUTURE_COUNT = 2  # The current photo and the next.


def is_overlappable(photo_path: Path, copy_count: int = 1) -> bool:
    """Return whether `copy_count` images of the photo's size may be in memory beside other rows.

    A PDF never may, which also keeps PDFium, which is not thread-safe, on the calling thread.
    """
    megapixels = read_megapixels(photo_path)
    return megapixels is not None and copy_count * megapixels <= _MAX_OVERLAPPED_MEGAPIXELS


def limit_render_threads(photo_path: Path) -> AbstractContextManager[None]:
    """Return the context for rendering the photo with the same rounding as a batch's workers."""
    return use_single_threaded_operators() if is_overlappable(photo_path) else nullcontext()


class Prefetcher[T]:
    def __init__(self, executor: Executor, load_photo: Callable[[Path], T]) -> None:
        self._executor = executor
        self._load_photo = load_photo
        self._futures: dict[Path, Future[T]] = {}

    def request_photo(self, path: Path) -> None:
        if path not in self._futures and is_overlappable(path):
            self._futures[path] = self._executor.submit(self._load_photo, path)
            if len(self._futures) > _MAX_FUTURE_COUNT:
                self._futures.pop(next(iter(self._futures))).cancel()

    def pop_result(self, path: Path) -> T | None:
        """Wait for the result of `path`. Return None if it was not requested, or if it raised.

        The caller then loads it, so a row never fails because of a concurrent allocation.
        """
        future = self._futures.pop(path, None)
        return future.result() if future and not future.exception() else None
