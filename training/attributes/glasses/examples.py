"""Faces with random synthetic glasses. The ranges were chosen by eye to cover real frames."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from engine.models.attributes.filters import blur_gaussian
from engine.models.attributes.glasses.geometry import (
    GLASSES_BOX,
    TEMPLE_LANDMARKS,
    LensShape,
    compute_plane_coordinates,
)
from engine.models.attributes.glasses.lighting import estimate_lighting
from engine.models.attributes.glasses.rasterization import FrameShape, rasterize_frame
from engine.models.attributes.glasses.shading import Material, create_noise, shade_glasses
from engine.models.attributes.head import Head
from engine.rendering.overlay import apply_affine_maps

_CROP_HEIGHT, _CROP_WIDTH = 72, 96


class Example(NamedTuple):
    """Maps over `GLASSES_BOX`, in float16 unless they are a batch."""

    image: Tensor
    clean_image: Tensor
    mask: Tensor
    coordinates: Tensor


def create_examples(head: Head, count: int, rng: np.random.RandomState) -> list[Example]:
    """Return `count` examples of `head`, which has no glasses."""
    clean_image = head.extract_crop(GLASSES_BOX).image
    coordinates = compute_plane_coordinates(head.dense_landmarks).half()
    lighting = estimate_lighting(head)
    examples = []
    for _ in range(count):
        # The jitter imitates landmark errors and frames that are not level.
        jitter = rng.normal(0, 1.2, head.dense_landmarks.shape) + rng.normal(0, 1.2, 2)
        jitter[TEMPLE_LANDMARKS] += rng.normal((0, 1), 4, (2, 2))
        posed_head = replace(
            head, dense_landmarks=head.dense_landmarks + torch.tensor(jitter).float()
        )
        is_wire = rng.rand() < 0.55
        masks = rasterize_frame(posed_head, _sample_shape(rng, is_wire), 1)
        varied_lighting = lighting._replace(
            direction_x=rng.uniform(-1, 1), blur_px=rng.uniform(0.4, 0.9)
        )
        material = _sample_material(rng, is_wire)
        overlay = shade_glasses(posed_head, masks, material, varied_lighting)
        image = apply_affine_maps(clean_image, overlay.maps)
        mask = masks.frame
        image = _add_lens_effects(image, masks.lenses * (1 - mask), rng)
        if is_wire:
            mask = mask.maximum(0.6 * masks.nose_pads)
            image = image * (1 - rng.uniform(0, 0.4) * masks.nose_pads)
        # Real rims alternate between dark and bright along their length.
        glints = (create_noise(rng, mask, rng.uniform(2, 9)) - rng.uniform(0, 2.5)).clamp(0, 1)
        image = image.lerp(lighting.white, glints * mask * (0.9 if is_wire else 0.35))
        mask = (2.5 * mask).clamp(max=1)
        expected_image = clean_image
        if rng.rand() < 0.3:
            maps = torch.cat([image, clean_image, 1.3 * mask], dim=1)
            maps = blur_gaussian(maps, rng.uniform(0.4, 1.1))
            image, expected_image, mask = torch.split(maps, 3, dim=1)
        image, expected_image, mask = (
            maps.clamp(0, 1).half() for maps in (image, expected_image, mask)
        )
        examples.append(Example(image, expected_image, mask, coordinates))
    return examples


def sample_batch(examples: Sequence[Example], size: int, rng: np.random.RandomState) -> Example:
    """Return random crops of `size` random examples, with flips and color changes."""
    crops = []
    for index in rng.randint(len(examples), size=size):
        top, left = rng.randint(4, 21), int(np.clip(rng.normal(64, 36), 0, 128))
        window = np.s_[..., top : top + _CROP_HEIGHT, left : left + _CROP_WIDTH]
        crop = torch.cat([maps[window] for maps in examples[index]], dim=1).float()
        colors = crop[:, :6].unflatten(1, (2, 3))
        if rng.rand() < 0.15:
            colors.copy_(colors.mean(dim=2, keepdim=True))
        black_level = max(rng.uniform(-0.3, 0.2), 0)
        gains = rng.uniform(0.7, 1.1) * rng.uniform(0.9, 1.1, (3, 1, 1)) * (1 - black_level)
        colors.mul_(torch.tensor(gains).float()).add_(black_level).clamp_(max=1)
        crops.append(crop.flip(3) if rng.rand() < 0.5 else crop)
    return Example(*torch.cat(crops).split([3, 3, 1, 2], dim=1))


def _sample_shape(rng: np.random.RandomState, is_wire: bool) -> FrameShape:
    half_width, half_height = rng.uniform(0.34, 0.47), rng.triangular(0.16, 0.22, 0.42)
    lens = LensShape(
        center_x=half_width + rng.uniform(0.1, 0.17),
        center_y=half_height - rng.uniform(0.09, 0.17) - rng.uniform(0, 0.4) * half_height,
        half_width=half_width,
        half_height=half_height,
        upper_exponent=rng.uniform(2, 5),
        lower_exponent=rng.uniform(2, 4.2),
        nasal_taper=rng.uniform(0, 0.08),
        temporal_taper=rng.uniform(-0.01, 0.06),
        slant=rng.uniform(-0.035, 0.025),
        depth=rng.uniform(0.22, 0.42),
    )
    width = rng.uniform(0.006, 0.035) if is_wire else rng.uniform(0.035, 0.115)
    return FrameShape(
        lens,
        upper_rim_width=width,
        lower_rim_width=width * rng.uniform(0.5, 1) if rng.rand() < 0.85 else 0.004,
        rim_thickness=rng.uniform(0.01, 0.04 if is_wire else 0.08),
        bridge_width=width * rng.uniform(0.9, 1.6) + 0.008,
        bridge_height=rng.uniform(0.15, 0.8),
        hinge_height=rng.uniform(0.1, 0.8),
        arm_width=min(width * rng.uniform(1, 1.6) + rng.exponential(0.025), 0.18),
        ear_offset_y=0.02,
    )


def _sample_material(rng: np.random.RandomState, is_wire: bool) -> Material:
    if rng.rand() < (0.65 if is_wire else 0.12):
        color = rng.uniform(0.35, 1) ** 2 * np.array([1, 0.85, 0.7]) ** rng.uniform(-0.3, 2.5)
    elif rng.rand() < 0.3:
        color = rng.uniform(0.1, 0.8) * rng.uniform(0, 1, 3) ** np.array([0.5, 2, 1.5])
    else:
        color = rng.uniform(0, 0.16) * rng.uniform(0.6, 1, 3)
    return Material(
        color=(color[0], color[1], color[2]),
        opacity=min(rng.uniform(0.65, 1.6), 1),
        gloss=rng.uniform(0, 1.2 if is_wire else 0.6),
        glint_strength=0,  # `create_examples` adds more varied glints.
        shadow_strength=rng.uniform(0, 0.6),
        shadow_distance_px=rng.uniform(1.5, 8),
        shadow_saturation=0,
        lens_transmittance=rng.uniform(0.88, 1.02),
        lens_reflectance=rng.exponential(0.05),
        pad_reflectance=0.2,
        seed=rng.randint(2**31),
    )


def _add_lens_effects(image: Tensor, lenses: Tensor, rng: np.random.RandomState) -> Tensor:
    """Return `image` with patches of glare inside `lenses`, in some of the calls."""
    if rng.rand() < 0.55:
        return image
    noise = create_noise(rng, lenses, rng.uniform(4, 14))
    glare = (rng.uniform(1, 5) * (noise - rng.uniform(0.6, 1.8))).clamp(0, 1)
    color = torch.tensor(rng.uniform((0.5, 0.7, 0.7), 1)).float()[:, None, None]
    return image.lerp(color, glare * lenses * rng.uniform(0.15, 0.7))
