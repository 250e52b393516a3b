"""The on-disk cache of aligned faces, built once per dataset and then memory-mapped."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
from filelock import FileLock
from tqdm import tqdm

from engine.arrays import FloatArray, ImageArray
from engine.errors import UserError
from engine.faces.alignment import FRAME_PX, AlignedFrame
from engine.io.atomic_write import open_atomic
from engine.paths import get_user_directory
from training.config.label_rules import LabelRules
from training.data.dataset import Dataset
from training.data.preparation import DatasetReport, ProgressCallback, prepare_dataset

_CACHE_VERSION = 2
_FRAME_SHAPE = (FRAME_PX, FRAME_PX, 3)
_VALIDATION_FRACTION = 0.1
_MAX_VALIDATION_SIZE = 300
_MIN_SIZE_TO_SPLIT = 40
_KNUTH_HASH_MULTIPLIER = np.uint32(2654435761)


class AlignedFaces:
    """The concatenated frames and labels of one or more datasets."""

    def __init__(
        self,
        paths: Sequence[Path],
        progress: ProgressCallback | None = None,
        label_rules: LabelRules | None = None,
    ) -> None:
        datasets = [Dataset(path, label_rules or "default") for path in paths]
        self.label_notes = [
            f"{dataset.path.name}: {note}" for dataset in datasets for note in dataset.notes
        ]
        caches = (_load_cache(dataset, progress) for dataset in datasets)
        self._frames_by_dataset, records_by_dataset, reports = zip(*caches, strict=True)
        self.reports: tuple[DatasetReport, ...] = reports
        self._dataset_offsets = np.cumsum([0, *map(len, records_by_dataset)])
        self._set_records(np.concatenate(records_by_dataset), np.arange(self._dataset_offsets[-1]))

    def _set_records(self, records: np.ndarray, global_indices: np.ndarray) -> None:
        """Set the label arrays. `global_indices` locate `records` in the unfiltered datasets."""
        self._records = records
        self._global_indices = global_indices
        self.ages: FloatArray = records["age"]
        self.sexes = records["sex"]
        """Indices into SEXES."""
        self.strata_ids = np.unique(records["kind"], return_inverse=True)[1]
        self.person_ids = records["person"]
        """The CRC-32 of the person's name, or of the photo's name if the person is unknown."""
        self.has_glasses = records["glasses"]
        self.corners: FloatArray = records["corners"]
        self.dense_landmarks: FloatArray = records["shape"]
        """In frame pixels, shape (N, 75, 2). NaN for a face that has none in its dataset."""

    def __len__(self) -> int:
        return len(self.ages)

    def get_frame(self, index: int) -> AlignedFrame:
        global_index = self._global_indices[index]
        dataset_index = int(np.searchsorted(self._dataset_offsets, global_index, side="right")) - 1
        local_index = global_index - self._dataset_offsets[dataset_index]
        pixels = self._frames_by_dataset[dataset_index][local_index]
        return AlignedFrame(pixels, self.corners[index])

    def select(self, selection: np.ndarray) -> Self:
        """Return the subset given by a boolean mask or an index array. No frame is copied."""
        subset = copy.copy(self)
        subset._set_records(self._records[selection], self._global_indices[selection])
        return subset

    def select_ages(self, min_age: float, max_age: float) -> Self:
        is_in_range = (min_age <= self.ages) & (self.ages <= max_age)
        if not is_in_range.any():
            raise UserError(
                f"The data has no face aged {min_age:g} to {max_age:g}. Add photos in that range."
            )
        return self.select(is_in_range)

    def split(self) -> tuple[Self, Self]:
        """Return training and validation sets that share no person.

        If there are too few faces or people to split, both are the whole set.
        """
        validation_size = min(int(len(self) * _VALIDATION_FRACTION), _MAX_VALIDATION_SIZE)
        # Rehashed because the CRC-32 values of similar names are correlated.
        split_hashes = self.person_ids * _KNUTH_HASH_MULTIPLIER
        is_validation = split_hashes <= np.sort(split_hashes)[validation_size]
        if len(self) < _MIN_SIZE_TO_SPLIT or is_validation.mean() > 0.5:
            return self, self
        return self.select(~is_validation), self.select(is_validation)


def _load_cache(
    dataset: Dataset, progress: ProgressCallback | None
) -> tuple[ImageArray, np.ndarray, DatasetReport]:
    """Return the memory-mapped frames, the records and the report, building them on a miss."""
    base_path = get_user_directory("faces") / f"v{_CACHE_VERSION}-{dataset.compute_fingerprint()}"
    frames_path = base_path.with_suffix(".frames")
    records_path = base_path.with_suffix(".npy")
    report_path = base_path.with_suffix(".json")
    base_path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(base_path.with_suffix(".lock")):
        if not all(path.exists() for path in (frames_path, records_path, report_path)):
            with open_atomic(frames_path) as file:
                records, report = _prepare_with_progress_bar(dataset, file, progress)
            with open_atomic(records_path) as file:
                np.save(file, records)
            with open_atomic(report_path) as file:
                file.write(report.model_dump_json().encode())
    records = np.load(records_path)
    report = DatasetReport.model_validate_json(report_path.read_bytes())
    frames = np.memmap(frames_path, np.uint8, "r", shape=(len(records), *_FRAME_SHAPE))
    return frames, records, report


def _prepare_with_progress_bar(
    dataset: Dataset, frames_file: BinaryIO, progress: ProgressCallback | None
) -> tuple[np.ndarray, DatasetReport]:
    with tqdm(desc=f"Aligning {dataset.path.name}", unit="photo", disable=None) as progress_bar:

        def report_progress(processed_count: int, total_count: int) -> None:
            progress_bar.total = total_count
            progress_bar.update()
            if progress:
                progress(processed_count, total_count)

        return prepare_dataset(dataset, frames_file, report_progress)
