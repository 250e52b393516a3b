"""Opening, saving and closing cases, with a prompt before unsaved work is discarded."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QWidget

from engine.cases.archive import CASE_SUFFIX, is_case_path
from engine.cases.case import Case
from engine.cases.recovery import acquire_abandoned_copy
from engine.errors import UserError
from gui.controllers.photo_import import PhotoImporter
from gui.session.case_store import CaseStore
from gui.session.session import Session
from gui.widgets.prompts import prompt_choice, prompt_open_photo, prompt_save_file

type Callback = Callable[[], object]


class CaseFileController(QObject):
    def __init__(
        self, window: QWidget, session: Session, get_default_stem: Callable[[], str]
    ) -> None:
        super().__init__(window)
        self._window = window
        self._session = session
        self._get_default_stem = get_default_stem
        self.store = CaseStore(session)
        self.importer = PhotoImporter(session)
        self.importer.case_created.connect(self.store.release_files)

    def prompt_open_file(self) -> None:
        prompt_open_photo(self._window, self.tr("A photo or a case"), self.open_file, CASE_SUFFIX)

    def open_file(self, path: Path) -> None:
        """Open `path` as a case if it has the case suffix, and otherwise as a photo."""
        self._session.error_occurred.emit("")  # Hides the previous error.
        open_path = self.store.open_case if is_case_path(path) else self.importer.open_photo
        self.confirm_close(partial(open_path, path))

    def open_sample(self) -> None:
        self.confirm_close(self.importer.open_sample)

    def paste_photo(self) -> None:
        """Open the first local file on the clipboard, or else the clipboard's image."""
        clipboard = QApplication.clipboard()
        paths = [url.toLocalFile() for url in clipboard.mimeData().urls() if url.isLocalFile()]
        if paths:
            self.open_file(Path(paths[0]))
        elif (image := clipboard.image()).isNull():
            self._session.error_occurred.emit(
                self.tr("The clipboard contains no image or file. Copy a photo, then paste it.")
            )
        else:
            self.confirm_close(partial(self.importer.open_pasted_image, image))

    def save_case(self, on_saved: Callback | None = None) -> None:
        if self.store.path:
            self._save_to_path(self.store.path, on_saved)
        else:
            self.save_case_as(on_saved)

    def save_case_as(self, on_saved: Callback | None = None) -> None:
        filters = {self.tr("Likeness case (*{})").format(CASE_SUFFIX): CASE_SUFFIX[1:]}
        prompt_save_file(
            self._window,
            self.tr("Save the case"),
            filters,
            self._get_default_stem(),
            partial(self._save_to_path, on_saved=on_saved),
        )

    def close_case(self) -> None:
        def load_empty_case() -> None:
            self._session.load_case(Case(), {})
            self.store.release_files()

        self.confirm_close(load_empty_case)

    def confirm_close(self, on_confirmed: Callback) -> None:
        """Call `on_confirmed` once any unsaved work has been saved or explicitly discarded."""
        if not self.store.has_unsaved_work():
            on_confirmed()
            return
        prompt_choice(
            self._window,
            self.tr("This case has unsaved work. Save it first?"),
            {
                self.tr("Save"): partial(self.save_case, on_confirmed),
                self.tr("Discard"): on_confirmed,
                self.tr("Cancel"): None,
            },
        )

    def prompt_recovery(self) -> None:
        """Offer to recover a case whose process exited without saving, if there is one."""
        if recovery_copy := acquire_abandoned_copy():
            prompt_choice(
                self._window,
                self.tr("Likeness closed with unsaved work in a case. Recover it?"),
                {
                    self.tr("Recover"): partial(self.store.recover_case, recovery_copy),
                    self.tr("Delete it"): recovery_copy.discard,
                    self.tr("Later"): recovery_copy.release_lock,
                },
            )

    def _save_to_path(self, path: Path, on_saved: Callback | None) -> None:
        try:
            self.store.save_case(path, on_saved)
        except UserError as error:
            self._session.error_occurred.emit(str(error))
