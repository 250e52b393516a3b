"""Shading of a pair of glasses under the photo's light. Constants were chosen by eye."""

import math
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models.attributes.filters import blur_gaussian
from engine.models.attributes.glasses.geometry import GLASSES_BOX, compute_plane_coordinates
from engine.models.attributes.glasses.lighting import Lighting
from engine.models.attributes.glasses.rasterization import FrameMasks, rasterize_eyes
from engine.models.attributes.head import Head
from engine.rendering.overlay import Overlay
from engine.rendering.sampling import resize_maps
from engine.rendering.tensor_ops import apply_smoothstep


@dataclass(frozen=True)
class Material:
    """The defaults are dark brown metal with coated lenses."""

    color: tuple[float, float, float] = (0.105, 0.078, 0.066)
    """0 is the photo's black level and 1 is its white level."""
    opacity: float = 0.99
    gloss: float = 0.55
    glint_strength: float = 1.5
    shadow_strength: float = 0.4
    shadow_distance_px: float = 4.0
    shadow_saturation: float = 0.7
    """The fraction of the chroma that a shadow does not attenuate. Light scatters under skin."""
    lens_transmittance: float = 0.96
    lens_reflectance: float = 0.048
    pad_reflectance: float = 0.6
    seed: int = 3


def shade_glasses(head: Head, masks: FrameMasks, material: Material, lighting: Lighting) -> Overlay:
    scale = masks.scale
    coordinates = compute_plane_coordinates(head.dense_landmarks, scale)
    x, y = coordinates.unbind(dim=1)
    light_x = lighting.direction_x
    rng = np.random.RandomState(material.seed)
    environment = create_noise(rng, masks.front, 9 * scale)
    incident_light = apply_smoothstep(0.2 + 0.42 * environment + 0.25 * light_x * x)
    glints = apply_smoothstep(0.55 * environment.flip(3) + 0.2 * light_x * x)

    # The blurred coverage approximates the height of a rounded rim.
    height = scale * blur_gaussian(masks.frame, 0.6 * scale)
    slope_y, slope_x = torch.gradient(height, dim=(2, 3))
    light_slope = (2.2 * (slope_y - 0.8 * light_x * slope_x)).clamp(-1, 1)
    highlight = material.gloss * (0.14 + incident_light) * apply_smoothstep(light_slope)
    slope_error = (slope_x + 0.13 * light_x + 0.05 * x).square() + (slope_y - 0.17).square()
    specular = (slope_error / -(0.11**2)).exp() * masks.front.square()
    highlight += material.glint_strength * specular * (0.05 + glints)
    illumination = (1 + 0.3 * light_x * x).clamp(0.4, 1.5) * (1 - 0.3 * masks.arms)
    diffuse = x.new_tensor(material.color)[:, None, None] * (1 + 0.35 * light_slope)
    frame_radiance = ((diffuse + highlight) * illumination).clamp(max=1.15)

    # Both lenses reflect the same environment, and their ground edges scatter light.
    sheen_x = x - 0.55 * x.sign() - 0.3 * light_x + 0.5 * y - 0.1
    sheen = (-(sheen_x / 0.3).square() - 5 * (y + 0.15).square()).exp()
    lens_edge = (1 - blur_gaussian(masks.lenses, 1.1 * scale)) * apply_smoothstep(0.3 + 3 * y)
    reflection = 0.25 + sheen + 5 * lens_edge * (0.4 + incident_light)
    reflection = material.lens_reflectance * masks.lenses * reflection
    reflection += material.pad_reflectance * masks.nose_pads * (0.4 + incident_light)

    alpha = material.opacity * masks.frame
    reflection = reflection.clamp(max=1) * (1 - alpha)
    lens_transmittance = 1 - (1 - material.lens_transmittance) * masks.lenses
    opacity = 1 - lens_transmittance * (1 - alpha - reflection)
    # The pixel's own area supplies a part of the photo's blur.
    blur_sigma = 0.8 * math.sqrt(max((scale * lighting.blur_px) ** 2 - 0.2, 0.01))
    maps = torch.cat([opacity, alpha * frame_radiance + reflection], dim=1)
    opacity, radiance = torch.split(blur_gaussian(maps, blur_sigma), [1, 3], dim=1)
    shadow = (1 - opacity) * _compute_shadow(head, masks, material, lighting)
    opacity = opacity + shadow
    grain = lighting.grain_std * create_noise(rng, alpha, max(2 * lighting.blur_px * scale, 1))
    color = opacity * (lighting.black + grain) + radiance * (lighting.white - lighting.black)
    chroma_gain = material.shadow_saturation * shadow - opacity
    return Overlay(torch.cat([-opacity, chroma_gain, color], dim=1), GLASSES_BOX)


def create_noise(rng: np.random.RandomState, reference: Tensor, cell_px: float) -> Tensor:
    """Return smooth noise of about unit variance and the size of `reference`, (1, 1, H, W)."""
    size = reference.shape[2:]
    cells = rng.standard_normal([1, 1, *(round(side / cell_px) for side in size)])
    return F.interpolate(torch.from_numpy(cells).to(reference), size, mode="bicubic")


def _compute_shadow(
    head: Head, masks: FrameMasks, material: Material, lighting: Lighting
) -> Tensor:
    """Return the fraction of the light that the frame blocks. It is computed at scale 1."""
    parts = F.avg_pool2d(torch.cat([masks.frame, masks.arms, masks.nose_pads], dim=1), masks.scale)
    frame, arms, nose_pads = torch.split(parts, 1, dim=1)
    x = compute_plane_coordinates(head.dense_landmarks)[:, :1]
    distance_px = material.shadow_distance_px
    shadow = _shift_maps(frame, -0.7 * lighting.direction_x * distance_px, distance_px)
    shadow = material.shadow_strength * 1.5 * blur_gaussian(shadow, 0.42 * distance_px)
    contact_shadow = blur_gaussian(_shift_maps(frame + nose_pads, 0, 1), 1.2)
    shadow += 0.3 * contact_shadow * (1 - apply_smoothstep(4 * x.abs() - 0.4) + arms)
    shadow *= lighting.skin_mask * (1 - 0.6 * blur_gaussian(rasterize_eyes(head), 1))
    return resize_maps(shadow, masks.front.shape[2:])


def _shift_maps(maps: Tensor, offset_x: float, offset_y: float) -> Tensor:
    """Return `maps` translated by the rounded offsets, with zero padding."""
    columns, rows = round(offset_x), round(offset_y)
    return F.pad(maps, (columns, -columns, rows, -rows))
