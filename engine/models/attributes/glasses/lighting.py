"""The photo's light, contrast, blur and grain around the eyes. Constants were chosen by eye."""

from typing import NamedTuple

import torch
from torch import Tensor

from engine.models.attributes.filters import blur_gaussian
from engine.models.attributes.glasses.geometry import GLASSES_BOX, compute_plane_coordinates
from engine.models.attributes.head import Head, resample_maps
from engine.rendering.tensor_ops import compute_luma, compute_weighted_mean


class Lighting(NamedTuple):
    black: Tensor
    """RGB, (1, 3, 1, 1)."""
    white: Tensor
    """RGB, (1, 3, 1, 1)."""
    direction_x: float
    """From -1 (lit from the image's left) to 1."""
    grain_std: float
    skin_mask: Tensor
    """Over `GLASSES_BOX` at scale 1."""
    blur_px: float


def estimate_lighting(head: Head) -> Lighting:
    image, valid_mask = head.extract_crop(GLASSES_BOX)
    skin_mask = resample_maps(head.skin_mask, GLASSES_BOX)
    x, y = compute_plane_coordinates(head.dense_landmarks).unbind(dim=1)
    luma = compute_luma(image)
    face_weights = valid_mask * (x.abs() < 1.2) + 1e-6
    min_luma = luma.where(face_weights > 0.5, 1).amin()
    black = compute_weighted_mean(image, face_weights * (-40 * (luma - min_luma).abs()).exp())
    weights = skin_mask**2 * valid_mask + 1e-6
    bright_skin = compute_weighted_mean(image, weights * (6 * luma).exp())
    # Skin is redder than its illuminant, so only a part of its chroma is the color cast.
    white = (bright_skin.lerp(compute_luma(bright_skin), 0.65) * 1.1 + 0.08).clamp(max=1)
    left, right = (
        compute_weighted_mean(luma, weights * (side * x).clamp(1e-3, 0.4)) for side in (-1, 1)
    )
    direction_x = float((4 * (right - left) / (right + left + 0.05)).clamp(-1, 1))
    residuals = (luma - blur_gaussian(luma, 0.8)).abs()
    is_cheek = (weights > 0.6) & (y > 0.3)
    grain_std = 1.5 * float(residuals.where(is_cheek, torch.nan).nanmedian().nan_to_num())
    return Lighting(black, white, direction_x, grain_std, skin_mask, head.blur_px)
