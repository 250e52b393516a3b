"""The page that is shown while no case is open."""

from functools import partial
from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QLabel, QWidget

from engine.paths import ICON_PATH
from gui.controllers.case_files import CaseFileController
from gui.settings import get_recent_files
from gui.widgets.factories import STRETCH, create_button, create_column, create_label, create_row

_RECENT_LINK_COUNT = 4
_ICON_SIZE_PX = 88


class StartPage(QWidget):
    def __init__(self, case_files: CaseFileController) -> None:
        super().__init__()
        self._case_files = case_files
        self.open_button = create_button(
            self.tr("Open a photo or a case…"), case_files.prompt_open_file, role="primary"
        )
        self.sample_button = create_button(self.tr("Try the sample"), case_files.open_sample)
        self._recent_links = [
            create_button("", partial(self._open_recent_file, index), role="link")
            for index in range(_RECENT_LINK_COUNT)
        ]
        header_labels = [
            QLabel(pixmap=QIcon(str(ICON_PATH)).pixmap(_ICON_SIZE_PX)),
            create_label(self.tr("See how a person may look today"), "title"),
            create_label(self.tr("Open a clear photo of their face, drop one here, or paste one.")),
        ]
        privacy_label = create_label(self.tr("Photos never leave this computer."), "hint")
        for label in (*header_labels, privacy_label):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = create_column(
            STRETCH,
            *header_labels,
            create_row(STRETCH, self.open_button, self.sample_button, STRETCH),
            privacy_label,
            *(create_row(STRETCH, link, STRETCH) for link in self._recent_links),
            STRETCH,
        )
        layout.setSpacing(14)
        self.setLayout(layout)

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self.update_recent_links()

    def update_recent_links(self) -> None:
        paths = get_recent_files()
        for index, link in enumerate(self._recent_links):
            file_name = paths[index].name if index < len(paths) else ""
            link.setText(file_name.replace("&", "&&"))  # A single ampersand marks a mnemonic.
            link.setVisible(bool(file_name))

    def _open_recent_file(self, index: int) -> None:
        self._case_files.open_file(get_recent_files()[index])
