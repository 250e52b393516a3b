"""Persistence of the open case: its file, its file lock and its crash-recovery copy."""

from collections.abc import Callable
from pathlib import Path

from filelock import BaseFileLock
from PySide6.QtCore import QObject, QTimer, Signal

from engine.cases import archive
from engine.cases.case import Case, Person
from engine.cases.recovery import RecoveryCopy
from engine.io.hashing import FileContents
from gui.session.session import Session
from gui.session.state import SessionState
from gui.settings import add_recent_file
from gui.workers.context import WorkerContext
from gui.workers.task import Task, create_single_step

OPEN_CHANNEL = "open"
"""Shared by every task that replaces the open case, so that the latest request wins."""
_AUTOSAVE_DELAY_MS = 1500

type _Revision = tuple[SessionState, int]
"""A state and the length of the log."""


class CaseStore(QObject):
    changed = Signal()
    case_opened = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.path: Path | None = None
        self._new_case = Case()
        """The case as it was created. The values that the unit profile gave it are not work."""
        self._lock: BaseFileLock | None = None
        self._saved_revision: _Revision | None = None
        self._autosaved_revision: _Revision | None = None
        self._recovery_copy = RecoveryCopy()
        self._autosave_timer = QTimer(self, singleShot=True, interval=_AUTOSAVE_DELAY_MS)
        self._autosave_timer.timeout.connect(self._update_recovery_copy)
        session.changed.connect(self._schedule_autosave)

    def has_unsaved_work(self) -> bool:
        """Return whether to prompt before closing. One photo with only its ages does not count."""
        case = self._session.case
        has_details = (
            case.person.copy_with(sex=None, birth_date="") != Person()
            or (case.agency, case.poster) != (self._new_case.agency, self._new_case.poster)
            or case.approved_digest is not None
        )
        has_attachments = bool(case.pins or case.relatives) or len(case.photos) > 1
        has_retouching = self._session.controls.template is not None or any(
            photo.retouching.describe_settings() or photo.preprocessing.retouching
            for photo in case.photos
        )
        is_persistent = self.path is not None or has_details or has_attachments or has_retouching
        return is_persistent and self._get_revision() != self._saved_revision

    def open_case(self, path: Path) -> None:
        is_current_file = self._is_current_file(path)

        def finish_opening(contents: tuple[Case, FileContents]) -> None:
            lock = self._lock if is_current_file else archive.lock_case(path)
            self._load_case(*contents, lock=lock)
            self.path = path
            self._saved_revision = self._get_revision()
            add_recent_file(path)
            self.changed.emit()

        self._session.worker.submit_task(
            Task(
                create_single_step(lambda _context: archive.read_case(path)),
                on_step=finish_opening,
                channel=OPEN_CHANNEL,
                title=self.tr("Opening the case"),
            )
        )

    def recover_case(self, recovery_copy: RecoveryCopy) -> None:
        def finish_recovery(contents: tuple[Case, FileContents]) -> None:
            self._load_case(*contents, lock=None)
            self._recovery_copy = recovery_copy
            self._session.log_event(self.tr("Recovered unsaved work"))

        def handle_failure(message: str) -> None:
            recovery_copy.release_lock()
            self._session.error_occurred.emit(message)

        self._session.worker.submit_task(
            Task(
                create_single_step(lambda _context: archive.read_case(recovery_copy.path)),
                on_step=finish_recovery,
                on_failure=handle_failure,
                channel=OPEN_CHANNEL,
            )
        )

    def save_case(self, path: Path, on_saved: Callable[[], object] | None = None) -> None:
        """Write the case to `path`. Raise UserError if another window has locked `path`."""
        session = self._session
        is_current_file = self._is_current_file(path)
        lock = self._lock if is_current_file else archive.lock_case(path)
        session.log.end_edit()
        case = session.get_stored_case()
        files = dict(session.files)
        revision = self._get_revision()
        case_token = session.case_token

        def write_archive(_context: WorkerContext) -> None:
            if not is_current_file:
                archive.validate_replaceable(path)
            archive.write_case(path, case, files)

        def release_unused_lock() -> None:
            if lock and lock is not self._lock:
                archive.unlock_case(lock)

        def handle_success() -> None:
            if case_token is session.case_token:
                self._replace_lock(lock)
                self.path = path
                self._saved_revision = revision
                self._update_recovery_copy()
            release_unused_lock()
            add_recent_file(path)
            session.status_message_posted.emit(self.tr("Saved {}").format(path))
            self.changed.emit()
            if on_saved:
                on_saved()

        def handle_failure(message: str) -> None:
            release_unused_lock()
            session.error_occurred.emit(message)

        session.worker.submit_task(
            Task(
                create_single_step(write_archive),
                on_success=handle_success,
                on_failure=handle_failure,
                title=self.tr("Saving the case"),
                is_uninterruptible=True,
            )
        )

    def release_files(self) -> None:
        """Unlock the case file and delete the recovery copy, after a save or a discard."""
        self._replace_lock(None)
        self._autosave_timer.stop()
        self.path = None
        self._new_case = self._session.case
        self._saved_revision = None
        self._autosaved_revision = None
        self._discard_recovery_copy()
        self._recovery_copy = RecoveryCopy()
        self.changed.emit()

    def _load_case(self, case: Case, files: FileContents, lock: BaseFileLock | None) -> None:
        if lock is self._lock:
            self._lock = None  # Reopening the current file must not release its lock.
        self.release_files()
        self._lock = lock
        self._new_case = Case()
        self._session.load_case(case, files)
        self.case_opened.emit()

    def _is_current_file(self, path: Path) -> bool:
        return self.path is not None and self.path.resolve() == path.resolve()

    def _replace_lock(self, lock: BaseFileLock | None) -> None:
        if self._lock and self._lock is not lock:
            archive.unlock_case(self._lock)
        self._lock = lock

    def _get_revision(self) -> _Revision:
        return self._session.state, len(self._session.log.entries)

    def _schedule_autosave(self) -> None:
        # Restarting an active timer would postpone the autosave for as long as edits continue.
        if not (self._autosave_timer.isActive() or self._session.is_scrubbing):
            self._autosave_timer.start()

    def _update_recovery_copy(self) -> None:
        revision = self._get_revision() if self.has_unsaved_work() else None
        if revision == self._autosaved_revision:
            return
        self._autosaved_revision = revision
        if revision is None:
            self._discard_recovery_copy()
            return
        recovery_copy = self._recovery_copy
        case = self._session.get_stored_case()
        files = dict(self._session.files)
        steps = create_single_step(lambda _context: recovery_copy.write(case, files))
        self._session.worker.submit_task(Task(steps, channel=recovery_copy))

    def _discard_recovery_copy(self) -> None:
        recovery_copy = self._recovery_copy
        steps = create_single_step(lambda _context: recovery_copy.discard())
        self._session.worker.submit_task(
            Task(steps, channel=recovery_copy, is_uninterruptible=True)
        )
