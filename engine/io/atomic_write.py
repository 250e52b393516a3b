"""Atomic file replacement: a crash or a concurrent reader never sees a partial file."""

import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from engine.errors import UserError
from engine.io.hashing import hash_bytes

_WINDOWS_RETRY_COUNT = 20
_RETRY_INTERVAL_SECONDS = 0.05


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Re-raise an OSError as a UserError that names `path`."""
    try:
        yield
    except OSError as error:
        raise UserError(
            f"{path} could not be written: {error.strerror or error}. Check that the disk has "
            "room, that you have write permission, and that no other program has the file open."
        ) from error


@contextmanager
def open_atomic(path: Path) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` if the block exits without an exception.

    The new file keeps the permissions and group of the one that it replaces. Until the block
    exits, its owner alone can open it, and can do so by name even if `path` is read-only.
    """
    partial_path = path.parent / f"{_get_partial_prefix(path)}-{os.getpid()}.partial"
    with translate_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            replaced_stat = path.stat() if sys.platform != "win32" and path.is_file() else None
            if replaced_stat:
                partial_path.unlink(missing_ok=True)  # A leftover would keep its own mode.
                partial_path.touch(mode=0o600)
            with partial_path.open("wb") as file:
                yield file
                file.flush()
                if replaced_stat:
                    _copy_permissions(replaced_stat, file.fileno())
                os.fsync(file.fileno())
            _replace_file(partial_path, path)
        finally:
            partial_path.unlink(missing_ok=True)


def remove_partial_files(path: Path) -> None:
    """Delete temporary files left by killed writers of `path`. The caller must hold its lock."""
    with suppress(OSError):
        for partial_path in path.parent.glob(f"{_get_partial_prefix(path)}-*.partial"):
            partial_path.unlink()


def sync_directory(directory: Path) -> None:
    """Make a rename in `directory` survive a power failure, where the system supports that."""
    # Windows cannot open a directory, and some network file systems cannot sync one.
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _copy_permissions(replaced_stat: os.stat_result, descriptor: int) -> None:
    if sys.platform != "win32":
        # Either call can fail: for a group that the user is not in, or on a FAT or SMB volume.
        with suppress(OSError):
            os.fchown(descriptor, -1, replaced_stat.st_gid)
        mode = stat.S_IMODE(replaced_stat.st_mode)
        if os.fstat(descriptor).st_gid != replaced_stat.st_gid:
            # The new group may do no more than every other account could.
            mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
        with suppress(OSError):
            os.fchmod(descriptor, mode)


def _get_partial_prefix(path: Path) -> str:
    return f".likeness-{hash_bytes(os.fsencode(path.name))[:12]}"


def _replace_file(source_path: Path, destination_path: Path) -> None:
    # On Windows this fails while a reader, such as a virus scanner, has the destination open.
    for _ in range(_WINDOWS_RETRY_COUNT if os.name == "nt" else 0):
        with suppress(PermissionError):
            source_path.replace(destination_path)
            return
        time.sleep(_RETRY_INTERVAL_SECONDS)
    source_path.replace(destination_path)


def validate_new_file(path: Path, *, overwrite: bool) -> None:
    """Raise `UserError` if a command's output `path` exists, unless `overwrite` is set."""
    if path.exists() and not overwrite:
        raise UserError(f"{path} exists. Add --overwrite, or choose another name.")
