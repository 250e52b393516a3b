"""The name under which this account's work is recorded."""

import getpass

from engine.cases.record import MAX_LINE_LENGTH
from gui.settings import get_setting, open_settings


def get_examiner_name() -> str:
    """Return the name that the user gave, or else the account's login name."""
    return (" ".join(get_setting("examiner").split()) or getpass.getuser())[:MAX_LINE_LENGTH]


def set_examiner_name(name: str) -> None:
    open_settings().setValue("examiner", name)
