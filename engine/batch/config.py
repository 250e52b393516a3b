"""A batch's configuration and per-row results. This module imports no torch."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from engine.batch.jobs import JobRow
from engine.batch.row_ages import RowAges
from engine.languages import ENGLISH, Languages
from engine.rendering.framing import Framing

STALE_DIRECTORY_NAME = "stale"


@dataclass(frozen=True)
class BatchConfig:
    jobs_path: Path
    rows: list[JobRow]
    output_directory: Path
    framing: Framing = "portrait"
    overwrite: bool = False
    is_public: bool = False
    """Whether presentation variants omit the INTERNAL mark."""
    dry_run: bool = False
    languages: Languages = ENGLISH

    @property
    def results_path(self) -> Path:
        return self.output_directory / "results.csv"

    @cached_property
    def list_id(self) -> str:
        """The job list's path relative to the output directory, so that both can move together."""
        path = self.jobs_path.resolve()
        output_directory = self.output_directory.resolve()
        if path.drive == output_directory.drive:
            path = path.relative_to(output_directory, walk_up=True)
        return os.fsencode(path.as_posix()).decode(errors="replace")


@dataclass(frozen=True)
class Review:
    """The decision that a row waits for, and the keys under which the journal stores it."""

    reason: Literal["face", "ages"]
    row_id: str
    job_key: str
    page: int
    face_count: int | None = None
    """The number of detected faces, if `reason` is "face"."""


@dataclass(frozen=True)
class RowResult:
    row: JobRow
    status: Literal["done", "ready", "review", "failed"]
    """A valid row is "ready" in a dry run."""
    message: str = ""
    output_name: str = ""
    """Empty unless the row succeeded."""
    ages: RowAges | None = None
    review: Review | None = None
    is_reviewed: bool = False
    """Whether the row uses a decision from the journal, so its cells alone do not determine it."""

    @property
    def succeeded(self) -> bool:
        return self.status in ("done", "ready")
