"""The sample sheet and validation metrics that a run computes on fixed faces per checkpoint."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from engine.ages import KNOT_AGES, from_log_age
from engine.arrays import ImageArray
from engine.devices import Device
from engine.faces.alignment import FRAME_PX
from engine.models.base import Generator
from engine.models.munit.base import SexTranslator
from training.comparison_report import MetricName
from training.contact_sheets import create_captioned_sheet
from training.data.cache import AlignedFaces
from training.evaluation.features import FeatureExtractor
from training.evaluation.inference import render_targets

_SOURCE_AGES = (25, 6, 35, 22, 10, 28)
_TARGET_AGES = (8, 25, 40, 55, 75)
_STYLE_SEEDS = range(5)
_MIN_UNCROPPED_EXTENT_PX = 0.85 * FRAME_PX
_MAX_VALIDATION_FACES = 40
_CAPTION_FONT_PX = 36  # The wizard shows a sheet at under a third of its size.


@dataclass(frozen=True)
class FaceMeasurement:
    frames: Tensor
    """The source, then each output."""
    error: float
    """The mean over the outputs of the metric that `get_error_name` names."""
    similarity: float


def render_sample_sheet(
    generator: Generator[Any], faces: AlignedFaces, age_range: tuple[float, float], device: Device
) -> ImageArray:
    """Return a captioned sheet with a row per face: the source, then five ages or five styles."""
    captions_by_target = get_sample_targets(generator, age_range)
    rows = [
        (
            render_targets(generator, faces, index, list(captions_by_target), device),
            [format_source_caption(faces, index), *captions_by_target.values()],
        )
        for index in select_sample_faces(faces, max(1, len(faces) // 10))
    ]
    return create_captioned_sheet(rows, _CAPTION_FONT_PX)


def get_sample_targets(
    generator: Generator[Any], age_range: tuple[float, float]
) -> dict[float, str]:
    """Return the caption of each target age or style seed."""
    if isinstance(generator, SexTranslator):
        return {seed: f"Variant {seed + 1}" for seed in _STYLE_SEEDS}
    return {age: f"Age {age:g}" for age in np.clip(_TARGET_AGES, *age_range).tolist()}


def format_source_caption(faces: AlignedFaces, index: int) -> str:
    return f"Photo, age {int(faces.ages[index])}"


def select_sample_faces(faces: AlignedFaces, max_count: int) -> list[int]:
    """Return the faces nearest to `_SOURCE_AGES`, preferring alternate sexes and whole heads."""
    extent_px = np.ptp(faces.corners, axis=1).min(axis=1)
    crop_penalty = _MIN_UNCROPPED_EXTENT_PX - extent_px.clip(max=_MIN_UNCROPPED_EXTENT_PX)
    indices = []
    for row_index, source_age in enumerate(_SOURCE_AGES[:max_count]):
        sex_penalty = 9 * (faces.sexes != row_index % 2)
        index = int(np.argmin(abs(faces.ages - source_age) + sex_penalty + crop_penalty / 5))
        crop_penalty[index] = np.inf  # Excludes this face from later rows.
        indices.append(index)
    return indices


def compute_validation_metrics(
    generator: Generator[Any],
    faces: AlignedFaces,
    age_range: tuple[float, float],
    extractor: FeatureExtractor,
) -> dict[str, float]:
    """Return the mean attribute error and identity similarity, keyed as in stats.jsonl."""
    rng = np.random.default_rng(0)
    face_count = np.clip(len(faces) // 5, 1, _MAX_VALIDATION_FACES)
    measurements = [
        measure_face(generator, faces, index, [draw_target(generator, age_range, rng)], extractor)
        for index in rng.permutation(len(faces))[:face_count]
    ]
    return {
        get_error_name(generator): float(np.mean([face.error for face in measurements])),
        "likeness": float(np.mean([face.similarity for face in measurements])),
    }


def get_error_name(generator: Generator[Any]) -> MetricName:
    return "sex_misses" if isinstance(generator, SexTranslator) else "age_error"


def draw_target(
    generator: Generator[Any], age_range: tuple[float, float], rng: np.random.Generator
) -> float:
    """Return a random style seed, or a random target age."""
    if isinstance(generator, SexTranslator):
        return int(rng.integers(100))
    return rng.uniform(max(1, age_range[0]), age_range[1])


def measure_face(
    generator: Generator[Any],
    faces: AlignedFaces,
    index: int,
    targets: Sequence[float],
    extractor: FeatureExtractor,
) -> FaceMeasurement:
    frames = render_targets(generator, faces, index, targets, extractor.device)
    source, *outputs = extractor.extract_features(frames)
    if isinstance(generator, SexTranslator):
        errors = np.array([output.is_male for output in outputs]) == faces.sexes[index]
    else:
        # The face analyzer regresses to the mean, so the reference is its estimate for real faces.
        typical_estimates = from_log_age(extractor.face_analyzer.typical_log_age.cpu())
        expected_ages = np.interp(targets, KNOT_AGES, typical_estimates)
        errors = abs(np.array([output.age for output in outputs]) - expected_ages)
    similarities = [source.identity_embedding @ output.identity_embedding for output in outputs]
    return FaceMeasurement(frames, float(errors.mean()), float(np.mean(similarities)))
