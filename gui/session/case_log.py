"""The audit log of the open case."""

from collections.abc import Iterable, Sequence

from engine.cases.case import Change, LogEntry, get_timestamp
from engine.cases.changes import compare_values, list_case_changes, list_control_changes
from gui.examiner import get_examiner_name
from gui.session.model_catalog import ModelCatalog
from gui.session.state import SessionState


class CaseLog:
    """A list of entries. It is outside `SessionState`, so undo never removes one.

    Only the newest entry can change, and only while its edit goes on, as in typing or dragging.
    """

    def __init__(self, entries: Iterable[LogEntry] = ()) -> None:
        self.entries = list(entries)
        self._open_edit: tuple[SessionState, int] | None = None
        """The state before the edit that may continue, and the number of entries before it."""

    def append_message(self, message: str, changes: Sequence[Change] = ()) -> None:
        """Append `message` with the current time and examiner. An empty `message` is ignored."""
        self.end_edit()
        if message:
            entry = LogEntry(
                timestamp=get_timestamp(),
                message=message,
                examiner=get_examiner_name(),
                changes=tuple(changes),
            )
            self.entries.append(entry)

    def record_edit(
        self,
        old_state: SessionState,
        new_state: SessionState,
        message: str,
        catalog: ModelCatalog,
        *,
        is_continuation: bool = False,
    ) -> None:
        """Log the values that differ. A continuation replaces the entry of the edit so far."""
        if is_continuation and self._open_edit:
            initial_state, entry_count = self._open_edit
            if all(entry.examiner == get_examiner_name() for entry in self.entries[entry_count:]):
                old_state = initial_state
                del self.entries[entry_count:]
        entry_count = len(self.entries)
        changes = _list_changes(old_state, new_state, catalog)
        # An edit that has returned to its start, such as playing the timeline, leaves no entry.
        if changes or (message and old_state != new_state):
            self.append_message(message or "Changed", changes)
        self._open_edit = old_state, entry_count

    def end_edit(self) -> None:
        """Make the newest entry final."""
        self._open_edit = None


def _list_changes(old: SessionState, new: SessionState, catalog: ModelCatalog) -> list[Change]:
    old_controls, controls = (catalog.convert_to_titles(state.controls) for state in (old, new))
    old_photo, photo = (
        {"Photo in use": state.photo.name if state.photo else ""} for state in (old, new)
    )
    return [
        *list_case_changes(old.case, new.case),
        *compare_values(old_photo, photo),
        *list_control_changes(old_controls, controls),
    ]
