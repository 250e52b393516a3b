"""A viewer for the Markdown manual that ships with the application."""

from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QDialog, QListWidget, QWidget

from engine.paths import MANUAL_DIRECTORY
from gui.widgets.factories import create_row
from gui.widgets.markdown_view import MarkdownView

_PAGE_RANKS = {"guide": 0, "retouching": 1, "posters": 2}  # Investigators' pages sort first.


class ManualDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(self.tr("Likeness manual"))
        paths = sorted(
            MANUAL_DIRECTORY.glob("*.md"),
            key=lambda path: (_PAGE_RANKS.get(path.stem, len(_PAGE_RANKS)), path.name),
        )
        self._file_names = [path.name for path in paths]
        self._page_texts = [path.read_text(encoding="utf-8") for path in paths]

        self.page_list = QListWidget()
        self.page_list.setAccessibleName(self.tr("Pages"))
        self.page_list.setFixedWidth(210)
        self.page_list.ensurePolished()  # Otherwise the rows are laid out without their padding.
        self.page_list.addItems([text.splitlines()[0].lstrip("# ") for text in self._page_texts])
        self.page_view = MarkdownView(self.tr("The page"))
        self.page_view.anchorClicked.connect(self._open_link)
        self.page_list.currentRowChanged.connect(self._show_page)
        self.page_list.setCurrentRow(0)

        self.setLayout(create_row(self.page_list, self.page_view, margin=8))
        self.resize(1000, 640)

    def _show_page(self, index: int) -> None:
        self.page_view.show_markdown(self._page_texts[index])

    def _open_link(self, url: QUrl) -> None:
        """Show the manual page that `url` names. Links to anything else are ignored."""
        if url.fileName() in self._file_names:
            self.page_list.setCurrentRow(self._file_names.index(url.fileName()))
