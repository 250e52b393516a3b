"""Close the bootloader's splash screen and report startup errors, without Qt."""

import logging
import os
import shutil
import subprocess
import sys
lazy import ctypes

# Exists only in the packaged app. PyInstaller bundles it only if an import statement names it.
lazy import pyi_splash

# Set by a bootloader that shows a splash screen, and removed when pyi_splash is imported.
_SPLASH_PORT_VARIABLE = "_PYI_SPLASH_IPC"
_MB_ICONERROR = 0x10
_APPLESCRIPT_ALERT = "on run argv\ndisplay alert (item 1 of argv)\nend run"


def close_splash(error_message: str = "") -> None:
    """Close the splash screen, if any. Log `error_message`, and show it if there is no terminal."""
    if _SPLASH_PORT_VARIABLE in os.environ:
        pyi_splash.close()
    if error_message:
        logging.getLogger(__name__).error(error_message)
        if not (sys.stderr and sys.stderr.isatty()):
            _show_native_error_dialog(error_message)


def _show_native_error_dialog(message: str) -> None:
    if sys.platform == "win32":
        ctypes.windll.user32.MessageBoxW(0, message, "Likeness", _MB_ICONERROR)
        return
    for argv in (
        ["zenity", "--error", "--no-markup", "--text", message],
        ["kdialog", "--error", message],
        ["osascript", "-e", _APPLESCRIPT_ALERT, message],
        ["xmessage", "-center", message],
    ):
        if shutil.which(argv[0]):
            subprocess.run(argv, check=False)
            return
