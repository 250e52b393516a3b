"""Losses on the age, sex and identity that a frozen network predicts for generated faces."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models.aging import AgeCondition
from engine.models.face_analyzer import FaceAnalyzer, FaceAttributes
from engine.transfers import upload_array

LOG_AGE_HUBER_BETA = 0.15


def compute_apparent_age_offset(
    face_analyzer: FaceAnalyzer, source_log_age: Tensor, condition: AgeCondition
) -> Tensor:
    """Return the predicted `source_log_age` minus the mean prediction at that age, shape (N,).

    The offset decays with the age gap, because it persists only over a few years.
    """
    device = source_log_age.device
    source_codes, _ = condition.encode_ages(device)
    offset: Tensor = source_log_age - source_codes @ face_analyzer.typical_log_age
    return offset * torch.exp(-3 * condition.compute_log_age_gap(device).abs())


def compute_age_overshoot(condition: AgeCondition, device: torch.device) -> Tensor:
    """Return the signed target-age offset in [-1, 1], shape (N,).

    A generator satisfies the age estimators that it trains against with less change than real
    aging causes. The offset falls to 0 at age 70, where the procedural wrinkles suffice.
    """
    log_age_gap = condition.compute_log_age_gap(device)
    scale = np.interp(np.asarray(condition.to_age), (35, 70), (1, 0))
    return torch.tanh(3 * log_age_gap) * upload_array(scale, device)


def compute_age_loss(
    predicted_log_age: Tensor,
    typical_log_age: Tensor,
    target_offset: Tensor,
    condition: AgeCondition,
    weight_at_70: Tensor | float = 1.0,
) -> Tensor:
    """Return the Huber loss to the mean prediction at the target age, plus `target_offset`.

    `typical_log_age` holds the same estimator's mean prediction for real faces at each knot.
    Sample weights go from 1 at target age 40 to `weight_at_70`, because the face analyzer cannot
    resolve fine wrinkles and rewards blotches instead.
    """
    _, target_codes = condition.encode_ages(predicted_log_age.device)
    target = target_codes @ typical_log_age + target_offset
    ramp = upload_array(np.interp(np.asarray(condition.to_age), (40, 70), (0, 1)), target.device)
    losses = F.smooth_l1_loss(predicted_log_age, target, reduction="none", beta=LOG_AGE_HUBER_BETA)
    return torch.mean((1 + (weight_at_70 - 1) * ramp) * losses)


def compute_sex_loss(attributes: FaceAttributes, condition: AgeCondition) -> Tensor:
    """Return the cross-entropy, ramped in over ages 10 to 20: children's sex is hardly visible."""
    logits = attributes.male_logit
    weights = upload_array(np.interp(np.asarray(condition.to_age), (10, 20), (0, 1)), logits.device)
    targets = condition.get_sex_indices(logits.device).float()
    return F.binary_cross_entropy_with_logits(logits, targets, weights)


def compute_identity_loss(fake_embeddings: Tensor, source_embeddings: Tensor) -> Tensor:
    """Return the mean squared distance between unit embeddings, in [0, 4] for any dimension."""
    return (fake_embeddings - source_embeddings).square().sum(dim=1).mean()
