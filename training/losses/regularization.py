"""Penalties on an edit's residual over the prior edit. They preserve the person's identity."""

from collections.abc import Container

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from engine.faces.alignment import FRAME_PX
from engine.faces.landmarks import LEFT_IRIS, LIPS, MIRRORED_INDICES, NOSE_TIP, RIGHT_IRIS
from engine.models.aging import AgeCondition
from engine.models.face_analysis import FaceAnalysis
from engine.models.face_analyzer import SEGMENTATION_PX
from engine.models.growth_prior import compute_warp_grid
from engine.rendering.edit import Edit, apply_tones
from engine.rendering.tensor_ops import blur_binomial, compute_luma, downsample_2x, sample_maps
from engine.transfers import get_constant, upload_array
from training.data.batches import FrameBatch


def compute_regularization_losses(
    source: FrameBatch,
    face: FaceAnalysis,
    edit: Edit,
    prior_edit: Edit,
    condition: AgeCondition,
    enabled_losses: Container[str],
) -> dict[str, Tensor]:
    """Return the `enabled_losses`, by stored name. Only "tone" penalizes `prior_edit` itself."""
    source_128 = downsample_2x(source.frames)
    edited_128 = apply_tones(source_128, edit.compute_coarse_tones())
    residual_128 = edited_128 - apply_tones(source_128, prior_edit.compute_coarse_tones())
    shading_128 = _compute_relative_shading(residual_128, source_128, source.valid_mask)
    mirrored_shading = _mirror_face(shading_128, face.dense_landmarks)

    # The remaining maps are 64×64, like the segmentation.
    asymmetry = downsample_2x((shading_128 - mirrored_shading).square())
    ridges = _compute_ridge_penalty(shading_128)
    magnitude = downsample_2x(residual_128.abs().mean(dim=1, keepdim=True))
    residual = downsample_2x(residual_128)
    source_64 = downsample_2x(source_128)
    color_change = downsample_2x(edited_128) - source_64
    # The component of the residual that a change of brightness does not explain.
    chroma = residual - source_64 * (compute_luma(residual) / (compute_luma(source_64) + 0.02))

    region_masks = face.segmentation.contiguous().square() * source.valid_mask[:, :, 2::4, 2::4]
    background_mask, skin_mask, hair_mask = region_masks.split(1, dim=1)
    eye_mask, lip_mask, cheek_mask = _create_feature_masks(face.dense_landmarks)
    cheek_color_change = _compute_masked_mean(color_change, cheek_mask * skin_mask).abs()
    skin_color_change = _compute_masked_mean(color_change, skin_mask).abs()
    hair_weights = _compute_hair_weights(condition, hair_mask.device)
    sample_losses = {
        "edit": _compute_masked_mean(magnitude, skin_mask),
        "ridges": _compute_masked_mean(ridges, skin_mask + hair_mask / 2),
        "lopsided": _compute_masked_mean(asymmetry, skin_mask),
        "tint": _compute_masked_mean(chroma.abs(), skin_mask),
        "tone": cheek_color_change + skin_color_change / 2,
        "features": _compute_masked_mean(magnitude, eye_mask + lip_mask / 4),
        "background": _compute_masked_mean(magnitude, background_mask),
        "hair": _compute_masked_mean(magnitude, hair_mask) * hair_weights,
    }
    return {name: loss.mean() for name, loss in sample_losses.items() if name in enabled_losses}


def _compute_relative_shading(residual: Tensor, source: Tensor, valid_mask: Tensor) -> Tensor:
    """Return the luma of `residual` relative to that of `source`. `valid_mask` is twice the size.

    Luma is measured above the black level, because a faded print has low-contrast wrinkles.
    """
    luma = compute_luma(source)
    black_level = (luma + 1 - valid_mask[:, :, ::2, ::2]).amin(dim=(2, 3), keepdim=True)
    return compute_luma(residual) / ((luma - black_level).clamp(min=0) + 0.15)


def _compute_ridge_penalty(shading: Tensor) -> Tensor:
    """Return a half-size penalty map for broad, deep ridges and for fine highlights.

    Such ridges are the cheapest way to raise the face analyzer's age estimate. Fine dark wrinkles
    average out in the downsampling, and so are not penalized.
    """
    high_pass = shading - blur_binomial(blur_binomial(shading))
    highlights = downsample_2x(F.relu(high_pass - 0.015).square())
    coarse = downsample_2x(shading)
    return F.relu(-coarse - 0.04).square() + 2 * F.relu(coarse - 0.025).square() + 3 * highlights


def _mirror_face(maps: Tensor, dense_landmarks: Tensor) -> Tensor:
    """Return `maps` sampled at each point's counterpart across the face, for any head pose."""
    indices = get_constant(tuple(MIRRORED_INDICES), maps.device, torch.long)
    x, y = dense_landmarks.index_select(1, indices).unbind(2)
    mirrored_landmarks = torch.stack([FRAME_PX - 1 - x, y], dim=2)
    return sample_maps(maps.flip(3), compute_warp_grid(dense_landmarks, mirrored_landmarks))


def _compute_hair_weights(condition: AgeCondition, device: torch.device) -> Tensor:
    """Return weights (N, 1) that are low where gray hair must darken, which the prior cannot do."""
    from_age = np.asarray(condition.from_age)
    weights = np.where((from_age > 45) & (np.asarray(condition.to_age) < from_age), 0.1, 1)
    return upload_array(weights, device)[:, None]


def _create_feature_masks(dense_landmarks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return the masks of the eyes, the lips and the cheeks."""
    left_iris = dense_landmarks[:, LEFT_IRIS]
    right_iris = dense_landmarks[:, RIGHT_IRIS]
    cheek_center = (2 * dense_landmarks[:, NOSE_TIP] + (left_iris + right_iris) / 2) / 3
    return (
        _create_ellipse_mask(left_iris, 10, 4.5) + _create_ellipse_mask(right_iris, 10, 4.5),
        _create_ellipse_mask(dense_landmarks[:, LIPS].mean(dim=1), 24, 9),
        _create_ellipse_mask(cheek_center, 48, 16),
    )


def _create_ellipse_mask(centers: Tensor, radius_x: float, radius_y: float) -> Tensor:
    """Return soft ellipses, (N, 1, 64, 64). `centers` (N, 2) and the radii are in frame pixels."""
    indices = torch.arange(SEGMENTATION_PX, device=centers.device)
    coordinates = (indices + 0.5) * FRAME_PX / SEGMENTATION_PX - 0.5
    dx, dy = (centers[:, :, None] - coordinates).unbind(1)
    squared_distance = (dx[:, None] / radius_x) ** 2 + (dy[:, :, None] / radius_y) ** 2
    return (1.5 - squared_distance).clamp(0, 1)[:, None]


def _compute_masked_mean(maps: Tensor, mask: Tensor) -> Tensor:
    """Return the weighted spatial mean, (N, C), shrunk toward 0 for masks of a few pixels."""
    return (maps * mask).sum(dim=(2, 3)) / (mask.sum(dim=(2, 3)) + 8)
