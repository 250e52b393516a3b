"""The QApplication subclass, which receives the operating system's requests to open a file."""

from collections.abc import Callable
from pathlib import Path
from typing import override

from PySide6.QtCore import QEvent
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication


class LikenessApplication(QApplication):
    """macOS reports a double-clicked document with a QFileOpenEvent, not in argv.

    This overrides `event`, because an application event filter would call Python for every
    event of every object.
    """

    def __init__(self, argv: list[str]) -> None:
        self._file_open_handler: Callable[[Path], None] | None = None
        self._pending_path: Path | None = None
        super().__init__(argv)
        self.setApplicationName("Likeness")
        self.setDesktopFileName("likeness")

    def set_file_open_handler(self, handler: Callable[[Path], None]) -> None:
        self._file_open_handler = handler

    def take_pending_path(self) -> Path | None:
        """Return and clear the last path that was requested before a handler was set."""
        path = self._pending_path
        self._pending_path = None
        return path

    @override
    def event(self, event: QEvent) -> bool:
        # file() is empty for a URL that is not a local file.
        if not (isinstance(event, QFileOpenEvent) and event.file()):
            return super().event(event)
        if self._file_open_handler:
            self._file_open_handler(Path(event.file()))
        else:
            self._pending_path = Path(event.file())
        return True
