"""The blend of the subject's face into a warped template. Constants were chosen by eye."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import FloatArray
from engine.templates.brows import compute_brow_change
from engine.templates.colors import Tones, match_tones
from engine.templates.hair import recolor_hair
from engine.templates.maps import (
    GRID_Y,
    blend_maps,
    blur_map,
    from_log,
    interpolate_map,
    measure_signed_distance,
    ramp_values,
    to_log,
    to_luma,
)
from engine.templates.marks import extract_marks
from engine.templates.portrait import Portrait
from engine.templates.shading import compute_generic_opacity
from engine.templates.skin import recolor_skin
from engine.templates.texture import estimate_grain_fraction
from engine.templates.visibility import find_visible_face

_BEARD_LENGTH_PX = 30
_MAX_EDGE_SHADOW = 0.45  # In log luma.


class Blend(NamedTuple):
    image: FloatArray
    unchanged_alpha: FloatArray
    """The opacity of the subject's face, except near the hair that was removed from it."""
    face_gain: FloatArray
    """The factor of the subject's detail that is finer than the grid, (H, W)."""
    template_gain: FloatArray
    """The factor of the template's detail that is finer than the grid, (H, W)."""
    brow_gain: FloatArray
    """The luma that the drawn brows add at their mean density of hairs, (H, W)."""
    grain_gain: FloatArray
    """The strength of grain relative to that of the cheeks, (H, W)."""


def blend_face(
    face: Portrait,
    template: Portrait,
    hair_color: FloatArray,
    blur_px: float,
    *,
    keeps_hair_color: bool,
) -> Blend:
    """Return `face` in `template`, whose hair gets the subject's RGB if `keeps_hair_color`.

    `blur_px` is the sigma of the blur that makes a sharp image as soft as `face`.
    """
    regions, tones = face.regions, Tones(face)
    visibility = find_visible_face(face)
    toned = replace(template, image=match_tones(template, face, tones))
    generic_opacity = compute_generic_opacity(face)

    # Hair casts shadows on the forehead, so the light is compared away from that of either photo.
    clearance = np.minimum(visibility.distance, measure_signed_distance(template.skin > 0.5))
    trust = blend_maps(ramp_values(clearance, 0, 4), ramp_values(clearance, 2, 16), regions.upper)
    weights = regions.bare_skin * template.valid
    skin = recolor_skin(toned, face, weights * trust**2, generic_opacity)
    log_face = to_log(face.image)
    darkness = to_luma(to_log(skin) - log_face)
    log_gain = interpolate_map(darkness, weights * ramp_values(clearance, 0, 3), 3)
    log_gain *= (1 - trust) * regions.upper * ramp_values(regions.feature_distance, -2, -10)
    # Skin that is already lit, such as that along a brow, must not become a halo.
    log_gain = np.minimum(log_gain, blur_map(darkness, 1).clip(min=0) + 0.02)

    log_skin = to_log(skin) + extract_marks(face, skin, hair_color)
    skin = from_log(log_skin - _extend_edge_shadow(face, visibility.distance, darkness)[..., None])
    # A large correction means that the pixel is not skin, or on a brow, that a fringe reaches it.
    is_brow = ramp_values(regions.brow_distance, -2, 1)
    is_plausible = ramp_values(np.abs(log_gain) / (1 + 1.2 * is_brow), 0.4, 0.15)
    brows = skin * compute_brow_change(
        face, visibility.brow_alpha * is_plausible, hair_color, blur_px
    )
    adapted = _assemble_template(
        toned, skin + brows, hair_color if keeps_hair_color else None, tones
    )
    alpha = _compute_face_alpha(face, template, visibility.distance, darkness, is_plausible)
    image = blend_maps(adapted, from_log(log_face + log_gain[..., None]), alpha)
    new_luma, old_luma = (blur_map(to_luma(each), 1) + 0.05 for each in (adapted, template.image))
    relative_luma = to_luma(image) / (to_luma(face.measure_skin_color()) + 0.01)
    grain_gain = np.maximum(template.skin, 0.8 * estimate_grain_fraction(face))
    smoothing = generic_opacity * template.skin_interior
    smoothing *= 0.7 + 0.3 * ramp_values(regions.brow_distance, -8, -4)
    return Blend(
        image=image,
        unchanged_alpha=alpha * (1 - regions.upper * ramp_values(visibility.distance, 10, 3)),
        face_gain=alpha * np.exp(log_gain),
        template_gain=(1 - alpha) * (new_luma / old_luma).clip(0, 1.4) * (1 - smoothing),
        brow_gain=(1 - alpha) * template.skin * to_luma(brows),
        grain_gain=grain_gain * np.sqrt((1 - alpha**2).clip(0) * relative_luma.clip(0.2, 1)),
    )


def _extend_edge_shadow(
    face: Portrait, visible_distance: FloatArray, darkness: FloatArray
) -> FloatArray:
    """Return the `darkness` of the edge of the cheeks and jaw, continued over the template's skin.

    A lighter rim would widen the face, and show its outline twice.
    """
    regions = face.regions
    weights = ramp_values(visible_distance, 0, 2) * ramp_values(regions.outline_distance, -1, 2)
    weights *= ramp_values(np.minimum(visible_distance, regions.outline_distance), 7, 4)
    weights *= ramp_values(regions.feature_distance, -3, -7)
    shadow = interpolate_map(darkness.clip(0, _MAX_EDGE_SHADOW), weights * (1 - regions.upper), 3)
    return np.asarray(shadow * (1 - regions.upper) * ramp_values(regions.outline_distance, -14, -2))


def _assemble_template(
    template: Portrait, skin: FloatArray, hair_color: FloatArray | None, tones: Tones
) -> FloatArray:
    """Return the template's image with the RGB `skin`, and with `hair_color` unless it is None."""
    scene = tones.limit_saturation(template.image)
    image = blend_maps(scene, skin, template.skin)
    if hair_color is not None:
        hair = recolor_hair(template.image, template.hair, hair_color, tones)
        image += (hair - scene) * template.hair[..., None]
    return tones.limit_saturation(image) if tones.is_monochrome else image


def _compute_face_alpha(
    face: Portrait,
    template: Portrait,
    visible_distance: FloatArray,
    darkness: FloatArray,
    is_plausible: FloatArray,
) -> FloatArray:
    """`darkness` is the log ratio of the template's skin to `face`."""
    regions = face.regions
    is_brow = ramp_values(regions.brow_distance, -5, -1)
    # The jaw and the brows need a crisp edge, and the forehead a gradual one.
    feather_px = 3.5 + 7 * regions.upper * (1 - is_brow)
    alpha = ramp_values((visible_distance + regions.upper - 0.5) / feather_px, 0, 1)
    alpha *= is_plausible
    edge_distance = measure_signed_distance(face.valid > 0.5)
    alpha = np.maximum(alpha, ramp_values(regions.eye_zone_distance, -3, 2))
    alpha *= ramp_values(edge_distance, 0, 8)
    beard = regions.beard_zone * ramp_values(blur_map(darkness, 2), 0.3, 0.7)
    beard *= ramp_values(GRID_Y - regions.chin_y, -20, -5)
    alpha *= ramp_values(regions.outline_distance + _BEARD_LENGTH_PX * beard, -4, 2)
    # The template's hair covers any part of the face but the features, and its hat the forehead.
    is_uncovered = np.maximum(template.skin, ramp_values(regions.core_distance, -14, -6))
    return np.asarray(
        alpha * np.minimum(1 - template.hair, np.maximum(is_uncovered, 1 - regions.upper))
    )
