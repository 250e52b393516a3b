"""The base class of the wizard pages that poll a subprocess."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWizardPage

from engine.errors import UserError
from gui.widgets.error_bar import ErrorBar
from gui.wizard.messages import localize_message

_POLL_INTERVAL_MS = 300


class PollingPage(QWizardPage):
    """Calls `poll_process` periodically while active. Subclasses lay out `error_bar`.

    The wizard activates its current page while it is open. The page's own show and hide events
    cannot do that, because QWizard hides and shows the page at every `completeChanged`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.error_bar = ErrorBar()
        self._was_complete: bool | None = None
        self._poll_timer = QTimer(self, interval=_POLL_INTERVAL_MS)
        self._poll_timer.timeout.connect(self.refresh_page)

    def start_process(self) -> None:
        """Start the page's temporary subprocess, if it has one. Called on activation."""

    def stop_process(self) -> None:
        """Kill the page's temporary subprocess, if it has one. Called on deactivation."""

    def poll_process(self) -> None:
        """Update the widgets from the files that the subprocess writes."""

    def set_active(self, is_active: bool) -> None:
        if is_active == self._poll_timer.isActive():
            return
        if is_active:
            self._poll_timer.start()
            self.error_bar.show_message("")
            self.start_process()
            self.refresh_page()
        else:
            self._poll_timer.stop()
            self.stop_process()

    def update_completeness(self) -> None:
        """Emit `completeChanged` only on a change, since it interrupts a mouse drag on the page."""
        if self._was_complete != (is_complete := self.isComplete()):
            self._was_complete = is_complete
            self.completeChanged.emit()

    def refresh_page(self) -> None:
        with self.report_errors():
            self.poll_process()

    @contextmanager
    def report_errors(self) -> Iterator[None]:
        """Catch a `UserError` and show its message in `error_bar`."""
        try:
            yield
        except UserError as error:
            self.error_bar.show_message(localize_message(str(error)))
