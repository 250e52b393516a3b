"""Undo and redo of `SessionState` snapshots, on a QUndoStack."""

from typing import override

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from gui.session.state import SessionState

UNDO_LIMIT = 200
_NO_MERGE_ID = -1


class UndoHistory(QObject):
    """Holds the current `state` and the stack of snapshots before and after it."""

    state_restored = Signal(object, str)
    """Emitted after an undo or a redo, with the state before it and its log message."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.state = SessionState()
        """Assigning to it amends the current snapshot, and adds no undo step."""
        self.stack = QUndoStack(self, undoLimit=UNDO_LIMIT)
        self._merge_id = 0
        self._pending_restore: tuple[SessionState, str] | None = None
        self.stack.indexChanged.connect(self._emit_state_restored)

    def reset_state(self, state: SessionState) -> None:
        """Make `state` current, and clear the stack."""
        self.stack.clear()
        self.state = state

    def push_state(self, state: SessionState, log_message: str, merge_key: object) -> bool:
        """Make `state` current. Return False if the edit merged into the previous undo step.

        Consecutive edits merge if their `merge_key`s are equal and not None.
        """
        merge_id = _NO_MERGE_ID if merge_key is None else self._merge_id
        command = _SnapshotCommand(self, state, log_message, merge_id, merge_key)
        self.stack.push(command)
        return self.stack.command(self.stack.index() - 1) is command

    def end_merging(self) -> None:
        """Make the next edit a new undo step, whatever its merge key."""
        self._merge_id += 1

    def record_restore(self, old_state: SessionState, log_message: str) -> None:
        """Defer `state_restored` until the stack has updated its index.

        A slot may push another edit, which QUndoStack does not allow inside undo() or redo().
        """
        self._pending_restore = old_state, log_message
        self.end_merging()

    def _emit_state_restored(self) -> None:
        restore, self._pending_restore = self._pending_restore, None
        if restore:
            self.state_restored.emit(*restore)


class _SnapshotCommand(QUndoCommand):
    """Swaps its snapshot with the current state, so that amendments survive undo and redo.

    Its text is empty, because Qt would append it to the menu's "Undo" and "Redo", and a log
    message can contain a SHA-256 digest.
    """

    def __init__(
        self,
        history: UndoHistory,
        snapshot: SessionState,
        log_message: str,
        merge_id: int,
        merge_key: object,
    ) -> None:
        super().__init__()
        self._history = history
        self._snapshot = snapshot
        self._log_message = log_message
        self._merge_id = merge_id
        self._merge_key = merge_key
        self._has_been_undone = False

    @override
    def id(self) -> int:
        return self._merge_id

    @override
    def mergeWith(self, other: QUndoCommand) -> bool:
        # This command already holds the state from before both edits.
        return isinstance(other, _SnapshotCommand) and other._merge_key == self._merge_key

    @override
    def undo(self) -> None:
        self._swap_snapshot()
        self._has_been_undone = True
        self._record_restore(self._history.tr("Undid"))

    @override
    def redo(self) -> None:
        self._swap_snapshot()
        if self._has_been_undone:  # QUndoStack.push also calls redo().
            self._record_restore(self._history.tr("Redid"))

    def _swap_snapshot(self) -> None:
        self._history.state, self._snapshot = self._snapshot, self._history.state

    def _record_restore(self, verb: str) -> None:
        log_message = f"{verb}: {self._log_message}" if self._log_message else verb
        self._history.record_restore(self._snapshot, log_message)
