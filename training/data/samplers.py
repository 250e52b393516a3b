"""Samplers that pair each source face with a real face of the target domain."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from engine.ages import SEXES
from engine.errors import UserError
from engine.models.aging import AgeCondition
from training.data.balancing import compute_age_balanced_weights
from training.data.batches import CpuFrameBatch, load_cpu_batch
from training.data.cache import AlignedFaces

_AGE_BALANCE_EXPONENT = 0.8
_DECADE_COUNT = 13  # Ages 0 to 120.


class PairSampler[Batch](Protocol):
    """It must be picklable, because DataLoader workers are spawned."""

    def sample_batch(
        self, batch_size: int, rng: np.random.Generator, degradation_probability: float
    ) -> Batch: ...


class AgePairBatch(NamedTuple):
    source: CpuFrameBatch
    real: CpuFrameBatch
    """Real faces at the target ages."""
    condition: AgeCondition


class AgePairSampler:
    """Pairs faces within a stratum of sex, dataset, group and glasses, so that only age differs.

    Otherwise the discriminator learns confounders of age, such as pale skin or glasses, and the
    generator adds them.
    """

    def __init__(
        self,
        faces: AlignedFaces,
        older_target_probability: float,
        age_group_starts: Sequence[int] = (),
    ) -> None:
        self._faces = faces
        self._older_target_probability = older_target_probability
        weights = compute_age_balanced_weights(faces.ages, _AGE_BALANCE_EXPONENT, age_group_starts)
        strata = (faces.strata_ids * 2 + faces.sexes) * 2 + faces.has_glasses
        self._stratum_indices = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
        # Cumulative weights make each sample O(log n); `rng.choice` with weights is O(n).
        self._cumulative_weights = [weights[indices].cumsum() for indices in self._stratum_indices]
        self._stratum_probabilities = np.array([sums[-1] for sums in self._cumulative_weights])

    def sample_indices(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return the indices of `count` source faces, and of real faces at their target ages."""
        pairs = []
        for stratum in rng.choice(len(self._stratum_indices), count, p=self._stratum_probabilities):
            cumulative_weights = self._cumulative_weights[stratum]
            offsets = cumulative_weights.searchsorted(rng.random(2) * cumulative_weights[-1])
            pair = self._stratum_indices[stratum][offsets]
            ascending_pair = pair[np.argsort(self._faces.ages[pair])]
            is_target_older = rng.random() < self._older_target_probability
            pairs.append(ascending_pair if is_target_older else ascending_pair[::-1])
        source_indices, real_indices = np.array(pairs).T
        return source_indices, real_indices

    def sample_batch(
        self, batch_size: int, rng: np.random.Generator, degradation_probability: float
    ) -> AgePairBatch:
        faces = self._faces
        source_indices, real_indices = self.sample_indices(batch_size, rng)
        return AgePairBatch(
            source=load_cpu_batch(faces, source_indices, rng, degradation_probability),
            real=load_cpu_batch(faces, real_indices, rng, degradation_probability),
            condition=AgeCondition(
                faces.ages[source_indices], faces.ages[real_indices], faces.sexes[source_indices]
            ),
        )


class GroupPairBatch(NamedTuple):
    source: CpuFrameBatch
    real: CpuFrameBatch
    """Real faces of the target groups."""
    group_codes: Tensor
    """One-hot source groups and target groups, (2, N, group count)."""


class GroupPairSampler:
    """Pairs faces of two different age groups, chosen uniformly, as the papers do."""

    def __init__(self, faces: AlignedFaces, age_groups: Sequence[tuple[int, int]]) -> None:
        self._faces = faces
        self._group_indices = []
        ages = np.floor(faces.ages)
        for min_age, max_age in age_groups:
            indices = np.flatnonzero((min_age <= ages) & (ages <= max_age))
            if not len(indices):
                raise UserError(
                    f"The paper preset needs faces aged {min_age} to {max_age}, and the data has "
                    "none. Add some, or use --preset tuned."
                )
            self._group_indices.append(indices)

    def sample_batch(
        self, batch_size: int, rng: np.random.Generator, degradation_probability: float
    ) -> GroupPairBatch:
        def load_groups(sample_groups: np.ndarray) -> CpuFrameBatch:
            indices = np.array([rng.choice(self._group_indices[group]) for group in sample_groups])
            return load_cpu_batch(self._faces, indices, rng, degradation_probability)

        group_count = len(self._group_indices)
        source_groups = rng.integers(group_count, size=batch_size)
        target_groups = (source_groups + rng.integers(1, group_count, batch_size)) % group_count
        groups = torch.from_numpy(np.stack([source_groups, target_groups]))
        return GroupPairBatch(
            source=load_groups(source_groups),
            real=load_groups(target_groups),
            group_codes=torch.eye(group_count)[groups],
        )


class SexPairBatch(NamedTuple):
    source: CpuFrameBatch
    """The first half is female and the second half male."""
    condition: AgeCondition
    """Its source and target ages are equal."""


class SexPairSampler:
    """Pairs a female with a male face, of the same dataset, group, glasses and decade if any."""

    def __init__(self, faces: AlignedFaces) -> None:
        self._faces = faces
        self._strata = (faces.strata_ids * 2 + faces.has_glasses) * _DECADE_COUNT + faces.ages // 10
        self._female_indices = np.flatnonzero(faces.sexes == SEXES.index("female"))
        self._male_indices = np.flatnonzero(faces.sexes == SEXES.index("male"))
        if not (len(self._female_indices) and len(self._male_indices)):
            raise UserError(
                f"MUNIT needs faces of both sexes, but its age range has "
                f"{len(self._female_indices)} female and {len(self._male_indices)} male faces. "
                "Add some, or widen --ages."
            )
        male_strata = self._strata[self._male_indices]
        self._male_indices_by_stratum = {
            stratum: self._male_indices[male_strata == stratum]
            for stratum in np.unique(male_strata)
        }

    def sample_batch(
        self, batch_size: int, rng: np.random.Generator, degradation_probability: float
    ) -> SexPairBatch:
        female_indices = rng.choice(self._female_indices, batch_size // 2)
        male_indices = [
            rng.choice(self._male_indices_by_stratum.get(stratum, self._male_indices))
            for stratum in self._strata[female_indices]
        ]
        indices = np.concatenate([female_indices, male_indices])
        ages = self._faces.ages[indices]
        return SexPairBatch(
            source=load_cpu_batch(self._faces, indices, rng, degradation_probability),
            condition=AgeCondition(ages, ages, self._faces.sexes[indices]),
        )
