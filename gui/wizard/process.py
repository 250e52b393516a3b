"""Low-priority subprocesses that run a Likeness command and can outlive the window."""

import os
import shutil
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path

import psutil

from engine.io.atomic_write import translate_write_errors
from engine.paths import get_user_directory
from engine.process import build_cli_command
from training.run_directory import RunDirectory

_LOG_TAIL_BYTES = 20_000
_POSIX_NICENESS = 10


class CommandProcess:
    """Runs `likeness *argv` in a new session, and appends stdout and stderr to `log_path`."""

    def __init__(self, log_path: Path, *argv: object) -> None:
        self._log_path = log_path
        creation_flags = 0
        if sys.platform == "win32":
            creation_flags = subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS
        with translate_write_errors(log_path):
            log_path.parent.mkdir(parents=True, exist_ok=True)
            log_file = log_path.open("ab")
        with log_file:
            self._popen = subprocess.Popen(
                build_cli_command(*argv),
                stdin=subprocess.DEVNULL,
                stdout=log_file,
                stderr=log_file,
                env=_build_environment(),
                start_new_session=True,
                creationflags=creation_flags,
            )
        if sys.platform != "win32":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self._popen.pid, _POSIX_NICENESS)

    def is_running(self) -> bool:
        return self._popen.poll() is None

    def get_error_message(self) -> str:
        """Return the last log line if the exit status is non-zero, and otherwise ""."""
        exit_status = self._popen.poll()
        if not exit_status:
            return ""
        if log_lines := read_log_tail(self._log_path).strip().splitlines():
            return log_lines[-1]
        return f"The command exited with status {exit_status} and no error message. Try again."

    def kill_process(self) -> None:
        """Kill the process and wait for it to exit."""
        self._popen.kill()
        self._popen.wait()


class TemporaryProcess(CommandProcess):
    """A short command whose `--out` is a new hidden directory, `output_directory`."""

    def __init__(self, *argv: object) -> None:
        self.output_directory = get_user_directory("runs") / f".{uuid.uuid4().hex}"
        log_path = RunDirectory(self.output_directory).log_file
        super().__init__(log_path, *argv, "--out", self.output_directory)

    def discard_process(self) -> None:
        """Kill the process and delete `output_directory`."""
        self.kill_process()
        shutil.rmtree(self.output_directory, ignore_errors=True)


def read_log_tail(log_path: Path) -> str:
    """Return the last `_LOG_TAIL_BYTES` of `log_path`, or "" if it cannot be read."""
    with suppress(OSError), log_path.open("rb") as log_file:
        log_file.seek(max(0, log_path.stat().st_size - _LOG_TAIL_BYTES))
        return log_file.read().decode(errors="replace")
    return ""


def _build_environment() -> dict[str, str]:
    """Return `os.environ` with the subprocess's defaults for the variables that are unset."""
    core_count = psutil.cpu_count(logical=False) or 1
    defaults = {
        # A frozen subprocess must start as an independent instance to outlive its parent.
        "PYINSTALLER_RESET_ENVIRONMENT": "1",
        "PYINSTALLER_SUPPRESS_SPLASH_SCREEN": "1",
        # One core is reserved for the window.
        "OMP_NUM_THREADS": str(max(1, core_count - 1)),
    }
    return defaults | dict(os.environ)
