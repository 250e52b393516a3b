"""Text fields with a two-way binding to one value of the session."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from engine.cases.record import MAX_LINE_LENGTH
from gui.session.session import Session
from gui.widgets.single_line_validator import SingleLineValidator


class LineField(QLineEdit):
    """A single-line field. Input beyond MAX_LINE_LENGTH is truncated and reported."""

    def __init__(
        self,
        session: Session,
        get_value: Callable[[], str],
        set_value: Callable[[str], None],
        tooltip: str = "",
    ) -> None:
        super().__init__(maxLength=MAX_LINE_LENGTH)
        self._get_value = get_value
        self.setToolTip(tooltip)
        self.setValidator(SingleLineValidator(self))
        self.setAcceptDrops(False)  # The main window handles dropped files.
        self.textEdited.connect(set_value)
        message = self.tr("This field is limited to {} characters. The text was truncated.")
        self.inputRejected.connect(
            lambda: session.error_occurred.emit(message.format(MAX_LINE_LENGTH))
        )
        session.changed.connect(self._update_text)

    def _update_text(self) -> None:
        value = self._get_value()
        if self.text() != value:  # setText would move the cursor.
            self.setText(value)


class TextField(QPlainTextEdit):
    """A multi-line field. An edit that exceeds `max_length` is reverted and reported."""

    def __init__(
        self,
        session: Session,
        get_value: Callable[[], str],
        set_value: Callable[[str], None],
        max_length: int,
    ) -> None:
        super().__init__(tabChangesFocus=True)
        self._session = session
        self._get_value = get_value
        self._set_value = set_value
        self._max_length = max_length
        self._displayed_text = ""
        self.textChanged.connect(self._commit_text)
        session.changed.connect(self._update_text)

    def _commit_text(self) -> None:
        text = self._displayed_text = self.toPlainText()
        if len(text) <= self._max_length:
            self._set_value(text)
            return
        message = self.tr("The text has {} characters, and this field's limit is {}. Shorten it.")
        self._session.error_occurred.emit(message.format(len(text), self._max_length))
        self._update_text()

    def _update_text(self) -> None:
        value = self._get_value()
        if self._displayed_text != value:
            self._displayed_text = value
            with QSignalBlocker(self):
                self.setPlainText(value)
            self.moveCursor(QTextCursor.MoveOperation.End)
