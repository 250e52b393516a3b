"""The change of a template's skin to the subject's. Constants were chosen by eye.

Brightness and color are separate: a gain per channel would tint the template's shadows and glare.
"""

import numpy as np

from engine.arrays import FloatArray
from engine.templates.maps import (
    GRID_SIZE,
    GRID_Y,
    average_map,
    blend_maps,
    blur_map,
    from_log,
    interpolate_map,
    limit_softly,
    ramp_values,
    to_log,
    to_luma,
)
from engine.templates.portrait import Portrait
from engine.templates.shading import create_generic_shading
from engine.templates.texture import create_color_grain

_MAX_DETAIL = 0.045  # In log luma. Stronger detail is a mole or a wrinkle of the template's person.
_MAX_CHROMA_DETAIL = 0.15
_TYPICAL_SPREAD = 0.13  # The mean absolute deviation of a face's log luma.


def recolor_skin(
    template: Portrait, face: Portrait, weights: FloatArray, generic_opacity: FloatArray
) -> FloatArray:
    """Return the template's image as if all of it were the skin of `face`, in its light.

    `weights` select the bare skin that both photos show. The template keeps none of its own shading
    or color where `generic_opacity` is 1.
    """
    log_face, log_image, skin = to_log(face.image), to_log(template.image), template.skin
    face_luma, luma = to_luma(log_face), to_luma(log_image)
    face_mean, mean = (average_map(values, weights) for values in (face_luma, luma))
    face_spread, spread = (
        average_map(np.abs(values), weights) for values in (face_luma - face_mean, luma - mean)
    )
    shading = (luma - mean) * float(np.clip(face_spread / (spread + 1e-3), 0.7, 1))
    contrast = float(np.clip(face_spread / _TYPICAL_SPREAD, 0.5, 1.2))
    generic = contrast * create_generic_shading(face.regions, skin)
    shading = blend_maps(shading, generic + _extract_texture(shading, template), generic_opacity)
    face_chroma = log_face - face_luma[..., None]
    # The light and the color are local on the face, and tend to their means on the neck and ears.
    targets = np.dstack([face_luma - shading, face_chroma])
    distance = ramp_values(face.regions.outline_distance, 0, -30)
    targets = blend_maps(
        interpolate_map(targets, weights, 6), average_map(targets, weights), distance
    )
    new_luma = shading + targets[..., 0]
    brightest = np.quantile(face_luma[weights >= 0.5 * weights.max()], 0.85)
    # The broad part of the excess is removed first, so that the shading within it remains.
    new_luma -= interpolate_map((new_luma - brightest).clip(min=0), skin, 14)
    excess = (new_luma - brightest).clip(min=0)
    new_luma += limit_softly(excess, 0.12) - excess
    # Skin is more saturated in shadow, unless the photo has faded.
    deviation = face_luma - face_mean
    slope = average_map(face_chroma * deviation[..., None], weights) / (
        average_map(deviation**2, weights) + 0.002
    )
    local_luma = blend_maps(interpolate_map(face_luma, weights, 6), face_mean, distance)
    new_chroma = targets[..., 1:] + slope * limit_softly(new_luma - local_luma, 0.5)[..., None]

    chroma = log_image - luma[..., None]
    # Below the face, clothes that pass for skin keep some of their own color.
    is_body = ramp_values(GRID_Y - face.regions.chin_y, -10, 15) * distance
    base = blend_maps(interpolate_map(chroma, skin**2, 6), average_map(chroma, weights), is_body)
    chroma_detail = limit_softly(chroma - base, _MAX_CHROMA_DETAIL)
    chroma_detail *= 1 - (generic_opacity * template.skin_interior)[..., None]
    return from_log(new_luma[..., None] + new_chroma + 0.6 * chroma_detail + _create_mottle(face))


def _extract_texture(shading: FloatArray, template: Portrait) -> FloatArray:
    """Return the fine unevenness in `shading`, with the strands and shadows at the skin's edge."""
    weights = template.skin**4 * ramp_values(template.regions.brow_distance, -4, -8)
    weights *= ramp_values(template.regions.feature_distance, -5, -10)
    detail = shading - interpolate_map(shading, weights, 2.5)
    texture = limit_softly(detail, _MAX_DETAIL) * weights
    return blend_maps(detail.clip(max=_MAX_DETAIL), texture, template.skin_interior)


def _create_mottle(face: Portrait) -> FloatArray:
    """Return log RGB noise like the unevenness of the cheeks, which is coarser than grain."""
    log_image = to_log(face.image)
    is_flat = face.regions.cheeks * face.valid > 0.5
    noise = create_color_grain(log_image, np.zeros_like(log_image), is_flat, scale=2)
    return limit_softly(blur_map(noise[: GRID_SIZE[1], : GRID_SIZE[0]], 0.7), _MAX_DETAIL)
