"""The tuned CAIN generator for use with the attribute layers, which change the hair."""

from dataclasses import replace
from typing import override

import numpy as np
from torch import Tensor

from engine.arrays import FloatArray
from engine.models.aging import AgeCondition
from engine.models.base import crop_margin
from engine.models.cain.tuned import TunedCain, TunedCainLatent
from engine.rendering.edit import Edit
from engine.rendering.tensor_ops import mask_invalid_pixels
from engine.transfers import upload_array

# The face analyzer's age estimate saturates, so training under-ages a middle-aged face. These were
# chosen by eye: the source and target ages over which a correction fades in, and its terms.
_CORRECTED_SOURCE_AGES = (25, 40)
_CORRECTED_TARGET_AGES = (45, 68)
_EXTRA_WRINKLE_WEIGHT = 1.1
_EXTRA_SHADOW_WEIGHT = 0.4
_EXTRA_FLOW_WEIGHT = 0.3
# The full warp between a small child and an adult costs more identity than it adds apparent age.
_GROWTH_ATTENUATION = 0.15
_ATTENUATED_LOG_AGE_GAPS = (1.0, 1.5)  # From age 5, these are targets of 16 and 24.
_ATTENUATED_CHILD_AGES = (8, 14)


class LayeredCain(TunedCain):
    """It has the tensors and the recipe of `TunedCain`, but does not gray hair at inference.

    Training keeps the procedural graying as a batched substitute for the gray hair layer.
    Otherwise the discriminator would recognize generated old faces by their hair.
    """

    @override
    def encode_extended_frames(
        self, extended_frames: Tensor, valid_mask: Tensor
    ) -> TunedCainLatent:
        valid_mask = crop_margin(valid_mask)
        frames = mask_invalid_pixels(crop_margin(extended_frames), valid_mask)
        return self.encode_features(frames, valid_mask, self.analyze_frames(frames, valid_mask))

    @override
    def decode(self, latent: TunedCainLatent, condition: AgeCondition) -> Edit:
        prior_edit, edit = self.decode_with_prior(latent, condition)
        corrections = _compute_middle_age_weights(condition)
        attenuations = _compute_growth_gap_weights(condition)
        flow_scales = 1 + _EXTRA_FLOW_WEIGHT * corrections - _GROWTH_ATTENUATION * attenuations
        weights = np.reshape([corrections, flow_scales], (2, -1, 1, 1, 1))
        correction, flow_scale = upload_array(weights, edit.flow.device).unbind()
        # Only shadows deepen, because stronger highlights bleach the eyebrows and lashes.
        shadows = edit.detail_gain.clamp(max=0)
        detail_gain = edit.detail_gain.addcmul(shadows, correction, value=_EXTRA_SHADOW_WEIGHT)
        detail_gain.addcmul_(prior_edit.detail_gain, correction, value=_EXTRA_WRINKLE_WEIGHT)
        return replace(edit, detail_gain=detail_gain, flow=edit.flow * flow_scale)


def _compute_middle_age_weights(condition: AgeCondition) -> FloatArray:
    from_age, to_age = np.asarray(condition.from_age), np.asarray(condition.to_age)
    source_weights = np.interp(from_age, _CORRECTED_SOURCE_AGES, (0, 1))
    target_weights = np.interp(to_age, _CORRECTED_TARGET_AGES, (0, 1))
    return np.asarray(source_weights * target_weights * (to_age > from_age))


def _compute_growth_gap_weights(condition: AgeCondition) -> FloatArray:
    younger_age = np.minimum(condition.from_age, condition.to_age)
    gap_weights = np.interp(abs(condition.log_age_gap), _ATTENUATED_LOG_AGE_GAPS, (0, 1))
    child_weights = np.interp(younger_age, _ATTENUATED_CHILD_AGES, (1, 0))
    return np.asarray(gap_weights * child_weights)
