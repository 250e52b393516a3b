"""Conversion of a dataset's rows to aligned frames and fully labeled records."""

import zlib
from collections.abc import Callable
from functools import cache
from typing import BinaryIO

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field

from engine.ages import SEXES, from_log_age
from engine.arrays import FloatArray, ImageArray
from engine.errors import UserError
from engine.faces.alignment import (
    AlignedFrame,
    align_face,
    compute_frame_matrix,
    create_valid_mask,
    transform_points,
)
from engine.faces.detection import FaceDetector
from engine.faces.landmarks import DENSE_LANDMARK_COUNT
from engine.models.registry import load_face_analyzer
from engine.rendering.tensor_ops import (
    downsample_2x,
    mask_invalid_pixels,
    to_image_batch,
    to_mask_batch,
)
from training.data.dataset import Dataset
from training.data.glasses import detect_glasses
from training.data.labels import DateInAgeColumnError, Label, parse_label

type ProgressCallback = Callable[[int, int], None]
"""Called with the processed and the total photo count."""

# The field names are stored in the cache's .npy files.
_RECORD_DTYPE = np.dtype(
    [
        ("age", np.float32),
        ("sex", np.int64),
        ("kind", np.uint32),  # The CRC-32 of `Label.stratum`.
        ("person", np.uint32),
        ("glasses", np.bool_),
        ("corners", np.float32, (4, 2)),
        ("shape", np.float32, (DENSE_LANDMARK_COUNT, 2)),  # The dense landmarks.
    ]
)
_MIN_PIXEL_STD = 2.0  # In 8-bit levels. A photo below this is blank.

# Loaded on first use: a dataset with landmarks and complete labels needs neither network.
_get_detector = cache(FaceDetector)
_get_face_analyzer = cache(load_face_analyzer)


class DatasetReport(BaseModel):
    """The contents of the cache's .json file."""

    model_config = ConfigDict(extra="forbid", validate_by_name=True, serialize_by_alias=True)

    layout: str
    skipped: list[tuple[str, str]] = []
    """The name and the error message of each skipped photo."""
    model_labeled_counts: dict[str, int] = Field(
        default={}, validation_alias="model_labelled", serialization_alias="model_labelled"
    )
    """For "age" and "sex", the number of faces whose label the face analyzer predicted."""


def prepare_dataset(
    dataset: Dataset, frames_file: BinaryIO, progress: ProgressCallback
) -> tuple[np.ndarray, DatasetReport]:
    """Append each usable face's frame to `frames_file`. Return their records and a report."""
    _validate_age_column(dataset)
    records = []
    report = DatasetReport(layout=dataset.layout_name)
    labeled_rows = zip(dataset.rows, dataset.read_dense_landmarks(), strict=True)
    for row_index, (row, photo_dense_landmarks) in enumerate(labeled_rows):
        progress(row_index, len(dataset.rows))
        try:
            label = parse_label(row)
            photo = dataset.read_photo(label.photo_name)
            if photo[::8, ::8].std() < _MIN_PIXEL_STD:
                raise UserError("The photo is blank. Replace or remove it.")
            to_frame = compute_frame_matrix(resolve_landmarks(label, photo))
        except UserError as error:
            report.skipped.append((row.cells["photo"], str(error)))
            continue
        frame = align_face(photo, to_frame)
        frames_file.write(frame.pixels.tobytes())
        dense_landmarks = transform_points(to_frame, photo_dense_landmarks)
        attributes = {"age": label.age, "sex": label.sex and SEXES.index(label.sex)}
        for name in [name for name, value in attributes.items() if value is None]:
            attributes[name] = _predict_attributes(frame)[name]
            report.model_labeled_counts[name] = report.model_labeled_counts.get(name, 0) + 1
        records.append(
            (
                attributes["age"],
                attributes["sex"],
                zlib.crc32(label.stratum.encode()),
                zlib.crc32((label.person or label.photo_name).encode()),
                detect_glasses(frame.pixels, dense_landmarks),
                frame.corners,
                dense_landmarks,
            )
        )
    if not records:
        photo_name, error_message = report.skipped[0]
        raise UserError(
            f"{dataset.path} has no usable face. First error, in {photo_name}: {error_message}"
        )
    return np.array(records, _RECORD_DTYPE), report


def _validate_age_column(dataset: Dataset) -> None:
    """Reject the dataset if any age is a date: skipping such rows would drop whole age groups."""
    for row in dataset.rows:
        try:
            parse_label(row)
        except DateInAgeColumnError as error:
            raise UserError(f"{dataset.path.name}, line {row.line_number}: {error}") from error
        except UserError:
            continue


def resolve_landmarks(label: Label, photo: ImageArray) -> FloatArray:
    if label.landmarks is not None:
        return label.landmarks
    return _get_detector().detect_single_face(photo, "The photo").face.landmarks


@torch.no_grad()
def _predict_attributes(frame: AlignedFrame) -> dict[str, float]:
    """Return the face analyzer's "age" in years and "sex" as an index into SEXES."""
    device = torch.device("cpu")
    valid_masks = to_mask_batch([create_valid_mask(frame.corners)], device)
    images = mask_invalid_pixels(to_image_batch([frame.pixels], device), valid_masks)
    attributes = _get_face_analyzer()(downsample_2x(images))
    return {
        "age": float(from_log_age(attributes.log_age.item())),
        "sex": int(attributes.male_logit > 0),
    }
