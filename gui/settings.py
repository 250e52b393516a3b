"""Persistent GUI settings, stored in window.ini."""

from pathlib import Path

from PySide6.QtCore import QSettings

from engine.paths import get_user_directory

_MAX_RECENT_FILES = 8


def open_settings() -> QSettings:
    return QSettings(str(get_user_directory("settings") / "window.ini"), QSettings.Format.IniFormat)


def get_setting(key: str, default: str = "") -> str:
    return str(open_settings().value(key, default))


def get_recent_files() -> list[Path]:
    """Return the recently used paths, newest first."""
    values = (get_setting(f"recent/{index}") for index in range(_MAX_RECENT_FILES))
    return [Path(value) for value in values if value]


def add_recent_file(path: Path) -> None:
    unique_paths = list(dict.fromkeys([path.absolute(), *get_recent_files()]))
    settings = open_settings()
    for index, recent_path in enumerate(unique_paths[:_MAX_RECENT_FILES]):
        settings.setValue(f"recent/{index}", str(recent_path))


def clear_recent_files() -> None:
    open_settings().remove("recent")
