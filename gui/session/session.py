"""The open case: the entry point for every edit, and the signal that widgets observe."""

from dataclasses import replace
from typing import Any
from weakref import WeakSet

from PySide6.QtCore import QObject, Signal

from engine.cases.case import Case
from engine.cases.changes import list_control_changes
from engine.cases.controls import DEFAULT_CONTROLS, ControlValues
from engine.faces.subject import Subject
from engine.io.hashing import FileContents
from engine.models.library import ModelInfo
from gui.session.case_log import CaseLog
from gui.session.model_catalog import ModelCatalog
from gui.session.photo_decoder import PhotoDecoder
from gui.session.state import SessionState
from gui.session.undo import UndoHistory
from gui.workers.images import decode_stored_image
from gui.workers.photo_loading import LoadedPhoto
from gui.workers.task import Task
from gui.workers.thread import WorkerThread

_CONTINUOUS_CONTROLS = {
    "to_age",
    "body_weight",
    "aging_strength",
    "blend_fraction",
    "presentation_strength",
    "resemblance",
}
"""Those that are typed or dragged. Each change of any other is its own undo step and log entry."""


class Session(QObject):
    """Keeps the undo history, log, photo decoder and model catalog consistent with each other."""

    changed = Signal()
    error_occurred = Signal(str)
    status_message_posted = Signal(str)

    def __init__(self, worker: WorkerThread) -> None:
        super().__init__()
        self.worker = worker
        self.model_catalog = ModelCatalog()
        self.history = UndoHistory(self)
        self.photo_decoder = PhotoDecoder(self.submit_for_case, self)
        self.log = CaseLog()
        self.files: dict[str, bytes] = {}
        """File contents by SHA-256 digest, including those that only undo snapshots refer to."""
        self.case_token = object()
        """Replaced by `load_case`, so that a callback can detect that its case was closed."""
        self.is_scrubbing = False
        """True while the timeline moves. The preview may then lag, labeled with its own age."""
        self._case_tasks: WeakSet[Task] = WeakSet()
        self.history.state_restored.connect(self._handle_state_restored)
        self.photo_decoder.photo_decoded.connect(self._synchronize_state)

    @property
    def state(self) -> SessionState:
        return self.history.state

    @property
    def case(self) -> Case:
        return self.state.case

    @property
    def controls(self) -> ControlValues:
        return self.state.controls

    @property
    def subject(self) -> Subject | None:
        return self.photo_decoder.subject

    @property
    def models(self) -> list[ModelInfo]:
        return self.model_catalog.models

    @property
    def has_result(self) -> bool:
        return bool(self.subject and self.state.resolved.parameters)

    def get_stored_case(self) -> Case:
        """Return the case as a file holds it: with the log, the photo in use and the controls."""
        return self.case.copy_with(
            log=self.log.entries,
            photo_index=self.state.photo_index,
            controls=self.model_catalog.convert_to_titles(self.controls),
        )

    def load_case(
        self, case: Case, files: FileContents, loaded_photo: LoadedPhoto | None = None
    ) -> None:
        """Replace the open case, and discard its tasks, caches and undo history.

        `loaded_photo` is the first photo of `case`, if the caller has already decoded it.
        """
        self.case_token = object()
        decode_stored_image.cache_clear()
        for task in self._case_tasks:
            self.worker.cancel_task(task)
        self.files = dict(files)
        self.log = CaseLog(case.log)
        state = SessionState(
            case.copy_with(log=(), photo_index=0, controls=DEFAULT_CONTROLS),
            case.photo_index if case.photo_index < len(case.photos) else 0,
            self.model_catalog.convert_to_names(case.controls),
        )
        self.history.reset_state(state)
        self.photo_decoder.reset_cache(loaded_photo)
        self._synchronize_state()
        if changes := list_control_changes(state.controls, self.controls):
            message = self.tr(
                "This case was saved with the model {}, which is not installed. It now uses the "
                "default model. To go back, import that model and open the case again."
            )
            self.error_occurred.emit(message.format(changes[0].old))

    def submit_for_case(self, task: Task) -> None:
        """Submit `task`, and cancel it if another case is loaded before it finishes."""
        self._case_tasks.add(self.worker.submit_task(task))

    def apply_state(
        self, state: SessionState, log_message: str = "", merge_key: object = None
    ) -> None:
        """Make `state` current, as an undoable edit.

        Consecutive edits with an equal `merge_key` form one undo step and one log entry.
        """
        if state == self.state:
            return
        old_state = self.state
        is_new_step = self.history.push_state(state, log_message, merge_key)
        self.log.record_edit(
            old_state, state, log_message, self.model_catalog, is_continuation=not is_new_step
        )
        self._synchronize_state()

    def update_case(self, log_message: str, merge_key: object = None, **changes: Any) -> None:
        state = replace(self.state, case=self.case.copy_with(**changes))
        self.apply_state(state, log_message, merge_key)

    def update_person(self, log_message: str, **changes: Any) -> None:
        person = self.case.person.copy_with(**changes)
        self.update_case(log_message, merge_key=log_message, person=person)

    def update_photo(self, log_message: str, merge_key: object = None, **changes: Any) -> None:
        if photo := self.state.photo:
            state = self.state.replace_photo(photo.copy_with(**changes))
            self.apply_state(state, f"{log_message}: {photo.name}", merge_key)

    def set_controls(self, **changes: Any) -> None:
        state = replace(self.state, controls=replace(self.controls, **changes))
        is_continuous = changes.keys() <= _CONTINUOUS_CONTROLS
        self.apply_state(state, merge_key=set(changes) if is_continuous else None)

    def set_scrubbing(self, is_scrubbing: bool) -> None:
        self.is_scrubbing = is_scrubbing
        self.history.end_merging()
        self.changed.emit()

    def log_event(self, message: str) -> None:
        """Log an event that is not an edit, such as an export."""
        self.log.append_message(message)
        self.changed.emit()

    def reload_models(self) -> None:
        self.model_catalog = ModelCatalog()
        self._synchronize_state()

    def _handle_state_restored(self, old_state: SessionState, log_message: str) -> None:
        self.log.record_edit(old_state, self.state, log_message, self.model_catalog)
        self._synchronize_state()

    def _synchronize_state(self) -> None:
        """Amend the state for missing models and a single detected face, then emit `changed`."""
        controls = self.model_catalog.replace_missing_models(self.controls)
        if controls is not self.controls:
            self.history.state = replace(self.state, controls=controls)

        photo = self.state.photo
        self.photo_decoder.request_photo(photo, self.files)
        if photo:
            landmarks = photo.landmarks or self.photo_decoder.get_single_face_landmarks()
            if landmarks != photo.landmarks:
                self.history.state = self.state.replace_photo(photo.copy_with(landmarks=landmarks))
            self.photo_decoder.update_subject(landmarks, self.files)
        self.changed.emit()
