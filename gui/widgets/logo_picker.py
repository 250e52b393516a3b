"""A button that chooses or removes an agency's logo."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from gui.documents.logo import read_logo
from gui.session.session import Session
from gui.widgets.factories import create_button, create_row
from gui.widgets.prompts import prompt_open_photo
from gui.workers.task import Task, create_single_step


class LogoPicker(QWidget):
    logo_changed = Signal(bytes)
    """Emitted with a PNG, or with no bytes when the user removes the logo."""
    reading_failed = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.choose_button = create_button(
            "", lambda: prompt_open_photo(self, self.tr("The agency's logo"), self._read_logo)
        )
        self.remove_button = create_button(self.tr("Remove"), lambda: self.logo_changed.emit(b""))
        self.setLayout(create_row(self.choose_button, self.remove_button, spacing=4))
        self.set_logo_present(is_present=False)

    def set_logo_present(self, *, is_present: bool) -> None:
        self.choose_button.setText(self.tr("Replace…") if is_present else self.tr("Choose…"))
        self.remove_button.setEnabled(is_present)

    def _read_logo(self, path: Path) -> None:
        # The picker's dialog can be deleted before the task ends.
        task = Task(
            create_single_step(lambda _context: read_logo(path)),
            on_step=lambda logo: self.logo_changed.emit(logo) if isValid(self) else None,
            on_failure=lambda message: self.reading_failed.emit(message) if isValid(self) else None,
            title=self.tr("Reading the logo"),
        )
        self._session.submit_for_case(task)
