"""Estimation of all the growth prior's tensors from aligned faces."""

import numpy as np
import torch

from engine.ages import KNOT_AGES
from engine.arrays import FloatArray
from engine.devices import Device
from engine.errors import UserError
from engine.faces.landmarks import DENSE_LANDMARK_COUNT
from engine.faces.pose_covariates import compute_pose_covariates
from engine.models.face_analyzer import FaceAnalyzer
from engine.models.growth_prior import FRAME_CENTER_PX, GrowthPrior, symmetrize_landmarks
from training.data.cache import AlignedFaces
from training.growth.mean_tones import compute_mean_tones
from training.growth.outer_landmarks import estimate_outer_landmarks
from training.growth.regression import AgeRegression
from training.growth.wrinkles import compute_wrinkle_map

# Limits on the yaw covariate: the nose tip's horizontal offset, in frame pixels.
_MAX_TONES_YAW_PX = 24
_MAX_WRINKLES_YAW_PX = 14
_ADULT_KNOT_INDEX = KNOT_AGES.index(24)


def fit_growth_prior(
    faces: AlignedFaces, face_analyzer: FaceAnalyzer, device: Device
) -> GrowthPrior:
    """Return a growth prior fitted to those `faces` that have dense landmarks."""
    indices = np.flatnonzero(~np.isnan(faces.dense_landmarks[:, 0, 0]))
    if not len(indices):
        raise UserError(
            "Fitting the growth prior requires dense landmarks, but no dataset has any. "
            "Add a shapes.npz; see docs/training.md."
        )
    dense_landmarks = faces.dense_landmarks[indices]
    regression = AgeRegression(
        dense_landmarks, faces.ages[indices], faces.sexes[indices], faces.strata_ids[indices]
    )
    growth_prior = GrowthPrior()

    outer_landmarks = estimate_outer_landmarks(faces, face_analyzer, device)[indices]
    head_landmarks = np.concatenate([dense_landmarks, outer_landmarks], axis=1)
    mean_landmarks = compute_mean_landmarks(head_landmarks, regression)
    growth_prior.mean_landmarks.copy_(torch.from_numpy(mean_landmarks))
    mean_shape = growth_prior.compute_mean_shape().numpy()

    yaw_px = abs(compute_pose_covariates(dense_landmarks)[:, 0])
    is_usable = (yaw_px < _MAX_TONES_YAW_PX) & ~faces.has_glasses[indices]
    sample_weights = regression.compute_sample_weights(is_usable)
    mean_tones = compute_mean_tones(faces, indices[is_usable], sample_weights, mean_shape)
    growth_prior.mean_tones.copy_(torch.from_numpy(mean_tones))

    frontal_indices = indices[is_usable & (yaw_px < _MAX_WRINKLES_YAW_PX)]
    wrinkle_map = compute_wrinkle_map(faces, frontal_indices, mean_shape)
    growth_prior.wrinkle_map.copy_(torch.from_numpy(wrinkle_map))
    return growth_prior


def compute_mean_landmarks(head_landmarks: FloatArray, regression: AgeRegression) -> FloatArray:
    """Return symmetric mean landmarks relative to the frame center, (2, knots, landmarks, 2).

    `head_landmarks` has shape (N, landmarks, 2), with NaN for a landmark that is not visible.
    """
    landmark_means = []
    for positions in (head_landmarks - FRAME_CENTER_PX).swapaxes(0, 1):
        is_visible = ~np.isnan(positions[:, 0])
        landmark_means.append(regression.compute_sample_weights(is_visible) @ positions[is_visible])
    means = np.stack(landmark_means, axis=2)
    # Hold the skull and neck constant in adults: their measured change is due to hairstyle, and
    # would warp the background.
    outer_means = means[:, :, DENSE_LANDMARK_COUNT:]
    outer_means[:, _ADULT_KNOT_INDEX:] = outer_means[:, _ADULT_KNOT_INDEX, None]
    return symmetrize_landmarks(torch.from_numpy(means)).float().numpy()
