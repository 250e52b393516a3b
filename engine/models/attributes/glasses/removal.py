"""Removal of clear glasses from the photo. Constants were chosen by eye."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from engine.models.attributes.filters import blur_gaussian
from engine.models.attributes.glasses.geometry import GLASSES_BOX, compute_plane_coordinates
from engine.models.attributes.glasses.lighting import estimate_lighting
from engine.models.attributes.glasses.networks import GlassesRemover, create_hole_mask, fill_holes
from engine.models.attributes.glasses.rasterization import rasterize_eyes
from engine.models.attributes.glasses.shading import create_noise
from engine.models.attributes.head import Head
from engine.models.attributes.weights import load_tables
from engine.models.layers import move_to_device
from engine.rendering.overlay import Overlay
from engine.rendering.tensor_ops import apply_smoothstep, blur_binomial, compute_luma, upsample_by


@torch.no_grad()
def remove_glasses(head: Head, scale: int) -> Overlay:
    """Return the overlay that removes the glasses of `head`, except over the open eyes."""
    image = head.extract_crop(GLASSES_BOX).image
    coordinates = compute_plane_coordinates(head.dense_landmarks)
    remover = _load_remover(image.device)
    holes = create_hole_mask(remover.segment_frame(image, coordinates), coordinates)
    holes = _expand_holes(holes, coordinates)
    filled = fill_holes(image, holes)
    restored = remover.restore_face(filled, holes, coordinates)

    # Shadows and glare are corrected by a smooth offset, which preserves moles and lashes.
    lighting = estimate_lighting(head)
    correction = blur_gaussian(restored - filled, 0.8)
    correction *= apply_smoothstep(25 * blur_gaussian(holes, 4)) * lighting.skin_mask
    alpha = (1.4 * blur_binomial(holes)).clamp(max=1).maximum(holes)
    weights = 1 - blur_binomial(rasterize_eyes(head))
    maps = torch.cat([restored, correction, alpha, weights], dim=1)
    maps = upsample_by(maps, scale)
    restored, correction, alpha, weights = torch.split(maps, [3, 3, 1, 1], dim=1)
    grain = create_noise(np.random.RandomState(0), alpha, max(2 * head.blur_px * scale, 1))
    grain *= lighting.grain_std * (2.5 * compute_luma(restored)).clamp(0.3, 1)
    color = correction.lerp(restored + grain, alpha)
    maps = Overlay.from_premultiplied(color * weights, alpha * weights, GLASSES_BOX).maps
    return Overlay(maps, GLASSES_BOX, precedes_tones=True)


def _expand_holes(holes: Tensor, coordinates: Tensor) -> Tensor:
    """Return `holes` with the hinges and nose pads, which the segmenter often misses."""
    x, y = coordinates.unbind(dim=1)
    pad_weights = (-((x / 0.25) ** 4) - ((y - 0.08) / 0.2) ** 4).exp()
    hinge_weights = apply_smoothstep(5 * (x.abs() - 0.9))
    thresholds = 0.9 - 0.62 * pad_weights - 0.4 * hinge_weights
    return holes.maximum((blur_gaussian(holes, 3) > thresholds).float())


@cache
def _load_remover(device: torch.device) -> GlassesRemover:
    with torch.inference_mode(False), torch.random.fork_rng([]):
        remover = GlassesRemover().requires_grad_(False)
        tables = load_tables("glasses", device)
        remover.load_state_dict({name: tables[name] for name in remover.state_dict()})
        move_to_device(remover, device)
    return remover
