"""The color and lighting of the face, from which the scalp's shading is predicted."""

from typing import NamedTuple

import torch
from torch import Tensor

from engine.faces.landmarks import LEFT_CHEEK, NOSE_BRIDGE, NOSE_TIP, RIGHT_CHEEK
from engine.models.attributes.hairline.skull import create_box_grid, sample_masks
from engine.models.attributes.head import Head
from engine.rendering.overlay import Box
from engine.rendering.tensor_ops import compute_luma, compute_weighted_mean, downsample_4x

_FACE_BOX = Box(48, 80, 208, 176)
_BLACK_LEVEL = 0.06
_PATCH_RADIUS_PX = 9
_SLOPE_PENALTY = 0.004


class Lighting(NamedTuple):
    log_color: Tensor
    """The mean over the cheeks and the nose, (1, 3, 1, 1)."""
    color_slope: Tensor
    """The change of the skin's log RGB per unit of log luma, (1, 3, 1, 1). It keeps a tint."""
    features: Tensor
    """1, brightness, the nose's highlight, and the inner and outer cheeks' asymmetry."""


def measure_lighting(head: Head) -> Lighting:
    """Return the lighting of the parts of the face that neither a fringe nor a beard covers."""
    colors = to_log_colors(downsample_4x(head.extract_crop(_FACE_BOX).image))
    points = create_box_grid(_FACE_BOX, 0.25, colors.device)
    landmarks = head.dense_landmarks
    nose = landmarks[NOSE_BRIDGE].lerp(landmarks[NOSE_TIP], 0.6)
    cheeks = landmarks[[LEFT_CHEEK, RIGHT_CHEEK]] + nose.new_tensor([0, 10])
    centers = torch.cat([nose[None], nose.lerp(cheeks, 0.5), nose.lerp(cheeks, 0.78)])
    distances = (points - centers[:, :, None, None]).square().sum(dim=1, keepdim=True)
    weights = torch.exp(-distances / _PATCH_RADIUS_PX**2) * (
        sample_masks(head, points)[:, :1] + 0.01
    )
    means = (weights * colors).sum(dim=(2, 3), keepdim=True) / weights.sum((2, 3), keepdim=True)
    log_color = means.mean(dim=0, keepdim=True)
    lumas = compute_luma(means).flatten()
    mean = lumas.mean()
    features = [
        torch.ones_like(mean),
        mean + 0.5,
        lumas[0] - mean,
        lumas[2] - lumas[1],
        lumas[4] - lumas[3],
    ]

    skin_weights = weights.sum(dim=0, keepdim=True)
    offsets = colors - compute_weighted_mean(colors, skin_weights)
    luma_offsets = compute_luma(offsets)
    covariance = compute_weighted_mean(offsets * luma_offsets, skin_weights) + _SLOPE_PENALTY
    return Lighting(log_color, covariance / compute_luma(covariance), torch.stack(features))


def to_log_colors(images: Tensor) -> Tensor:
    return (images + _BLACK_LEVEL).log()


def from_log_colors(log_colors: Tensor) -> Tensor:
    return log_colors.exp() - _BLACK_LEVEL
