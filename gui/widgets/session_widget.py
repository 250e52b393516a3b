"""The base class of widgets that display session state and skip updates while hidden."""

from typing import override

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from gui.session.session import Session


class SessionWidget(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        session.changed.connect(self.update_if_visible)

    def update_widgets(self) -> None:
        """Synchronize the child widgets with the session. Subclasses override this."""

    def update_if_visible(self) -> None:
        if self.isVisible():
            self.update_widgets()

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self.update_widgets()
