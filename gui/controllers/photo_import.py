"""Importing photos. The session changes only after the new photo has been decoded."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from engine.cases.case import Case, Photo
from engine.paths import SAMPLE_PHOTO_PATH
from gui.session.case_store import OPEN_CHANNEL
from gui.session.session import Session
from gui.settings import add_recent_file
from gui.unit_profile import load_profile_or_defaults
from gui.workers.images import encode_qimage
from gui.workers.imported_photo import ImportedPhoto, import_photo
from gui.workers.photo_loading import read_photo_bytes
from gui.workers.task import Task, create_single_step


class PhotoImporter(QObject):
    case_created = Signal()
    photo_imported = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def open_photo(self, path: Path) -> None:
        """Create a new case from the photo at `path`."""

        def create_case(imported: ImportedPhoto) -> None:
            self._create_case(imported)
            add_recent_file(path)

        self._submit_import(path.name, lambda: read_photo_bytes(path), create_case, OPEN_CHANNEL)

    def open_pasted_image(self, image: QImage) -> None:
        self._submit_import(
            self.tr("Pasted photo.png"),
            lambda: encode_qimage(image),
            self._create_case,
            OPEN_CHANNEL,
        )

    def open_sample(self) -> None:
        def create_sample_case(imported: ImportedPhoto) -> None:
            self._create_case(imported)
            self._session.update_person("", sex="female")
            self._session.update_photo(self.tr("Gave the age in the photo"), age="40")
            self._session.set_controls(to_age="70")

        self._submit_import(
            SAMPLE_PHOTO_PATH.name, SAMPLE_PHOTO_PATH.read_bytes, create_sample_case, OPEN_CHANNEL
        )

    def add_photo(self, path: Path) -> None:
        """Append the photo at `path` to the open case, and select it."""
        self._submit_import(path.name, lambda: read_photo_bytes(path), self._append_photo)

    def _submit_import(
        self,
        file_name: str,
        read_content: Callable[[], bytes],
        on_imported: Callable[[ImportedPhoto], None],
        channel: str | None = None,
    ) -> None:
        """Read and decode a photo on the worker thread, then call `on_imported`."""

        def finish_import(imported: ImportedPhoto) -> None:
            on_imported(imported)
            self.photo_imported.emit()

        self._session.submit_for_case(
            Task(
                create_single_step(
                    lambda context: import_photo(context, file_name, read_content())
                ),
                on_step=finish_import,
                title=self.tr("Finding faces"),
                channel=channel,
            )
        )

    def _create_case(self, imported: ImportedPhoto) -> None:
        photo = imported.photo
        case, files = load_profile_or_defaults(self._session).copy_to_case(Case(photos=(photo,)))
        files = {**files, photo.file_digest: imported.content}
        self._session.load_case(case, files, imported.loaded_photo)
        self.case_created.emit()
        self._session.log_event(self._format_log_message(photo))

    def _append_photo(self, imported: ImportedPhoto) -> None:
        session = self._session
        session.files[imported.photo.file_digest] = imported.content
        session.photo_decoder.reset_cache(imported.loaded_photo)
        case = session.case.copy_with(photos=(*session.case.photos, imported.photo))
        state = replace(session.state, case=case, photo_index=len(case.photos) - 1)
        session.apply_state(state, self._format_log_message(imported.photo))

    def _format_log_message(self, photo: Photo) -> str:
        return self.tr("Added the photo {} (SHA-256 {})").format(photo.name, photo.file_digest)
