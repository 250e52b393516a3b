"""A viewer for untrusted Markdown. It renders no HTML, loads no images and opens no links."""

from typing import override

from PySide6.QtCore import QUrl
from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import QTextBrowser

_HEADING_TOP_MARGIN_PX = 20
_MARKDOWN_FEATURES = (
    QTextDocument.MarkdownFeature.MarkdownDialectGitHub
    | QTextDocument.MarkdownFeature.MarkdownNoHTML
)


class MarkdownView(QTextBrowser):
    def __init__(self, accessible_name: str) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName(accessible_name)
        self.document().setDocumentMargin(14)

    def show_markdown(self, text: str) -> None:
        # Convert images to links: Qt loads an image from any path, including a Windows UNC path.
        self.document().setMarkdown(text.replace("![", "["), _MARKDOWN_FEATURES)
        self._add_heading_margins()
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def _add_heading_margins(self) -> None:
        block = self.document().begin()
        while block.isValid():
            if (block_format := block.blockFormat()).headingLevel():
                block_format.setTopMargin(_HEADING_TOP_MARGIN_PX)
                QTextCursor(block).setBlockFormat(block_format)
            block = block.next()

    @override
    def loadResource(self, resource_type: int, name: QUrl | str) -> None:
        return None
