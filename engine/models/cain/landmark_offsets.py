"""Learned landmark offsets, added to the growth prior because its means underestimate change."""

from typing import override

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.ages import SEXES, to_log_age
from engine.arrays import FloatArray
from engine.faces.landmarks import LEFT_EYE, LEFT_IRIS, OUTLINE, RIGHT_EYE
from engine.models.aging import AgeCondition
from engine.models.growth_prior import OUTER_POINT_COUNT, symmetrize_landmarks
from engine.transfers import upload_array

_AGE_INTERVALS = ((1, 12), (10, 26), (26, 50), (45, 85))  # Each has one set of offsets.
_LEARNED_LANDMARK_COUNT = LEFT_IRIS  # All landmarks before those of the irises.
_OFFSET_SCALE_PX = 8.0


class LandmarkOffsets(nn.Module):
    """Offsets that depend only on age and sex. Large ones still reduce identity similarity."""

    def __init__(self) -> None:
        super().__init__()
        shape = (1 + len(SEXES), len(_AGE_INTERVALS), _LEARNED_LANDMARK_COUNT, 2)
        self.offsets = nn.Parameter(torch.zeros(shape))
        """Row 0 is shared by both sexes; the other rows are per-sex residuals."""

    @override
    def forward(self, condition: AgeCondition) -> Tensor:
        """Return the offsets of the dense landmarks and outer points in frame px, (N, 82, 2)."""
        table = self.offsets.float()
        table = table[0] + table[1 + condition.get_sex_indices(table.device)] / 2
        interval_fractions = upload_array(_compute_interval_fractions(condition), table.device)
        offsets = torch.einsum("sb,bspc->bpc", interval_fractions, table)
        outline, interior = offsets.tensor_split([OUTLINE.stop], dim=1)
        smoothed_outline = (outline.roll(1, 1) + 2 * outline + outline.roll(-1, 1)) / 4
        # The three landmarks of an iris take the mean offset of its eye.
        irises = [
            offsets[:, eye].mean(dim=1, keepdim=True).expand(-1, 3, -1)
            for eye in (LEFT_EYE, RIGHT_EYE)
        ]
        offsets = torch.cat([smoothed_outline, interior, *irises], dim=1)
        # The outer points have zero offsets, so only the growth prior moves the skull and neck.
        return _OFFSET_SCALE_PX * symmetrize_landmarks(F.pad(offsets, (0, 0, 0, OUTER_POINT_COUNT)))


def _compute_interval_fractions(condition: AgeCondition) -> FloatArray:
    """Return the signed fraction of each age interval that `condition` spans, (intervals, N)."""
    starts, ends = to_log_age(_AGE_INTERVALS).T[..., None]
    log_ages = to_log_age(np.array([condition.from_age, condition.to_age]))[:, None]
    source_fractions, target_fractions = ((log_ages - starts) / (ends - starts)).clip(0, 1)
    return np.asarray(target_fractions - source_fractions)
