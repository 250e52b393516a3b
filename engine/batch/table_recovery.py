"""The autosaved state of the window's batch table, which survives closing and a crash."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, TypeAdapter, ValidationError

from engine.batch.job_table import Entry, JobTable
from engine.io.atomic_write import open_atomic, remove_partial_files
from engine.paths import get_user_directory

_MAX_WINDOW_COUNT = 20
_ENTRIES_PER_CHUNK = 1000
_CHUNK_INTERVAL_SECONDS = 0.004  # A chunk takes about 1 ms.
_ENTRIES_ADAPTER = TypeAdapter(tuple[Entry, ...])


class ListFile(BaseModel, frozen=True):
    """The job list that a table was read from or written to."""

    path: Path
    digest: str
    is_generated: bool = False
    """True if Run created the file. Only such a file is rewritten without a prompt."""


class TableState(BaseModel, frozen=True):
    format: Literal[1] = 1
    table: JobTable = JobTable()
    list_file: ListFile | None = None
    is_edited: bool = False
    settings: dict[str, str] = {}


class TableRecovery:
    """Locks one of several files, so that two windows never overwrite each other's table."""

    def __init__(self) -> None:
        directory = get_user_directory("recovery")
        paths = [directory / f"batch-{number}.json" for number in range(1, _MAX_WINDOW_COUNT + 1)]
        self.restored_state = TableState()
        self._path = paths[-1]
        self._lock = FileLock(self._path.with_suffix(".lock"))
        for path in sorted(paths, key=lambda path: not path.exists()):
            lock = FileLock(path.with_suffix(".lock"), timeout=0, thread_local=False)
            # Timeout is an OSError. An invalid file, such as a newer release's, is left as it is.
            with suppress(OSError, ValidationError):
                directory.mkdir(mode=0o700, parents=True, exist_ok=True)
                lock.acquire()
                if path.exists():
                    self.restored_state = TableState.model_validate_json(path.read_bytes())
                remove_partial_files(path)
                self._path, self._lock = path, lock
                return
            lock.release()

    def write_state(self, state: TableState) -> None:
        """Replace the stored state, or delete it if the table is empty."""
        if not state.table.entries:
            self._path.unlink(missing_ok=True)
            return
        with open_atomic(self._path) as file:
            file.writelines(_encode_state(state))

    def release_lock(self) -> None:
        self._lock.release()


def _encode_state(state: TableState) -> Iterator[bytes]:
    """Yield the JSON of `state` in chunks, because pydantic holds the GIL throughout a call."""
    empty_state = state.model_copy(update={"table": replace(state.table, entries=())})
    prefix, key, suffix = empty_state.model_dump_json().encode().partition(b'"entries":[')
    yield prefix + key
    for index, entries in enumerate(batched(state.table.entries, _ENTRIES_PER_CHUNK)):
        if index:
            # A repaint of the table acquires the GIL for each cell, and would wait for each chunk.
            time.sleep(_CHUNK_INTERVAL_SECONDS)
            yield b","
        yield _ENTRIES_ADAPTER.dump_json(entries)[1:-1]
    yield suffix
