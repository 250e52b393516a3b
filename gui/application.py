"""Application startup. Importing this module loads neither Qt nor torch."""

import logging
import os
import sys
from pathlib import Path
from types import TracebackType

lazy import torch
lazy from PySide6.QtCore import QTimer

from engine.errors import UserError
from gui.log import describe_error, start_logging
from gui.splash import close_splash
from gui.system_libraries import check_system_libraries
lazy from gui.main_window import MainWindow
lazy from gui.qt_application import LikenessApplication
lazy from gui.settings import get_setting
lazy from gui.theme import apply_theme, suspend_style_sheet

_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
_FIRST_PAINT_DELAY_MS = 50


def has_display() -> bool:
    return sys.platform != "linux" or any(os.environ.get(name) for name in _DISPLAY_VARIABLES)


def start_qt() -> None:
    """Create the application object, unless one exists, and apply the theme."""
    if sys.platform == "win32":
        # Importing torch after Qt is reported to fail on Windows with WinError 1114.
        # Reading the attribute resolves the lazy import.
        logging.getLogger(__name__).debug("Imported torch %s before Qt", torch.__version__)
    check_system_libraries()
    if LikenessApplication.instance() is None:
        LikenessApplication(sys.argv[:1])  # PySide6 keeps a reference to the singleton.
    apply_theme(get_setting("theme"))


def create_main_window() -> MainWindow:
    with suspend_style_sheet():
        return MainWindow()


def run_application(path: Path | None) -> int:
    """Show the main window, open the photo or case at `path`, and return the exit status."""
    if not has_display():
        raise UserError(
            "There is no display for the window: DISPLAY and WAYLAND_DISPLAY are not set. "
            "Run `likeness --help` for the commands that need none."
        )
    try:
        start_logging()
        start_qt()
        window = create_main_window()
    except Exception as error:
        message = f"Likeness could not start. {describe_error(error)}"
        close_splash(message)
        raise UserError(message) from error
    application = LikenessApplication.instance()
    assert isinstance(application, LikenessApplication)

    def show_uncaught_error(
        _type: type[BaseException], error: BaseException, _traceback: TracebackType | None
    ) -> None:
        window.error_bar.show_message(describe_error(error))

    def start_window() -> None:
        window.start_worker(application.take_pending_path() or path)
        application.set_file_open_handler(window.case_files.open_file)

    sys.excepthook = show_uncaught_error
    window.closed.connect(application.quit)
    window.show()
    close_splash()
    QTimer.singleShot(_FIRST_PAINT_DELAY_MS, start_window)
    return application.exec()
