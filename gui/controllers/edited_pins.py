"""Bringing back a pin's image after it was retouched in another program."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from engine.cases.case import Pin
from engine.cases.edit_matching import find_origin_pin
from engine.cases.external_edits import create_edited_pin
from engine.cases.pin_names import get_pin_name
from engine.cases.publishing import shows_hidden_content
from engine.io.hashing import FileContents
from gui.controllers.pins import describe_pin
from gui.examiner import get_examiner_name
from gui.session.session import Session
from gui.widgets.prompts import prompt_choice, prompt_open_photo
from gui.workers.context import WorkerContext
from gui.workers.photo_loading import read_photo_bytes
from gui.workers.task import Task, create_single_step


class EditedPinImporter(QObject):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window = window
        self._session = session

    def prompt_import(self, base: Pin) -> None:
        title = self.tr("The edited picture of this look")
        prompt_open_photo(self._window, title, partial(self.import_file, base), ".psd")

    def import_file(self, base: Pin, path: Path) -> None:
        files = dict(self._session.files)
        pins = self._session.case.pins
        examiner = get_examiner_name()

        def read_pin(_context: WorkerContext) -> tuple[Pin, FileContents, Pin | None]:
            content = read_photo_bytes(path)
            pin, new_files = create_edited_pin(base, files, content, path.name, examiner)
            return pin, new_files, find_origin_pin(pin, base, pins, files | dict(new_files))

        self._session.submit_for_case(
            Task(
                create_single_step(read_pin),
                on_step=lambda result: self._confirm_origin(base, path, *result),
                title=self.tr("Reading the edited picture"),
            )
        )

    def _confirm_origin(
        self, base: Pin, path: Path, pin: Pin, files: FileContents, origin: Pin | None
    ) -> None:
        """Append `pin`, after a prompt unless its `origin` is `base`."""
        if any(other.result_digest == pin.result_digest for other in self._session.case.pins):
            message = self.tr("{} shows a look that is already pinned. Save your changes first.")
            self._session.error_occurred.emit(message.format(path.name))
            return
        if origin is base:
            self._append_pin(path.name, pin, files)
            return
        choices: dict[str, Callable[[], object] | None] = {}
        if origin is None:
            message = self.tr(
                "The face in {} does not match this look's. It may be another person, or it may "
                "have been moved or mirrored."
            ).format(path.name)
        else:
            message = self._describe_other_origin(path.name, origin)
            choices[self.tr("Add to that look")] = partial(self.import_file, origin, path)
            pin = pin.copy_with(is_internal=pin.is_internal or origin.is_internal)
        note = self.tr(". The examiner was told that it does not match the look that was chosen")
        choices[self.tr("Add to this look")] = partial(
            self._append_pin, path.name, pin, files, note
        )
        prompt_choice(self._window, message, choices | {self.tr("Cancel"): None})

    def _describe_other_origin(self, file_name: str, origin: Pin) -> str:
        message = self.tr('{} seems to come from another look, "{}", not from this one.')
        sentences = [message.format(file_name, get_pin_name(origin))]
        if shows_hidden_content(self._session.case, origin):
            sentences.append(
                self.tr("That look shows something that you have since blurred or cropped away.")
            )
        if origin.is_internal:
            sentences.append(self.tr("That look is internal, so the picture will be too."))
        return " ".join(sentences)

    def _append_pin(self, file_name: str, pin: Pin, files: FileContents, note: str = "") -> None:
        session = self._session
        session.files |= files
        log_message = self.tr("Brought back {}, edited outside Likeness, as {}")
        session.update_case(
            log_message.format(file_name, describe_pin(pin)) + note, pins=(*session.case.pins, pin)
        )
        session.status_message_posted.emit(
            self.tr("Added as a new, internal look.")
            if pin.is_internal
            else self.tr("Added as a new look. Check it, then tick On the poster.")
        )
