"""Selection of the case's template, and edits of the unit's template library."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.cases.record import MAX_LINE_LENGTH
from engine.cases.relatives import replace_template
from engine.faces.reference import FaceReference
from engine.images.encoding import encode_png
from engine.templates import library
from engine.templates.library import LibraryEntry
from engine.templates.parameters import Template
from gui.dialogs.face_dialog import resolve_reference
from gui.session.session import Session
from gui.workers.context import WorkerContext
from gui.workers.face_thumbnails import render_face_thumbnail
from gui.workers.imported_photo import ImportedPhoto, import_photo
from gui.workers.photo_loading import read_photo_bytes
from gui.workers.task import Task, create_single_step

_SELECTION_CHANNEL = "template"


class TemplateController(QObject):
    library_changed = Signal()

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self._parent = parent
        self.entries: list[LibraryEntry] = []
        self.error_messages: list[str] = []
        """One for each library entry that could not be read."""

    def select_template(self, reference: FaceReference | None, content: bytes = b"") -> None:
        """Use `reference` as the template. `content` is its file, if the case lacks it."""
        session = self._session
        session.worker.cancel_channel(_SELECTION_CHANNEL)
        current = session.controls.template
        if reference == (current and current.reference):
            return
        template = None
        if reference:
            if content:
                session.files[reference.file_digest] = content
            template = Template(reference)
            if current:  # Mirroring depends on the photo, but the other options are retained.
                template = replace(current, reference=reference, is_mirrored=False)
        log_message = self.tr("Chose a template") if template else self.tr("Removed the template")
        controls = replace_template(session.controls, template)
        session.apply_state(replace(session.state, controls=controls), log_message)

    def select_entry(self, entry: LibraryEntry) -> None:
        """Copy the photo of `entry` into the case, and use it as the template."""

        def report_failure(message: str) -> None:
            self._session.error_occurred.emit(message)
            self.library_changed.emit()  # Restores the previous selection.

        task = Task(
            create_single_step(lambda _context: entry.read_content()),
            on_step=partial(self.select_template, entry.reference),
            on_failure=report_failure,
            channel=_SELECTION_CHANNEL,
        )
        self._session.submit_for_case(task)

    def select_file(self, path: Path) -> None:
        """Use a face in the photo at `path` as the template. The library is not modified."""
        self._read_reference(path, self.select_template)

    def add_file_to_library(self, path: Path) -> None:
        self._read_reference(path, partial(self.add_to_library, path.stem[:MAX_LINE_LENGTH]))

    def add_to_library(self, name: str, reference: FaceReference, content: bytes) -> None:
        def add_entry() -> None:
            subject = reference.load_subject({reference.file_digest: content})
            thumbnail = render_face_thumbnail(subject)
            library.add_entry(name, reference, content, encode_png(thumbnail))

        self._modify_library(add_entry)

    def rename_entry(self, entry: LibraryEntry, name: str) -> None:
        self._modify_library(partial(library.rename_entry, entry, name))

    def remove_entry(self, entry: LibraryEntry) -> None:
        self._modify_library(partial(library.remove_entry, entry))

    def reload_library(self) -> None:
        def store_entries(result: tuple[list[LibraryEntry], list[str]]) -> None:
            self.entries, self.error_messages = result
            self.library_changed.emit()

        steps = create_single_step(lambda _context: library.read_library())
        self._session.worker.submit_task(Task(steps, store_entries, channel=self))

    def _modify_library(self, modify: Callable[[], None]) -> None:
        steps = create_single_step(lambda _context: modify())
        task = Task(steps, on_success=self.reload_library, is_uninterruptible=True)
        self._session.worker.submit_task(task)

    def _read_reference(
        self, path: Path, on_read: Callable[[FaceReference, bytes], object]
    ) -> None:
        def read_photo(context: WorkerContext) -> ImportedPhoto:
            return import_photo(context, path.name, read_photo_bytes(path))

        def select_face(imported: ImportedPhoto) -> None:
            resolve_reference(
                self._parent, imported, lambda reference: on_read(reference, imported.content)
            )

        task = Task(create_single_step(read_photo), select_face, title=self.tr("Finding faces"))
        self._session.submit_for_case(task)
