"""A paired comparison of two models on the faces that a run held out."""

from collections.abc import Iterator

import numpy as np
from tqdm import tqdm

from engine.arrays import FloatArray, ImageArray
from engine.models.registry import LoadedModel
from training.comparison_report import MIN_PERSON_COUNT, MetricComparison, MetricName
from training.contact_sheets import convert_to_pixels, create_captioned_sheet
from training.data.cache import AlignedFaces
from training.evaluation.features import FeatureExtractor
from training.evaluation.inference import render_targets
from training.evaluation.validation import (
    draw_target,
    format_source_caption,
    get_error_name,
    get_sample_targets,
    measure_face,
    select_sample_faces,
)

_MAX_PERSON_COUNT = 60
_TARGETS_PER_PERSON = 2
_MAX_SHEET_COUNT = 6
# Student's t at 97.5% for MIN_PERSON_COUNT, which is conservative for larger samples.
_T_QUANTILE = 2.093


class ModelComparison:
    """Renders the same faces at the same targets with both models, so that most noise cancels."""

    def __init__(
        self,
        baseline: LoadedModel,
        new_model: LoadedModel,
        faces: AlignedFaces,
        age_range: tuple[float, float],
        extractor: FeatureExtractor,
    ) -> None:
        self._generators = baseline.generator, new_model.generator
        self._faces = faces
        self._age_range = age_range
        self._extractor = extractor
        # One face per person, because two photos of one person are not independent samples.
        first_indices = np.unique(faces.person_ids, return_index=True)[1]
        self.face_indices = np.random.default_rng(0).permutation(first_indices)[:_MAX_PERSON_COUNT]

    def compute_metrics(self, *, is_held_out: bool) -> tuple[list[MetricComparison], int]:
        """Return the metrics, and the largest difference between two results in 8-bit levels."""
        rng = np.random.default_rng(0)
        generator = self._generators[0]
        means = []
        max_difference = 0
        for index in tqdm(self.face_indices.tolist(), "Comparing", unit="face", disable=None):
            targets = [
                draw_target(generator, self._age_range, rng) for _ in range(_TARGETS_PER_PERSON)
            ]
            old, new = (
                measure_face(generator, self._faces, index, targets, self._extractor)
                for generator in self._generators
            )
            means.append([(face.error, face.similarity) for face in (old, new)])
            differences = convert_to_pixels(old.frames).astype(int) - convert_to_pixels(new.frames)
            max_difference = max(max_difference, int(abs(differences).max()))
        names: list[MetricName] = [get_error_name(generator), "likeness"]
        return [
            compare_samples(name, *values, is_held_out=is_held_out)
            for name, values in zip(names, np.transpose(means), strict=True)
        ], max_difference

    def render_sheets(self) -> Iterator[ImageArray]:
        """Yield a sheet per face: the baseline's results in one row, and the new model's below."""
        faces, device = self._faces, self._extractor.device
        captions_by_target = get_sample_targets(self._generators[0], self._age_range)
        for index in select_sample_faces(faces, min(len(faces), _MAX_SHEET_COUNT)):
            rows = []
            for name, generator in zip(("Old model", "New model"), self._generators, strict=True):
                frames = render_targets(generator, faces, index, list(captions_by_target), device)
                captions = (f"{name}: {text.lower()}" for text in captions_by_target.values())
                rows.append((frames, [format_source_caption(faces, index), *captions]))
            yield create_captioned_sheet(rows, font_px=22)


def compare_samples(
    name: MetricName, baseline_values: FloatArray, new_values: FloatArray, *, is_held_out: bool
) -> MetricComparison:
    """Return the means of one value per person, with the margin of a paired t-test."""
    differences = new_values - baseline_values
    margin = None
    if is_held_out and len(differences) >= MIN_PERSON_COUNT:
        margin = float(_T_QUANTILE * differences.std(ddof=1) / np.sqrt(len(differences)))
    return MetricComparison(
        name=name,
        baseline_mean=float(baseline_values.mean()),
        new_mean=float(new_values.mean()),
        margin=margin,
    )
