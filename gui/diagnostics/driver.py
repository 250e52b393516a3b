"""Programmatic control of a real main window, for the benchmark and the self-test."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

lazy from PySide6.QtCore import QEventLoop, Qt, QTimer

from engine.errors import UserError
from gui.application import create_main_window, has_display, start_qt
from gui.splash import close_splash
lazy from engine.relatives.parameters import FEATURE_LABELS, Resemblance
lazy from gui.main_window import MainWindow
lazy from gui.settings import open_settings

_TIMEOUT_SECONDS = 600
_POLL_INTERVAL_MS = 4


class WindowDriver:
    def __init__(self, window: MainWindow) -> None:
        self.window = window
        self.longest_stall_ms = 0.0
        """The longest interval between two polls, which measures event-loop latency."""
        self._blocked_seconds = 0.0

    def wait_until(self, condition: Callable[[], object]) -> None:
        """Run the event loop until `condition` is true.

        Raise UserError on timeout, or if the window shows an error.
        """
        error_bar = self.window.error_bar
        event_loop = QEventLoop()
        last_poll_time = time.perf_counter() - self._blocked_seconds
        self._blocked_seconds = 0.0
        deadline = last_poll_time + _TIMEOUT_SECONDS
        is_satisfied = False

        def poll_condition() -> None:
            nonlocal last_poll_time, is_satisfied
            now = time.perf_counter()
            self.longest_stall_ms = max(self.longest_stall_ms, 1000 * (now - last_poll_time))
            last_poll_time = now
            # An event that follows this poll, such as a debounce timer's, can negate the condition.
            is_satisfied = is_satisfied or bool(condition())
            if is_satisfied or error_bar.isVisible() or now > deadline:
                event_loop.quit()

        poll_timer = QTimer(interval=_POLL_INTERVAL_MS, timerType=Qt.TimerType.PreciseTimer)
        poll_timer.timeout.connect(poll_condition)
        poll_timer.start()
        event_loop.exec()
        poll_timer.stop()
        if error_bar.isVisible():
            raise UserError(error_bar.message_label.text())
        if not is_satisfied:
            raise UserError(
                f"Waiting for the window timed out after {_TIMEOUT_SECONDS} s. "
                "Close other programs, and run the command again."
            )

    def wait_until_idle(self) -> None:
        self.wait_until(lambda: not self.window.worker.active_tasks)

    def run_action(self, action: Callable[[], object]) -> None:
        """Call `action` and wait for its tasks. The call counts as a stall of the event loop."""
        start_time = time.perf_counter()
        action()
        self._blocked_seconds = time.perf_counter() - start_time
        self.wait_until_idle()

    def wait_for_exact_result(self) -> None:
        self.wait_until(self.window.workbench.previews.has_exact_result)

    def age_photo(self, path: Path) -> None:
        """Open the photo at `path`, and wait for its progression from age 40 to 65."""
        session = self.window.session
        self.window.case_files.importer.open_photo(path)
        self.wait_until_idle()
        if not session.subject:
            raise UserError(f"{path.name} does not show exactly one face. Use another photo.")
        session.update_person("", sex="female")
        session.update_photo("", age="40")
        session.set_controls(to_age="65")
        self.wait_for_exact_result()

    def select_template(self, path: Path) -> None:
        """Use the photo at `path` as the template, and wait for the exact result."""
        self.window.workbench.template_panel.controller.select_file(path)
        self.wait_until(lambda: self.window.session.controls.template)
        self.wait_for_exact_result()

    def set_controls(self, **changes: Any) -> None:
        """Change the controls, and wait for the exact result."""
        self.window.session.set_controls(**changes)
        self.wait_for_exact_result()

    def set_resemblance_to_template(self) -> None:
        """Take every feature from the template's face, and wait for the exact result."""
        template = self.window.session.controls.template
        assert template
        resemblance = Resemblance(template.reference, 65, "female", tuple(FEATURE_LABELS))
        self.set_controls(resemblance=resemblance)


@contextmanager
def open_driven_window(device_choice: str) -> Iterator[WindowDriver]:
    """Show a main window with a temporary LIKENESS_HOME. The caller starts its worker."""
    saved_environment = dict(os.environ)
    with TemporaryDirectory(ignore_cleanup_errors=True) as home_directory:
        os.environ["LIKENESS_HOME"] = home_directory
        if not has_display():
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
        start_qt()
        open_settings().setValue("device", device_choice)
        window = create_main_window()
        window.show()
        close_splash()
        try:
            yield WindowDriver(window)
        finally:
            window.shut_down()
            window.deleteLater()
            os.environ.clear()
            os.environ.update(saved_environment)
