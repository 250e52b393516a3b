"""Synthetic facial hair on one subject. Every constant in this module was chosen by eye."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from engine.faces.landmarks import LEFT_CHEEK, NOSE_TIP, RIGHT_CHEEK
from engine.models.attributes.beard.lower_face import LowerFace
from engine.models.attributes.beard.strands import StrandMaps, grow_strands
from engine.models.attributes.filters import blur_gaussian, blur_weighted, create_noise
from engine.rendering.overlay import Overlay
from engine.rendering.tensor_ops import apply_smoothstep, compute_luma, create_pixel_grid

# The opacity of the root shadow at these beard values.
_BEARD_VALUES = (0.0, 0.3, 0.6, 1.0)
_SHADOW_OPACITIES = (0.0, 0.16, 0.27, 0.45)


class SyntheticBeard:
    def __init__(self, face: LowerFace, skin_image: Tensor) -> None:
        """`skin_image` is `face.image` without any existing beard."""
        self._face = face
        appearance = face.appearance
        skin_weights = apply_smoothstep((face.skin_mask - 0.45) / 0.45) * face.editable_mask
        density = face.registration.warp_to_box(face.tables["density"], face.box)
        irregularity = (0.16 * create_noise(density, 2.5, seed=0)).exp()
        density = (density * irregularity).clamp(max=1) * skin_weights * _mask_far_sideburn(face)
        self._strands = grow_strands(
            density, face.head.dense_landmarks, face.box, face.scale, appearance.coil
        )
        luma = compute_luma(skin_image - appearance.black).clamp(min=0)
        shading = blur_weighted(luma, skin_weights, 2.5) / compute_luma(appearance.skin)
        # The beard is a rounded volume, whose underside faces away from the light.
        volume = blur_gaussian(density[:, 1:], 4)
        underside = F.pad(volume[:, :, :-8] - volume[:, :, 8:], (0, 0, 4, 4)).clamp(min=0)
        self._shading = face.upsample(shading.clamp(max=1.15) * (1 - 0.7 * underside))
        self._shadows = face.upsample(blur_gaussian(density, 1.2).square())
        self._black_level = appearance.black + face.fine_grain
        self._mask = face.upsample(face.editable_mask)

    def render_overlay(self, beard_value: float, gray: float, opacity: Tensor | float) -> Overlay:
        face = self._face
        strands = self._strands.rasterize(beard_value, gray, face.fine_blur_px)
        shadow = self._shadows[:, :1].lerp(self._shadows[:, 1:], beard_value**2)
        color, alpha = shade_strands(
            strands, shadow, beard_value, gray, face.appearance.pigment, face.appearance.gray
        )
        color = (color * self._shading).addcmul_(alpha, self._black_level)
        mask = self._mask * opacity
        return Overlay.from_premultiplied(color.mul_(mask), alpha * mask, face.box)

    def render_gray_pattern(self, fraction: float) -> tuple[Tensor, Tensor]:
        """Return the lit color of gray hair, and each pixel's share of the gray `fraction`."""
        appearance = self._face.appearance
        strands = self._strands.rasterize(0.7, fraction, self._face.fine_blur_px)
        # Where there are few synthetic hairs, the fraction tends to its mean.
        fractions = (strands.gray + 0.15 * fraction) / (strands.alpha + 0.15)
        return appearance.gray * self._shading + appearance.black, fractions.clamp(max=1)


def _mask_far_sideburn(face: LowerFace) -> Tensor:
    """Return 0 on the far cheekbone of a turned head, where the outline hides the sideburn."""
    left, top, right, bottom = face.box
    landmarks = face.head.dense_landmarks
    x, y = create_pixel_grid(range(top, bottom), range(left, right), landmarks.device).split(1, 1)
    (nose_x, nose_y), cheeks_x = landmarks[NOSE_TIP], landmarks[[LEFT_CHEEK, RIGHT_CHEEK], 0]
    yaw = (nose_x - cheeks_x.mean()) / 25
    is_far = apply_smoothstep(yaw * (x - nose_x).sign())
    is_lateral = apply_smoothstep(((x - nose_x).abs() - 14) / 10)
    return 1 - is_far * is_lateral * apply_smoothstep((nose_y + 20 - y) / 20)


def shade_strands(
    strands: StrandMaps,
    shadow: Tensor,
    beard_value: float,
    gray: float,
    pigment_color: Tensor,
    gray_color: Tensor,
) -> tuple[Tensor, Tensor]:
    """Return the premultiplied color and the alpha of `strands` over their root `shadow`."""
    shadow_opacity = float(np.interp(beard_value, _BEARD_VALUES, _SHADOW_OPACITIES))
    shadow_alpha = shadow * shadow_opacity * (1 - strands.alpha)
    root_color = torch.lerp(0.6 * pigment_color, 0.45 * gray_color, gray**2)
    # The brightest pigmented hairs show a specular highlight in the color of the light.
    highlights = (strands.pigmented - 0.9 * strands.alpha).clamp_(min=0)
    gray_brightness = strands.gray.add(highlights, alpha=0.25)
    color = (strands.pigmented * pigment_color).addcmul_(gray_brightness, gray_color)
    return color.addcmul_(shadow_alpha, root_color), strands.alpha + shadow_alpha
