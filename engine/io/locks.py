"""Inter-process locks on output directories."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from engine.errors import UserError

LOCK_FILE_NAME = ".likeness-lock"
_LOCK_TIMEOUT_SECONDS = 0.3  # Non-zero, because `is_directory_locked` briefly holds the lock.


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Create `directory` and lock it exclusively. The OS releases the lock if the process dies."""
    lock = FileLock(directory / LOCK_FILE_NAME)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        acquired_lock = lock.acquire(timeout=_LOCK_TIMEOUT_SECONDS)
    except Timeout as error:
        raise UserError(
            f"Another run is using {directory}. Stop it, or wait until it finishes."
        ) from error
    except OSError as error:
        raise UserError(
            f"{directory} cannot be used as the output directory: {error.strerror}. Choose another."
        ) from error
    with acquired_lock:
        yield


def is_directory_locked(directory: Path) -> bool:
    if not directory.is_dir():
        return False
    try:
        with FileLock(directory / LOCK_FILE_NAME, timeout=0):
            return False
    except Timeout:
        return True
