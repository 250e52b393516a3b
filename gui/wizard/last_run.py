"""The path of the last monitored run, stored so that the next launch can reattach to it."""

from pathlib import Path

from gui.settings import get_setting, open_settings
lazy from training.run_directory import RunDirectory

_SETTING_KEY = "run"


def get_last_run() -> RunDirectory | None:
    """Return the stored run, or None if there is none or its directory no longer exists."""
    path = get_setting(_SETTING_KEY)
    return RunDirectory(Path(path)) if path and Path(path).is_dir() else None


def set_last_run(run: RunDirectory | None) -> None:
    open_settings().setValue(_SETTING_KEY, str(run.path) if run else "")
