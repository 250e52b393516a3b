"""Refinement of a coarse segmentation along the image's edges. Constants were chosen by eye."""

from functools import partial
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.faces import landmarks
from engine.models.attributes.head import Crop, Head, resample_maps
from engine.rendering.overlay import Box
from engine.rendering.sampling import resize_maps
from engine.rendering.tensor_ops import (
    apply_smoothstep,
    blur_binomial,
    compute_luma,
    compute_weighted_mean,
    create_pixel_grid,
    downsample_2x,
    downsample_4x,
)


class HairMatte(NamedTuple):
    """Coarse maps have one cell for 2×2 frame pixels."""

    alpha: Tensor
    """The hair's coverage of each pixel, (1, 1, H, W)."""
    chroma_alpha: Tensor
    """At least `alpha`. It also covers highlights that resemble the skin or the background."""
    foreground: Tensor
    """The hair's own RGB, without the skin or background that shows through it, (1, 3, H, W)."""
    coarse_weights: Tensor
    """Positive, and near 1 only where a cell is certainly hair."""
    coarse_uncertainty: Tensor
    """Near 1 towards an outline that does not contrast with the background."""


def compute_hair_matte(head: Head, box: Box, crop: Crop) -> HairMatte:
    """Return the matte of `crop`, which shows `box`. The box's sides are multiples of 8."""
    scale = crop.image.shape[3] // (box.right - box.left)
    colors = downsample_by(crop.image, 2 * scale)
    coarse_mask = crop.valid_mask[..., scale :: 2 * scale, scale :: 2 * scale]
    masks = normalize_masks(head)
    masks = downsample_2x(resample_maps(masks, box))
    # The masks are 0 outside the photo, which is not an outline of the hair.
    reliability = blur_binomial(blur_binomial(coarse_mask - 1)).add(1) ** 8
    masks = compute_local_mean(masks, reliability + 1e-9).lerp(masks, reliability)
    prior = torch.cat([(1 - masks.sum(dim=1, keepdim=True)).clamp(min=0), masks], dim=1)
    _, skin, hair = torch.split(refine_segmentation(colors, prior, 1.5), 1, dim=1)
    hair = hair.maximum(masks[:, 1:] ** 2)
    weights = hair**4 * coarse_mask + 1e-6
    hair_color = compute_local_mean(colors, weights)
    difference = compute_local_mean(colors, (1 - hair) ** 8 * coarse_mask + 1e-6) - hair_color
    squared_distance = difference.square().sum(dim=1, keepdim=True)

    # Alpha is the pixel's position on the line between the two local colors, within bounds from
    # the segmentation. Where the colors are similar, the bounds converge.
    contrast = apply_smoothstep(squared_distance.sqrt() / 0.2 - 0.2)
    hair = blur_binomial(hair)
    density = compute_local_mean(hair, torch.ones_like(hair))
    fallback = apply_smoothstep((hair - 0.45) / 0.5)
    lower_bound = fallback.lerp(apply_smoothstep((hair - 0.7 * skin - 0.55) / 0.35), contrast)
    upper_bound = fallback.lerp(apply_smoothstep(hair.maximum(masks[:, 1:]) / 0.35 - 0.1), contrast)
    # Loose strands and sideburns are too thin for the masks. The bias excludes shadows.
    rows, columns = range(box.top // 2, box.bottom // 2), range(box.left // 2, box.right // 2)
    points = 2 * create_pixel_grid(rows, columns, hair.device) + 0.5
    fringe = contrast * masks.sum(dim=1, keepdim=True) ** 2 * (12 * density).clamp(max=1)
    fringe *= _create_hairline_mask(head, points)
    direction = -1.15 * difference / (squared_distance + 1e-4)
    bias = 1.05 - (direction * hair_color).sum(dim=1, keepdim=True) - 0.2 * (1 - upper_bound)
    core = 0.85 * apply_smoothstep((masks[:, 1:] - 0.4) / 0.35)
    taper = F.pad(torch.ones_like(hair[..., 2:-2, 2:-2]), (2, 2, 2, 2))
    # Overlays must be 0 at the edge of their box.
    editable_mask = blur_binomial(taper) * (1 - _create_eye_mask(head, points))
    upsample = partial(resize_maps, size=crop.image.shape[2:])
    alpha = upsample(direction).mul_(crop.image).sum(dim=1, keepdim=True).add_(upsample(bias))
    alpha.clamp_(min=upsample(lower_bound * editable_mask))
    alpha.clamp_(max=upsample(upper_bound.maximum(fringe) * editable_mask))
    foreground = upsample(difference).mul_(alpha - 1).add_(crop.image)
    uncertainty = (1 - contrast) * (2.5 - 2.5 * density).clamp(0, 1)
    closed_alpha = _close_holes(downsample_by(alpha, 2 * scale)) * editable_mask
    closed_alpha *= apply_smoothstep(masks[:, 1:] / 0.25)
    chroma_alpha = upsample(core * editable_mask).clamp_(min=upsample(closed_alpha))
    chroma_alpha.clamp_(min=alpha).mul_(crop.valid_mask)
    return HairMatte(alpha.mul_(crop.valid_mask), chroma_alpha, foreground, weights, uncertainty)


def _close_holes(alpha: Tensor) -> Tensor:
    """Return the morphological closing of the coarse `alpha`, over about 18 frame pixels.

    A skin-colored highlight in a fringe is a hole, which would keep its color amid gray hair.
    """
    for sign in (1, -1):
        alpha = F.max_pool2d(sign * alpha, (9, 1), 1, (4, 0))
        alpha = sign * F.max_pool2d(alpha, (1, 9), 1, (0, 4))
    return blur_binomial(alpha)


def normalize_masks(head: Head) -> Tensor:
    """Return the skin and hair masks, with the hair's rescaled by its peak probability.

    A low peak means white hair if the head is estimated to be gray, and otherwise a dark hat.
    """
    peak = compute_weighted_mean(head.hair_mask, head.hair_mask**4 + 1e-9)
    gain = (peak / 0.85).clamp(max=1).square().lerp(1 / peak.clamp(min=0.65), head.attributes.gray)
    hair = (gain * head.hair_mask).clamp(max=1)
    return torch.cat([head.skin_mask.minimum(1 - hair), hair], dim=1)


def _create_hairline_mask(head: Head, points: Tensor) -> Tensor:
    """Return the forehead and the temples, at frame coordinates `points` (1, 2, H, W)."""
    x, y = torch.split(points, 1, dim=1)
    brows = head.dense_landmarks[landmarks.BROWS]
    (left, top), (right, bottom) = brows.amin(dim=0), brows.amax(dim=0)
    temple_distance = (left - x).maximum(x - right).sub(5).minimum(bottom + 35 - y)
    return torch.clamp((top - y).maximum(temple_distance) / 4, 0, 1)


def _create_eye_mask(head: Head, points: Tensor) -> Tensor:
    """Return a soft ellipse around each eye, at frame coordinates `points` (1, 2, H, W)."""
    irises = head.dense_landmarks[[landmarks.LEFT_IRIS, landmarks.RIGHT_IRIS], :, None, None]
    offsets = (points - irises) / points.new_tensor([13, 7])[:, None, None]
    squared_radii = offsets.square().sum(dim=1, keepdim=True).amin(dim=0, keepdim=True)
    return apply_smoothstep(1.5 - squared_radii / 2)


def refine_segmentation(images: Tensor, probabilities: Tensor, color_weight: float) -> Tensor:
    """Return `probabilities`, reweighted by each pixel's distance from its classes' local colors.

    Both have the same size, whose sides are multiples of 4.
    """
    colors = images.add(0.03).sqrt()
    colors = 2 * colors - compute_luma(colors)  # Chroma varies less within a class than luma does.
    weights = probabilities**3 + 1e-6
    distances = []
    for class_weights in torch.split(weights, 1, dim=1):
        local_mean = compute_local_mean(colors, class_weights)
        distances.append((colors - local_mean).square().sum(dim=1, keepdim=True).sqrt())
    log_distances = torch.cat(distances, dim=1).add(0.08).log()
    return (probabilities.add(1e-4).log() - color_weight * log_distances).softmax(dim=1)


def compute_local_mean(maps: Tensor, weights: Tensor) -> Tensor:
    """Return the weighted mean of `maps` within about 6 px. The fallback is the global mean."""
    sums = blur_binomial(downsample_4x(torch.cat([maps * weights, weights], dim=1)))
    sums = sums + 0.01 * sums.mean(dim=(2, 3), keepdim=True)
    return resize_maps(sums[:, :-1] / sums[:, -1:], maps.shape[2:])


def downsample_by(maps: Tensor, factor: int) -> Tensor:
    """Return each `factor`×`factor` mean."""
    while factor % 2 == 0:
        maps, factor = downsample_2x(maps), factor // 2
    return F.avg_pool2d(maps, factor) if factor > 1 else maps
