"""Selection of the template for rows of the batch table, from the library or from a file."""

from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QDialog, QWidget

from engine.templates.library import LibraryEntry, read_library
from gui.widgets.error_bar import ErrorBar
from gui.widgets.factories import STRETCH, create_button, create_column, create_label, create_row
from gui.widgets.prompts import PathCallback, prompt_open_photo
from gui.widgets.thumbnail_list import Thumbnail, ThumbnailList
from gui.workers.task import Priority, Task, create_single_step
from gui.workers.thread import WorkerThread

_ICON_SIDE_PX = 112
_CELL_SIZE = QSize(124, 142)


class TemplateDialog(QDialog):
    def __init__(self, parent: QWidget, worker: WorkerThread, on_accept: PathCallback) -> None:
        """`on_accept` receives the path for a template cell."""
        super().__init__(parent)
        self.setWindowTitle(self.tr("Template for the selected rows"))
        self._parent = parent
        self._worker = worker
        self._on_accept = on_accept
        self._entries: list[LibraryEntry] = []
        self.error_bar = ErrorBar()
        self.entry_list = ThumbnailList(worker, self.tr("Template library"), _ICON_SIDE_PX)
        self.entry_list.set_grid_layout(_CELL_SIZE)
        self.entry_list.doubleClicked.connect(self._accept_entry)
        self.file_button = create_button(self.tr("Another photo…"), self._prompt_file)
        self.accept_button = create_button(
            self.tr("Use this template"), self._accept_entry, role="primary"
        )
        self.accept_button.setDefault(True)
        cancel_button = create_button(self.tr("Cancel"), self.reject)
        footer = create_row(self.file_button, STRETCH, cancel_button, self.accept_button)
        heading = create_label(self.tr("Template library"), "heading")
        rows = self.error_bar, heading, self.entry_list, footer
        self.setLayout(create_column(*rows, grow=self.entry_list, margin=10))
        self.resize(670, 400)

    def prompt_template(self) -> None:
        """Read the library and show it. If it is empty, show the file dialog instead."""
        steps = create_single_step(lambda _context: read_library())
        task = Task(steps, self._show_library, priority=Priority.PREVIEW, channel=self)
        self._worker.submit_task(task)

    def _show_library(self, library: tuple[list[LibraryEntry], list[str]]) -> None:
        self._entries, error_messages = library
        if not (self._entries or error_messages):
            self._prompt_file()
            return
        self.error_bar.show_message("\n".join(error_messages))
        self.entry_list.set_thumbnails(list(map(_create_thumbnail, self._entries)), 0)
        self.entry_list.setFocus()
        self.accept_button.setEnabled(bool(self._entries))
        self.open()

    def _accept_entry(self) -> None:
        self.accept()
        self._on_accept(self._entries[self.entry_list.currentRow()].record_path)

    def _prompt_file(self) -> None:
        self.reject()
        prompt_open_photo(self._parent, self.tr("Template"), self._on_accept)


def _create_thumbnail(entry: LibraryEntry) -> Thumbnail:
    load_image = partial(QImage, str(entry.thumbnail_path))
    return Thumbnail(entry.name, entry.name, entry.reference, load_image)
