"""The log file, which records tracebacks so that the window can show a short message."""

import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

from engine.errors import UserError
from engine.paths import get_user_directory
lazy from engine.devices import is_out_of_memory

_MAX_LOG_BYTES = 1_000_000


def get_log_path() -> Path:
    return get_user_directory("logs") / "likeness.log"


def start_logging() -> None:
    log_path = get_log_path()
    log_path.parent.mkdir(parents=True, exist_ok=True)
    handler = RotatingFileHandler(
        log_path, maxBytes=_MAX_LOG_BYTES, backupCount=1, encoding="utf-8", delay=True
    )
    logging.basicConfig(level=logging.INFO, handlers=[handler], format="%(asctime)s %(message)s")


def describe_error(error: BaseException) -> str:
    """Return a message for the user, and log the traceback unless `error` is a UserError."""
    if isinstance(error, UserError):
        return str(error)
    logging.getLogger(__name__).error("Unexpected exception", exc_info=error)
    # The first test avoids importing torch when memory is short.
    if isinstance(error, MemoryError) or is_out_of_memory(error):
        return "There is not enough memory. Close other programs, or use a smaller photo."
    return (
        f"An unexpected error occurred ({type(error).__name__}). Try again, or restart Likeness. "
        f"The details are in {get_log_path()}."
    )
