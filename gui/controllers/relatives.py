"""Edits of the case's relatives. Each updates the dependent controls in the same undo step."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.cases.relatives import Relative, update_dependent_controls
from engine.faces.reference import FaceReference
from engine.images.encoding import encode_png
from engine.io.hashing import hash_bytes
from gui.dialogs.face_dialog import FaceDialog, ReferenceCallback, resolve_reference
from gui.session.session import Session
from gui.workers.context import WorkerContext
from gui.workers.images import downscale_image
from gui.workers.imported_photo import ImportedPhoto, import_photo
from gui.workers.photo_loading import read_photo_bytes
from gui.workers.task import Task, create_single_step

_MAX_PREVIEW_SIDE_PX = 1200


class RelativeController(QObject):
    relative_added = Signal()

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self._parent = parent

    def add_relative(self, path: Path) -> None:
        """Append the relative in the photo at `path`. Prompt for the face if it is ambiguous."""
        session = self._session

        def read_photo(context: WorkerContext) -> tuple[ImportedPhoto, bytes]:
            imported = import_photo(context, path.name, read_photo_bytes(path))
            preview = downscale_image(imported.loaded_photo.pixels, _MAX_PREVIEW_SIDE_PX)
            return imported, encode_png(preview)

        def append_relative(
            imported: ImportedPhoto, preview_png: bytes, reference: FaceReference
        ) -> None:
            relative = Relative(
                file_digest=reference.file_digest,
                name=path.name,
                preview_digest=hash_bytes(preview_png),
                reference=reference,
            )
            if self._report_duplicate(reference, session.case.relatives):
                return
            session.files[relative.file_digest] = imported.content
            session.files[relative.preview_digest] = preview_png
            log_message = self.tr("Added a relative's photo: {}").format(path.name)
            session.update_case(log_message, relatives=(*session.case.relatives, relative))
            self.relative_added.emit()

        def select_face(result: tuple[ImportedPhoto, bytes]) -> None:
            resolve_reference(
                self._parent, result[0], lambda reference: append_relative(*result, reference)
            )

        self._submit_read(read_photo, select_face)

    def prompt_face(self, index: int, on_selected: ReferenceCallback | None = None) -> None:
        """Prompt for the face of the relative at `index`, store it, then call `on_selected`."""
        session = self._session
        relative = session.case.relatives[index]
        content = session.files[relative.file_digest]

        def store_reference(reference: FaceReference) -> None:
            # The list may have been edited while the photo was being decoded.
            relatives = session.case.relatives
            if index >= len(relatives) or relatives[index].file_digest != relative.file_digest:
                return
            if not self._report_duplicate(reference, relatives[:index] + relatives[index + 1 :]):
                self.update_relative(index, self.tr("Chose a relative's face"), reference=reference)
                session.history.end_merging()
                if on_selected:
                    on_selected(reference)

        def open_dialog(imported: ImportedPhoto) -> None:
            reference = relative.reference
            landmarks = reference.landmarks if reference else imported.get_single_face_landmarks()
            FaceDialog(self._parent, imported, landmarks, store_reference).open()

        self._submit_read(
            lambda context: import_photo(context, relative.name, content), open_dialog
        )

    def update_relative(self, index: int, log_message: str, **changes: Any) -> None:
        """Apply `changes` to the relative at `index`. Consecutive edits of one field merge."""
        relative = self._session.case.relatives[index].copy_with(**changes)
        self._replace_relative(index, relative, log_message, merge_key=(index, log_message))

    def remove_relative(self, index: int) -> None:
        self._replace_relative(index, None, self.tr("Removed a relative's photo"))

    def _replace_relative(
        self, index: int, relative: Relative | None, log_message: str, merge_key: object = None
    ) -> None:
        session = self._session
        relatives = list(session.case.relatives)
        old_relative = relatives[index]
        relatives[index : index + 1] = [relative] if relative else []
        old_controls = session.controls
        controls = update_dependent_controls(old_controls, old_relative, relative)
        case = session.case.copy_with(relatives=relatives)
        state = replace(session.state, case=case, controls=controls)
        session.apply_state(state, f"{log_message}: {old_relative.name}", merge_key)
        if old_controls.get_file_digests() - controls.get_file_digests():
            message = self.tr("The look no longer uses {}.").format(old_relative.name)
            session.status_message_posted.emit(message)

    def _report_duplicate(self, reference: FaceReference, relatives: Iterable[Relative]) -> bool:
        """Report an error and return True if `reference` is the face of one of `relatives`."""
        is_duplicate = any(relative.has_face(reference) for relative in relatives)
        if is_duplicate:
            message = self.tr("That face in {} is already a relative's. Choose another face.")
            self._session.error_occurred.emit(message.format(reference.name))
        return is_duplicate

    def _submit_read[T](
        self, read: Callable[[WorkerContext], T], on_read: Callable[[T], object]
    ) -> None:
        task = Task(create_single_step(read), on_read, title=self.tr("Finding faces"))
        self._session.submit_for_case(task)
