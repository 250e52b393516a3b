"""The autosaved copy of a case for crash recovery. It is deleted on save or discard."""

import uuid
from contextlib import suppress
from pathlib import Path

from engine.cases.archive import CASE_SUFFIX, lock_case, unlock_case, write_case
from engine.cases.case import Case
from engine.errors import UserError
from engine.io.atomic_write import remove_partial_files, translate_write_errors
from engine.io.hashing import FileContents
from engine.paths import get_user_directory


class RecoveryCopy:
    def __init__(self, path: Path | None = None) -> None:
        """Lock the existing copy at `path`. By default, a new copy is created on first write."""
        self.path = path or get_user_directory("recovery") / f"{uuid.uuid4().hex}{CASE_SUFFIX}"
        self._lock = lock_case(path) if path else None

    def write(self, case: Case, files: FileContents) -> None:
        with translate_write_errors(self.path):
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = self._lock or lock_case(self.path)
        write_case(self.path, case, files)

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
        remove_partial_files(self.path)
        self.release_lock()

    def release_lock(self) -> None:
        if self._lock:
            unlock_case(self._lock)
        self._lock = None


def acquire_abandoned_copy() -> RecoveryCopy | None:
    """Lock and return a recovery copy that no running process has locked, if there is one."""
    for path in sorted(get_user_directory("recovery").glob(f"*{CASE_SUFFIX}")):
        with suppress(UserError):
            return RecoveryCopy(path)
    return None
