"""A run's model compared with its baseline: the figures, and their verdict. It imports no torch."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

REPORT_FILE_NAME = "comparison.json"
MIN_PERSON_COUNT = 20

type MetricName = Literal["age_error", "sex_misses", "likeness"]
type Outcome = Literal["better", "worse", "unclear"]
type Verdict = Literal[
    "identical", "imperceptible", "unmeasured", "better", "worse", "mixed", "unclear"
]

# A smaller difference is of no practical use, even if it is statistically significant.
_MIN_DIFFERENCES: dict[MetricName, float] = {
    "age_error": 0.25,
    "sex_misses": 0.02,
    "likeness": 0.005,
}
_MAX_IMPERCEPTIBLE_LEVELS = 2


class MetricComparison(BaseModel):
    name: MetricName
    baseline_mean: float
    new_mean: float
    margin: float | None
    """Half the 95% confidence interval of the difference, or None if the data cannot give one."""

    @property
    def difference(self) -> float:
        return self.new_mean - self.baseline_mean

    @property
    def outcome(self) -> Outcome:
        if self.margin is None or abs(self.difference) <= max(
            self.margin, _MIN_DIFFERENCES[self.name]
        ):
            return "unclear"
        return "better" if (self.difference > 0) == (self.name == "likeness") else "worse"


class ComparisonReport(BaseModel):
    baseline_title: str
    step_count: int
    warmup_step_count: int
    """The first steps of the run, which did not update the model."""
    person_count: int
    is_held_out: bool
    """False if the dataset was too small to split, so that the faces were trained on."""
    max_pixel_difference: int
    """Between the two models' results, in 8-bit levels."""
    baseline_age_range: tuple[float, float]
    new_age_range: tuple[float, float]
    metrics: list[MetricComparison]
    """The age error or the sex misses, then the likeness."""

    @property
    def verdict(self) -> Verdict:
        if self.max_pixel_difference == 0:
            return "identical"
        if self.max_pixel_difference <= _MAX_IMPERCEPTIBLE_LEVELS:
            return "imperceptible"
        if any(metric.margin is None for metric in self.metrics):
            return "unmeasured"
        # A gain in likeness is no evidence, because a model that edits less always has one.
        accuracy, likeness = (metric.outcome for metric in self.metrics)
        if accuracy == "better":
            return "mixed" if likeness == "worse" else "better"
        return "worse" if "worse" in (accuracy, likeness) else "unclear"

    @property
    def has_lost_ages(self) -> bool:
        (old_min, old_max), (new_min, new_max) = self.baseline_age_range, self.new_age_range
        return new_min > old_min or new_max < old_max


def get_sheet_path(directory: Path, number: int) -> Path:
    return directory / f"face-{number}.jpg"


def list_sheet_paths(directory: Path) -> list[Path]:
    return sorted(directory.glob("face-[0-9].jpg"))


def read_report(directory: Path) -> ComparisonReport:
    return ComparisonReport.model_validate_json((directory / REPORT_FILE_NAME).read_bytes())
