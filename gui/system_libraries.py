"""Check for the shared libraries that Qt needs on Linux.

Without one of them, Qt aborts the process with a message that does not name the package.
The bootstrap imports this module before anything is installed, so it has no dependencies.
"""

import ctypes
import os
import sys

from engine.errors import UserError

_DEBIAN_PACKAGE_BY_SONAME = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def find_missing_packages() -> list[str]:
    """Return the Debian package name of each library that cannot be loaded."""
    if sys.platform != "linux":
        return []
    missing_packages = []
    for soname, package in _DEBIAN_PACKAGE_BY_SONAME.items():
        try:
            ctypes.CDLL(soname)
        except OSError:
            missing_packages.append(package)
    return missing_packages


def check_system_libraries() -> None:
    if os.environ.get("QT_QPA_PLATFORM") == "offscreen":
        return
    missing_packages = find_missing_packages()
    if missing_packages:
        raise UserError(f"Install these system libraries: {' '.join(missing_packages)}")
