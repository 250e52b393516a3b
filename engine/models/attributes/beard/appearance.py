"""The colors, lighting and hair texture of a subject, as the beard needs them.

Every constant in this module was chosen by eye.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models.attributes.beard.registration import CHEEK_REGION
from engine.models.attributes.gray_hair_colors import estimate_gray_color, estimate_natural_color
from engine.models.attributes.head import FRAME_BOX, Head, resample_maps
from engine.rendering.tensor_ops import (
    blur_binomial,
    compute_luma,
    downsample_2x,
)

_MAX_GRAY_LUMA = 0.72  # The brightest strands must not clip.
_FACE_REGION = slice(0, 120, 2), slice(20, 140, 2)


@dataclass(frozen=True, eq=False)
class Appearance:
    """Colors have shape (1, 3, 1, 1), exclude `black`, and are under the cheeks' lighting."""

    black: Tensor
    """The photo's black level, which is high in a faded print."""
    skin: Tensor
    pigment: Tensor
    gray: Tensor
    grain: Tensor
    """The standard deviation of the cheeks' high-pass luma, at the frame's scale."""
    coil: float
    """0 for straight scalp hair and 1 for coiled."""


def measure_appearance(head: Head, frame: Tensor, canonical_face: Tensor) -> Appearance:
    """Return the appearance in `frame` (1, 3, 256, 256) and its canonical warp."""
    face_colors = canonical_face[:, :, *_FACE_REGION]
    hair_mask = resample_maps(head.hair_mask, FRAME_BOX)
    hair_weights = downsample_2x(hair_mask) ** 4
    coarse_frame = downsample_2x(frame)
    black = 0.9 * _average_luma_range(coarse_frame[..., ::2, ::2], 0, 0.01)
    black = black.minimum(0.9 * _average_luma_range(face_colors, 0, 0.01))
    cheeks = canonical_face[:, :, *CHEEK_REGION]
    skin = (_average_luma_range(cheeks, 0.35, 0.85) - black).clamp(min=0.02)
    skin_luma = compute_luma(skin)

    red, green, blue = (skin / skin_luma - 1).split(1, dim=1)
    # Hair has no hemoglobin, so its green lies nearer the middle of its red and blue.
    hue = torch.cat([red, green.maximum(0.4 * red + 0.6 * blue), blue], dim=1)
    scalp = (estimate_natural_color(head) - black).clamp(min=0.01)
    scalp_luma = compute_luma(scalp)
    # Dyed hair must not tint the beard, so only the saturation along `hue` is taken from it.
    saturation = ((scalp / scalp_luma - 1) * hue).sum() / (hue.square().sum() + 1e-4)
    pigment_luma = (0.85 * scalp_luma).minimum(0.5 * skin_luma)
    pigment = pigment_luma * (1 + saturation.clamp(0.5, 1.4) * hue)
    # A gray beard is whiter than gray scalp hair, and reflects some of the skin's color.
    gray = 1.15 * (estimate_gray_color(head) - black).clamp(min=0.02)
    gray = torch.lerp(gray, 0.95 * (skin_luma * (1 - black)).sqrt() * (1 + 0.4 * hue), 0.5)
    gray = gray * (_MAX_GRAY_LUMA / compute_luma(gray)).clamp(max=1)
    cheek_luma = compute_luma(cheeks)
    grain = 1.5 * (cheek_luma - blur_binomial(cheek_luma)).abs().median()
    coil = _estimate_coil(compute_luma(coarse_frame), hair_weights)
    return Appearance(black, skin, pigment, gray, grain, coil)


def _average_luma_range(images: Tensor, low_quantile: float, high_quantile: float) -> Tensor:
    """Return the mean color of the pixels whose luma lies between two quantiles."""
    order = compute_luma(images).flatten().argsort(stable=True)
    indices = order[int(low_quantile * len(order)) : int(high_quantile * len(order))]
    return images.flatten(2)[:, :, indices].mean(dim=2)[..., None, None]


def _estimate_coil(luma: Tensor, hair_weights: Tensor) -> float:
    """Return the isotropy of the scalp hair's texture, from maps at half the frame's scale."""
    gradient_y, gradient_x = torch.gradient(luma, dim=(2, 3))
    energy = gradient_x.square() + gradient_y.square()
    structure = [gradient_x.square() - gradient_y.square(), 2 * gradient_x * gradient_y, energy]
    tensors = F.avg_pool2d(torch.cat(structure, dim=1) / (energy + 3e-4), 4)
    weights = F.avg_pool2d(hair_weights, 4) ** 2
    # The constants are a prior of wavy hair, for hair that is hidden or shows no texture.
    anisotropy = (torch.hypot(tensors[:, 0], tensors[:, 1]) * weights).sum() + 0.6
    coherence = anisotropy / ((tensors[:, 2] * weights).sum() + 1)
    return float(((0.64 - coherence) / 0.2).clamp(0, 1))
