"""The output directory of `likeness scan`, which the wizard polls. This module imports no torch."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from engine.io.atomic_write import open_atomic

MIN_GROUP_SIZE = 100
"""With fewer faces in an age group, a model overfits to their identities."""
_STORED_KEYS = {
    "processed_count": "done",
    "total_count": "total",
    "is_finished": "finished",
    "counts_by_age": "by_year",
    "model_labeled_counts": "model_labelled",
}
"""The scan.json key of each field whose name differs."""


def format_group_names(min_ages: Sequence[int]) -> list[str]:
    """Return a name for each age group. `min_ages` holds their lower bounds, ascending."""
    return [
        f"{min_age} to {next_min_age - 1}" if next_min_age else f"{min_age} and over"
        for min_age, next_min_age in zip(min_ages, [*min_ages[1:], None], strict=True)
    ]


class ScanReport(BaseModel):
    """The contents of scan.json: progress during the scan, and statistics once it finishes."""

    model_config = ConfigDict(
        extra="forbid",
        alias_generator=lambda name: _STORED_KEYS.get(name, name),
        validate_by_name=True,
        serialize_by_alias=True,
    )

    processed_count: int = 0
    total_count: int = 0
    is_finished: bool = False
    layouts: list[str] = []
    notes: list[str] = []
    """How the labels were read, such as which directory names are ages."""
    counts_by_age: tuple[list[int], list[int]] = ([], [])
    """The female and the male face counts, each indexed by age in years."""
    skipped: list[tuple[str, str]] = []
    """The name and the error message of each skipped photo."""
    model_labeled_counts: dict[str, int] = {}
    """For "age" and "sex", the number of faces whose label the face analyzer predicted."""

    @property
    def face_count(self) -> int:
        return sum(sum(counts) for counts in self.counts_by_age)

    def count_by_group(self, min_ages: Sequence[int]) -> list[tuple[str, int]]:
        """Return each group's name and face count. `min_ages` holds the ascending lower bounds."""
        face_counts = [
            sum(sum(counts[min_age:next_min_age]) for counts in self.counts_by_age)
            for min_age, next_min_age in zip(min_ages, [*min_ages[1:], None], strict=True)
        ]
        return list(zip(format_group_names(min_ages), face_counts, strict=True))


class ScanDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.report_path = path / "scan.json"
        self.samples_path = path / "samples.jpg"

    def write_report(self, report: ScanReport) -> None:
        with open_atomic(self.report_path) as file:
            file.write(report.model_dump_json().encode())

    def read_report(self) -> ScanReport:
        """Return the latest report, or an empty one if scan.json is missing or invalid."""
        try:
            return ScanReport.model_validate_json(self.report_path.read_bytes())
        except (OSError, ValidationError):
            return ScanReport()
