"""The files that a training process shares with its monitors. This module imports no torch."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from engine.errors import UserError
from engine.io.atomic_write import open_atomic, translate_write_errors
from engine.io.locks import LOCK_FILE_NAME, is_directory_locked
from training.config import FORMAT_VERSION, RunConfig

type RunStatus = Literal["starting", "running", "stopped", "finished", "failed", "interrupted"]
type StatsRecord = dict[str, float]
"""One line of stats.jsonl: `PROGRESS_KEYS`, and either losses or validation metrics."""

PROGRESS_KEYS = ("step", "seconds", "progress", "faces", "memory_mb")
VALIDATION_PREFIX = "validation_"
_PARTIAL_FILE_PATTERN = ".likeness-*.partial"


class RunState(BaseModel):
    """The schema of state.json."""

    model_config = ConfigDict(extra="forbid")

    status: RunStatus = "starting"
    message: str = ""
    device: str = ""
    device_gigabytes: float = 0


class _FormatProbe(BaseModel):
    """Parses only the format version, because a newer format may have unknown keys."""

    format: int


class RunDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config_file = path / "settings.json"
        self.stats_file = path / "stats.jsonl"
        self.state_file = path / "state.json"
        self.checkpoint_file = path / "checkpoint.safetensors"
        self.model_file = path / "model.safetensors"
        self.stop_file = path / "stop"
        self.log_file = path / "log.txt"
        """The training process's stdout and stderr, if the GUI started it."""

    def get_sample_file(self, step: int) -> Path:
        return self.path / "samples" / f"{step:07}.jpg"

    def list_sample_files(self) -> list[Path]:
        return sorted(self.path.glob("samples/[0-9]*.jpg"))

    def is_empty(self) -> bool:
        """Return whether the directory has only files that exist before a run is configured."""
        ignored_names = {
            LOCK_FILE_NAME,
            self.log_file.name,
            self.stop_file.name,
            self.state_file.name,
        }
        # Rank 0 may be writing state.json while another rank lists the directory.
        return all(
            entry.name in ignored_names or entry.match(_PARTIAL_FILE_PATTERN)
            for entry in self.path.glob("*")
        )

    def is_training(self) -> bool:
        return is_directory_locked(self.path)

    def read_config(self) -> RunConfig:
        try:
            content = self.config_file.read_bytes()
            format_version = _FormatProbe.model_validate_json(content).format
            if format_version > FORMAT_VERSION:
                raise UserError(
                    f"{self.path} is from a newer Likeness: it has format {format_version}, and "
                    f"this version reads up to format {FORMAT_VERSION}. Update Likeness."
                )
            return RunConfig.model_validate_json(content)
        except OSError as error:
            raise self._create_config_error(f"cannot be read ({error.strerror})") from error
        except ValidationError as error:
            detail = error.errors()[0]
            key = ".".join(map(str, detail["loc"])) or "JSON"
            raise self._create_config_error(f"is invalid ({key}: {detail['msg']})") from error

    def _create_config_error(self, cause: str) -> UserError:
        return UserError(
            f"{self.path} holds no run that can be resumed: {self.config_file.name} {cause}. "
            "Choose another directory."
        )

    def write_config(self, config: RunConfig) -> None:
        with open_atomic(self.config_file) as file:
            file.write(config.model_dump_json(indent=1).encode())

    def read_state(self) -> RunState:
        """Return the stored state. "running" becomes "interrupted" if no process has the lock."""
        # The lock is checked before and after reading, because a run may start or end in between.
        was_locked = self.is_training()
        try:
            state = RunState.model_validate_json(self.state_file.read_bytes())
        except (OSError, ValidationError):
            return RunState()
        if state.status == "running" and not was_locked and not self.is_training():
            state.status = "interrupted"
        return state

    def write_state(self, state: RunState) -> None:
        with open_atomic(self.state_file) as file:
            file.write(state.model_dump_json().encode())

    def append_stats(self, record: StatsRecord) -> None:
        with (
            translate_write_errors(self.stats_file),
            self.stats_file.open("a", encoding="utf-8") as file,
        ):
            file.write(json.dumps(record) + "\n")

    def read_stats(self, offset: int = 0, max_bytes: int = -1) -> tuple[list[StatsRecord], int]:
        """Return the complete records from byte `offset` on, and the offset that follows them."""
        if not self.stats_file.exists():
            return [], 0
        with self.stats_file.open("rb") as file:
            file.seek(offset)
            complete_lines, newline, _ = file.read(max_bytes).rpartition(b"\n")
        records = json.loads(b"[" + complete_lines.replace(b"\n", b",") + b"]")
        return records, offset + len(complete_lines) + len(newline)

    def read_saved_step(self) -> int:
        """Return the step of the model file, which is that of the last validation record."""
        records, _ = self.read_stats()
        steps = (record["step"] for record in records if f"{VALIDATION_PREFIX}likeness" in record)
        return int(max(steps, default=0))

    def truncate_after_step(self, step: int) -> None:
        """Delete the records after `step`, an incomplete last line and any partial files."""
        records, _ = self.read_stats()
        with open_atomic(self.stats_file) as file:
            file.writelines(
                f"{json.dumps(record)}\n".encode() for record in records if record["step"] <= step
            )
        for partial_file in self.path.glob(_PARTIAL_FILE_PATTERN):
            partial_file.unlink()
