"""Labeled subjects at their own resolution, for fitting. Photos are decoded on demand."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.ages import Sex
from engine.errors import UserError
from engine.faces.face import Face
from engine.faces.subject import Subject
from training.data.dataset import Dataset
from training.data.labels import Label, parse_label
from training.data.preparation import resolve_landmarks

ATTRIBUTE_COLUMNS = ("gray_hair", "baldness", "beard", "glasses", "smile", "makeup", "headwear")


@dataclass(frozen=True, eq=False)
class Sample:
    dataset: Dataset
    label: Label
    age: float
    sex: Sex
    attributes: dict[str, float]
    """The row's non-empty `ATTRIBUTE_COLUMNS`, each from 0 to 1."""

    def load_subject(self) -> Subject:
        """Raise `UserError` if the photo is unreadable, or has no unambiguous face."""
        photo = self.dataset.read_photo(self.label.photo_name)
        return Subject(photo, Face(resolve_landmarks(self.label, photo)))


def read_samples(dataset_paths: Sequence[Path]) -> list[Sample]:
    """Return the valid rows that have an age and a sex."""
    samples = []
    for dataset in map(Dataset, dataset_paths):
        for row in dataset.rows:
            try:
                label = parse_label(row)
                columns = filter(row.get_text, ATTRIBUTE_COLUMNS)
                attributes = {column: row.get_number(column) for column in columns}
            except UserError:
                continue
            if label.age is not None and label.sex:
                samples.append(Sample(dataset, label, label.age, label.sex, attributes))
    return samples
