"""Wrinkle detail that is finer than the frame, for a photo that is sharp enough to show it.

A generator's wrinkles have the frame's resolution, so they are smudges on a larger photo. This adds
a narrow crease along the floor of each one, and fine lines in the direction of its neighbors.
All constants were chosen by eye.
"""

from functools import cache

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models.attributes.head import Head, resample_maps
from engine.rendering.overlay import Box, Overlay
from engine.rendering.tensor_ops import (
    apply_smoothstep,
    blur_binomial,
    create_feather_mask,
    downsample_4x,
    upsample_by,
)
from engine.transfers import upload_array

_BOX = Box(48, 40, 208, 248)
_MAX_BLUR_PX = 0.7  # At this `Head.blur_px`, the photo shows nothing finer than the frame does.
_SHARP_BLUR_PX = 0.38
_CREASE_WIDTH_PX = 0.3  # The sigma of a crease's profile in a perfectly sharp photo.
_CREASE_GAIN = 7.0  # Log gain per unit of curvature.
_MAX_CREASE_DEPTH = 0.16
_FINE_LINE_CURVE = ((35, 55, 70, 90), (0.0, 0.009, 0.02, 0.03))  # Ages, and the RMS log gain.
_ORIENTATION_COUNT = 6


def create_skin_detail(
    head: Head, detail_gain: Tensor, ages: tuple[float, float], scale: int
) -> Overlay | None:
    """Return the detail for `detail_gain` (1, 1, 256, 256) between `ages`, source then target."""
    sharpness = float(np.interp(head.blur_px, (_SHARP_BLUR_PX, _MAX_BLUR_PX), (1, 0)))
    source_amplitude, target_amplitude = np.interp(ages, *_FINE_LINE_CURVE)
    if scale == 1 or not sharpness or target_amplitude <= source_amplitude:
        return None
    left, top, right, bottom = _BOX
    smoothed = blur_binomial(detail_gain)[..., top:bottom, left:right]
    dy, dx = torch.gradient(smoothed, dim=(2, 3))
    (dyy, dxy), (dxx,) = torch.gradient(dy, dim=(2, 3)), torch.gradient(dx, dim=3)
    # The Hessian's anisotropy, as a double-angle vector. It points across a wrinkle.
    orientation = torch.cat([(dxx - dyy) / 2, dxy], dim=1)
    derivatives = upsample_by(torch.cat([dx, dy, (dxx + dyy) / 2, orientation], dim=1), scale)
    fine_lines = _create_fine_lines(orientation, scale)
    width_px = float(np.hypot(_CREASE_WIDTH_PX, head.blur_px / 2))
    creases = _compute_creases(derivatives, width_px) * (1 + 0.3 * fine_lines).clamp(min=0)
    amplitude = float(np.sqrt(target_amplitude**2 - source_amplitude**2))
    wrinkle_density = upsample_by(_pool(orientation.abs().sum(dim=1, keepdim=True)), 4 * scale)
    log_gain = creases + amplitude * fine_lines * torch.tanh(wrinkle_density / 0.004)
    mask = apply_smoothstep(2 * resample_maps(head.skin_mask, _BOX, scale) - 1)
    height, width = mask.shape[2:]
    feather = F.interpolate(create_feather_mask(32, 16, mask.device)[None, None], (height, width))
    gain = log_gain * mask * feather * sharpness
    # A crease keeps some of its chroma, because one that loses it looks like a pencil line.
    return Overlay(torch.cat([gain, 0.4 * gain], dim=1), _BOX)


def _compute_creases(derivatives: Tensor, width_px: float) -> Tensor:
    """Return a zero-mean profile in log gain, centered where the slope across a valley is 0."""
    dx, dy, mean_curvature, cos_part, sin_part = torch.split(derivatives, 1, dim=1)
    anisotropy = torch.hypot(cos_part, sin_part) + 1e-9
    # The curvature across a line minus that along it, so that a round spot gets no crease.
    line_curvature = (2 * torch.minimum(anisotropy, mean_curvature)).clamp(min=0)
    double_angle_term = ((dx * dx - dy * dy) * cos_part + 2 * dx * dy * sin_part) / anisotropy
    squared_slope = (dx * dx + dy * dy + double_angle_term) / 2
    squared_distance = squared_slope / ((mean_curvature + anisotropy).square() + 1e-12)
    exponent = (squared_distance / (-2 * width_px**2)).clamp(-30, 0)
    profile = exponent.exp() - (exponent / 9).exp() / 3
    depth = _MAX_CREASE_DEPTH * torch.tanh(line_curvature * (_CREASE_GAIN / _MAX_CREASE_DEPTH))
    return -depth * profile


def _create_fine_lines(orientation: Tensor, scale: int) -> Tensor:
    """Return lines of about unit variance that follow the locally dominant `orientation`."""
    direction = F.normalize(_pool(orientation), eps=1e-9)
    angles = torch.arange(_ORIENTATION_COUNT, device=direction.device)[:, None, None]
    angles = angles * (2 * torch.pi / _ORIENTATION_COUNT)
    similarities = direction[:, :1] * angles.cos() + direction[:, 1:] * angles.sin()
    weights = F.normalize((4 * similarities).softmax(dim=1)).split(1, dim=1)
    textures = _create_line_bank(scale, direction.device).split(1, dim=1)
    lines = torch.zeros_like(textures[0])
    for texture, weight in zip(textures, weights, strict=True):
        lines.addcmul_(texture, upsample_by(weight, 4 * scale))
    return lines


@cache
def _create_line_bank(scale: int, device: torch.device) -> Tensor:
    """Return seeded textures of thin dark lines over `_BOX`, (1, orientations, H, W)."""
    left, top, right, bottom = _BOX
    size = scale * (right - left), scale * (bottom - top)
    y, x = np.mgrid[-24:25, -24:25] / 2  # Frame pixels, at two samples each.
    textures = np.empty((_ORIENTATION_COUNT, *size[::-1]), np.float32)
    for index, texture in enumerate(textures):
        angle = index * np.pi / _ORIENTATION_COUNT
        across, along = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        kernel = np.exp(-((across / 1.3) ** 2) - (along / 5) ** 2) * np.cos(1.4 * across)
        noise = np.random.RandomState(index).standard_normal(
            (2 * (bottom - top), 2 * (right - left))
        )
        field = cv2.filter2D(noise.astype(np.float32), -1, kernel)
        cv2.resize(field, size, texture, interpolation=cv2.INTER_CUBIC)
        # The zero crossings of a smooth field are thin, branching lines.
        max_magnitude = cv2.meanStdDev(texture)[1].item()
        np.abs(texture, out=texture).clip(max=max_magnitude, out=texture)
        mean, std = (value.item() for value in cv2.meanStdDev(texture))
        texture -= mean
        texture /= std
    with torch.inference_mode(False):
        return upload_array(textures, device)[None]


def _pool(maps: Tensor) -> Tensor:
    """Return the local mean over about 20 frame pixels, at a quarter of the size."""
    return blur_binomial(blur_binomial(downsample_4x(maps)))
