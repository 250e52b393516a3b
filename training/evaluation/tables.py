"""The metric tables that the CAIN, AEM and MUNIT papers report."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from engine.ages import SEXES
from engine.errors import UserError
from engine.models.base import Generator
from training.data.cache import AlignedFaces
from training.evaluation.features import (
    FaceFeatures,
    FeatureExtractor,
    IdentityMatcher,
    compute_frechet_distance,
)
from training.evaluation.inference import render_targets
from training.scan_directory import format_group_names

type Table = list[Sequence[object]]
"""A header row followed by data rows."""

_MIN_ADULT_AGE = 18
# The headers of the CSV files. Users' scripts may depend on them.
_REAL_FACES_HEADER = ("group", "faces", "labelled age", "estimated age", "spread")
_PAIR_METRICS_HEADER = ("confidence", "verified %", "Frechet")
_AGING_HEADER = ("from", "to", "estimated age", "spread", "age error", *_PAIR_METRICS_HEADER)
_TRANSLATION_HEADER = ("to", "faces", "read as asked %", *_PAIR_METRICS_HEADER)


class Evaluator:
    matcher: IdentityMatcher
    """Calibrated on the sampled faces by either `evaluate_` method."""

    def __init__(
        self,
        generator: Generator[Any],
        faces: AlignedFaces,
        extractor: FeatureExtractor,
        max_group_size: int,
    ) -> None:
        self._generator = generator
        self._faces = faces
        self._extractor = extractor
        self._max_group_size = max_group_size

    def evaluate_aging(self, min_ages: Sequence[int]) -> dict[str, Table]:
        """Render each age group at every other group's mean age. Return tables by file stem.

        `min_ages` holds the groups' lower bounds, ascending.
        """
        ages = self._faces.ages
        group_indices = np.searchsorted(min_ages, ages, "right") - 1
        names = format_group_names(min_ages)
        groups = self._sample_groups({name: group_indices == i for i, name in enumerate(names)})
        target_ages = [max(1.0, float(ages[indices].mean())) for indices in groups.values()]
        features = self._extract_group_features(groups, target_ages)
        real_features = {name: [row[0] for row in rows] for name, rows in features.items()}

        real_table: Table = [_REAL_FACES_HEADER]
        for (name, reals), mean_age in zip(real_features.items(), target_ages, strict=True):
            real_table.append((name, len(reals), round(mean_age, 2), *_compute_age_stats(reals)))

        aging_table: Table = [_AGING_HEADER]
        for source_name, rows in features.items():
            for column, (target_name, reals) in enumerate(real_features.items(), 1):
                if target_name == source_name:
                    continue
                outputs = [row[column] for row in rows]
                mean_age, age_std = _compute_age_stats(outputs)
                real_mean_age, _ = _compute_age_stats(reals)
                age_error = round(abs(mean_age - real_mean_age), 2)
                metrics = self._compute_pair_metrics(real_features[source_name], outputs, reals)
                aging_table.append(
                    (source_name, target_name, mean_age, age_std, age_error, *metrics)
                )
        return {"real-faces": real_table, "ageing": aging_table}

    def evaluate_translation(self) -> dict[str, Table]:
        """Translate adults of each sex to the other sex. Return tables by file stem."""
        is_adult = self._faces.ages >= _MIN_ADULT_AGE
        groups = self._sample_groups(
            {sex: is_adult & (self._faces.sexes == index) for index, sex in enumerate(SEXES)}
        )
        features = self._extract_group_features(groups, target_ages=None)
        table: Table = [_TRANSLATION_HEADER]
        for source_sex, target_sex in (SEXES, SEXES[::-1]):
            sources = [row[0] for row in features[source_sex]]
            outputs = [row[1] for row in features[source_sex]]
            reals = [row[0] for row in features[target_sex]]
            accuracy = np.mean([output.is_male == (target_sex == "male") for output in outputs])
            metrics = self._compute_pair_metrics(sources, outputs, reals)
            table.append((target_sex, len(outputs), round(100 * float(accuracy), 1), *metrics))
        return {"presentation": table}

    def _sample_groups(self, masks: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Return a seeded random sample of face indices for each non-empty mask."""
        rng = np.random.default_rng(0)
        samples = {
            name: rng.permutation(np.flatnonzero(mask))[: self._max_group_size]
            for name, mask in masks.items()
        }
        groups = {name: indices for name, indices in samples.items() if len(indices)}
        if len(groups) < 2:
            raise UserError(
                f"Evaluation needs faces in at least 2 of the groups {', '.join(masks)}, but the "
                f"data covers {len(groups)}. Add photos to another group."
            )
        return groups

    def _extract_group_features(
        self, groups: dict[str, np.ndarray], target_ages: Sequence[float] | None
    ) -> dict[str, list[list[FaceFeatures]]]:
        """Return a row per face: its own features, then each output's. Calibrate `self.matcher`.

        If `target_ages` is None, each face has one output, whose style seed is the face's index.
        """
        all_indices = np.concatenate(list(groups.values()))
        rows = {}
        for index in tqdm(all_indices.tolist(), "Evaluating", unit="face", disable=None):
            frames = render_targets(
                self._generator, self._faces, index, target_ages or [index], self._extractor.device
            )
            rows[index] = self._extractor.extract_features(frames)
        self.matcher = IdentityMatcher(
            [rows[index][0] for index in all_indices], self._faces.person_ids[all_indices]
        )
        return {name: [rows[index] for index in indices] for name, indices in groups.items()}

    def _compute_pair_metrics(
        self, sources: list[FaceFeatures], outputs: list[FaceFeatures], reals: list[FaceFeatures]
    ) -> tuple[float, float, float]:
        """Return the mean similarity to `sources`, its pass rate in %, and the Frechet distance.

        The Frechet distance is between `outputs` and `reals`, the target group's real faces.
        """
        similarities = np.array(list(map(self.matcher.compute_similarity, sources, outputs)))
        verified_percent = 100 * (similarities > self.matcher.threshold).mean()
        frechet_distance = compute_frechet_distance(
            np.stack([output.pooled_features for output in outputs]),
            np.stack([real.pooled_features for real in reals]),
        )
        return (
            round(float(similarities.mean()), 3),
            round(float(verified_percent), 1),
            round(frechet_distance, 2),
        )


def _compute_age_stats(features: list[FaceFeatures]) -> tuple[float, float]:
    """Return the mean and the standard deviation of the estimated ages, in years."""
    ages = np.array([face.age for face in features])
    return round(float(ages.mean()), 2), round(float(ages.std()), 2)
