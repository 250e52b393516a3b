"""Fitting of resources/relatives/shape_model.safetensors. It reads labels only, and no photo."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from engine.arrays import FloatArray
from engine.errors import UserError
from engine.faces.alignment import compute_frame_matrix, transform_points
from engine.relatives.shape_model import FEATURE_SLICES, MeasuredFace, create_regression_sample
from training.data.dataset import Dataset
from training.data.labels import parse_label

_COMPONENT_COUNT = 4  # Per feature.
_MIN_FACE_COUNT = 200


def read_measured_faces(path: Path) -> Iterator[MeasuredFace]:
    """Yield each face of the dataset at `path` that has an age, a sex and both landmark sets."""
    dataset = Dataset(path)
    for row, points in zip(dataset.rows, dataset.read_dense_landmarks(), strict=True):
        label = parse_label(row)
        if label.landmarks is None or label.age is None or not label.sex or np.isnan(points).any():
            continue
        frame_points = transform_points(compute_frame_matrix(label.landmarks), points)
        yield MeasuredFace(frame_points, label.age, label.sex)


def fit_shape_model(faces: Sequence[MeasuredFace]) -> dict[str, FloatArray]:
    """Return the regression coefficients (P, 75, 2), and each feature's principal components."""
    if len(faces) < _MIN_FACE_COUNT:
        raise UserError(
            f"Fitting the shape model requires {_MIN_FACE_COUNT} faces with an age, a sex, five "
            f"landmarks and a shapes.npz, but the datasets have {len(faces)}. See docs/training.md."
        )
    predictors, shapes = map(np.stack, zip(*map(create_regression_sample, faces), strict=True))
    solution = np.linalg.lstsq(predictors, shapes.reshape(len(faces), -1))[0]
    residuals = shapes - (predictors @ solution).reshape(shapes.shape)
    tables = {"coefficients": solution.reshape(-1, *shapes.shape[1:])}
    for feature, indices in FEATURE_SLICES.items():
        covariance = np.cov(residuals[:, indices].reshape(len(faces), -1), rowvar=False)
        variances, directions = np.linalg.eigh(covariance)  # In ascending order.
        components = directions[:, -_COMPONENT_COUNT:] * np.sqrt(variances[-_COMPONENT_COUNT:])
        tables[f"components.{feature}"] = components.T
    return {name: np.ascontiguousarray(table, np.float32) for name, table in tables.items()}
