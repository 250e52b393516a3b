"""Lipstick, on a mask that the landmarks locate and the lips' own color refines."""

import numpy as np
import torch
from torch import Tensor

from engine.faces import landmarks
from engine.grooming import Grooming
from engine.models.attributes.grooming.region import Region
from engine.models.attributes.head import Head
from engine.rendering.overlay import Box, Overlay
from engine.rendering.tensor_ops import apply_smoothstep, compute_luma, compute_weighted_mean

_RED_LOG_GAIN = (-0.02, -0.38, -0.26)
_DARK_LOG_GAIN = (-0.24, -0.36, -0.27)
_NUDE_LOG_GAIN = (0.03, -0.03, 0.02)
_FACE_BOX = Box(80, 96, 176, 200)
# Black levels, and the maximum density at each. A faded print has no saturated colors.
_MAX_DENSITY_CURVE = ((0.08, 0.2), (1.5, 0.65))


class Lips:
    def __init__(self, head: Head, scale: int) -> None:
        self._region = region = Region(head, scale, head.dense_landmarks[landmarks.LIPS])
        self._mask = _compute_lip_mask(region, head.dense_landmarks)
        luma = float(compute_weighted_mean(compute_luma(region.image), self._mask + 1e-6))
        # Pigment reflects as much on dark lips as on light ones, so it darkens them less.
        self._brightening = min(max(0.4 - luma, 0.0), 0.18)
        black_level = float(compute_luma(head.extract_crop(_FACE_BOX).image).quantile(0.01))
        self._max_density = float(np.interp(black_level, *_MAX_DENSITY_CURVE))

    def render_lipstick(self, grooming: Grooming) -> Overlay:
        red, dark = grooming.red_lipstick, grooming.dark_lipstick
        mask = self._mask * (self._max_density / max(red + dark, self._max_density))
        return self._region.create_overlay(
            [
                (mask * red, _RED_LOG_GAIN),
                (mask * dark * (1 - 0.4 * red), _DARK_LOG_GAIN),
                (mask * grooming.nude_lipstick, _NUDE_LOG_GAIN),
                (mask * max(red, dark) * self._brightening, (1, 1, 1)),
            ]
        )


def _compute_lip_mask(region: Region, dense_landmarks: Tensor) -> Tensor:
    outline = dense_landmarks[landmarks.LIPS]
    corners = dense_landmarks[[landmarks.MOUTH_LEFT, landmarks.MOUTH_RIGHT]]
    top = region.fit_curve(outline[:7], 4)
    bottom = region.fit_curve(torch.cat([outline[6:], outline[:1]]), 4)
    inner_top, inner_bottom = (
        region.fit_curve(torch.cat([corners, dense_landmarks[index, None]]), 2)
        for index in (landmarks.UPPER_LIP_INNER, landmarks.LOWER_LIP_INNER)
    )
    corner_distance = torch.minimum(region.x - corners[0, 0], corners[1, 0] - region.x)
    # Signed distances in frame pixels, positive inside the outline and inside the open mouth.
    depth = torch.minimum(region.y - top, bottom - region.y).minimum(corner_distance)[None, None]
    opening_depth = torch.minimum(region.y - inner_top, inner_bottom - region.y)[None, None]

    red, green, blue = (region.blur_maps(region.image, 0.6) + 0.03).log().split(1, dim=1)
    # Lips differ from skin mainly in their lower green, relative to red and blue.
    redness = 0.65 * red + 0.35 * blue - green
    lip_weights = (depth > 1) * (opening_depth < -1) + 1e-6
    skin_weights = (depth < -3) * (depth > -8) + 1e-6
    lip_redness, skin_redness = (
        compute_weighted_mean(redness, weights) for weights in (lip_weights, skin_weights)
    )
    contrast = (lip_redness - skin_redness).clamp(min=0)
    evidence = (2 * redness - lip_redness - skin_redness) / (contrast + 0.02)
    evidence = evidence.clamp(-1, 1) * apply_smoothstep(contrast / 0.06)
    outer_mask = region.compute_step(depth + 1.6 * evidence)

    opening_px = dense_landmarks[[landmarks.UPPER_LIP_INNER, landmarks.LOWER_LIP_INNER], 1].diff()
    is_open = apply_smoothstep((opening_px - 1.5) / 3)
    opening_mask = is_open * region.compute_step(opening_depth + 0.5 - 2 * evidence)
    # Teeth and highlights are brighter in green than the lips, also where the landmarks are off.
    excess_green = green - compute_weighted_mean(green, lip_weights)
    is_tooth = apply_smoothstep((excess_green - 0.1) / 0.25) * apply_smoothstep(0.5 - evidence)
    is_tooth = is_tooth * region.compute_step(opening_depth + 3)
    return outer_mask * (1 - opening_mask) * (1 - is_tooth)
