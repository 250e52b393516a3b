"""The interface of aging generators, and the condition that their decoders take."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from engine.ages import KNOT_AGES, encode_age, to_log_age
from engine.arrays import FloatArray
from engine.models.base import Generator, Latent
from engine.rendering.edit import Edit
from engine.transfers import upload_array


@dataclass(frozen=True)
class AgeCondition:
    """The source age, target age and sex of each sample. Ages are years; `sex` indexes `SEXES`."""

    from_age: ArrayLike
    to_age: ArrayLike
    sex: ArrayLike

    @cached_property
    def log_age_gap(self) -> FloatArray:
        """The target log age minus the source log age, shape (N,)."""
        return to_log_age(self.to_age) - to_log_age(self.from_age)

    def encode_ages(self, device: torch.device, knots: tuple[float, ...] = KNOT_AGES) -> Tensor:
        """Return the source and target age codes, shape (2, N, len(knots))."""
        age_codes = encode_age(np.stack([self.from_age, self.to_age]), knots)
        return upload_array(age_codes, device)

    def compute_log_age_gap(self, device: torch.device) -> Tensor:
        """Return `log_age_gap` on `device`."""
        return upload_array(self.log_age_gap, device)

    def compute_edit_strength(self, device: torch.device) -> Tensor:
        """Return an edit scale in [0, 1) that is 0 for a zero age gap, shape (N, 1, 1, 1)."""
        return upload_array(np.tanh(2.5 * abs(self.log_age_gap)).reshape(-1, 1, 1, 1), device)

    def get_sex_indices(self, device: torch.device) -> Tensor:
        return upload_array(np.asarray(self.sex), device, torch.long)


class AgingGenerator[L: Latent](Generator[L]):
    @abstractmethod
    def decode(self, latent: L, condition: AgeCondition) -> Edit:
        """Return the edit from each sample's source age to its target age."""
