"""The part of the subject's face that nothing covers. Constants were chosen by eye."""

from typing import NamedTuple

import cv2
import numpy as np

from engine.arrays import BoolArray, FloatArray
from engine.templates.maps import (
    GRID_Y,
    average_map,
    blur_map,
    interpolate_map,
    measure_signed_distance,
    ramp_values,
    select_connected,
    to_log,
    to_luma,
)
from engine.templates.portrait import Portrait, measure_chroma_distance

_MAX_BROW_COVERAGE = 0.18
_MAX_STRAND_GAP_PX = 1.8
_MIN_LOCK_CONTRAST = 0.1  # In log luma.
_MAX_LOCK_LENGTH_PX = 14
_MAX_SHADOW_LENGTH_PX = 16


class Visibility(NamedTuple):
    distance: FloatArray
    """The distance from hair, headwear and the photo's edge, positive on the visible skin."""
    brow_alpha: FloatArray
    """1 on and around each brow that is visible."""


def find_visible_face(face: Portrait) -> Visibility:
    face, regions = face.stretch_levels(), face.regions
    is_valid = face.valid > 0.5
    is_uncovered = (face.skin > 0.5) & is_valid
    is_covered = ~is_uncovered | _find_occluder_colors(face)
    # An isolated spot is a mole or a scar.
    is_near_cover = measure_signed_distance(is_covered) > -_MAX_STRAND_GAP_PX
    is_covered &= select_connected(is_near_cover, ~is_uncovered & (regions.outline_distance < 0))
    is_protected = (regions.core_distance > -4) | (regions.feature_distance > -7)
    is_protected |= regions.eye_zone_distance > 0
    is_fringe = _find_fringe(face) | ~is_valid
    brow_alpha = np.zeros_like(face.skin)
    visible_brows = _select_visible_brows(face, is_fringe)
    is_fringe |= _find_lock_tips(face, is_fringe)
    for brow_distance, is_brow_visible in zip(regions.brow_distances, visible_brows, strict=True):
        if is_brow_visible:
            is_protected |= (brow_distance > 0) & ~is_fringe
            brow_alpha += ramp_values(brow_distance, -10, -6)
        else:
            is_covered |= brow_distance > -1
    # The skin between locks of hair is shaded, and would show their pattern.
    is_clear = ~(is_covered | is_fringe) | is_protected
    is_wide = measure_signed_distance(measure_signed_distance(is_clear) > 8) > -6
    is_visible = ((is_wide | (regions.eye_y < GRID_Y)) & is_clear | is_protected) & is_valid
    is_visible = select_connected(is_visible, regions.core_distance > 0)
    # A drawn brow continues the subject's under a lock of hair.
    brow_alpha *= ramp_values(
        measure_signed_distance(is_fringe & (regions.brow_distance > 0)), 0, -5
    )
    return Visibility(blur_map(measure_signed_distance(is_visible), 2), brow_alpha.clip(0, 1))


def _select_visible_brows(face: Portrait, is_fringe: BoolArray) -> list[bool]:
    """Return whether to keep each brow. Part of one would not match its replacement."""
    coverages = []
    for brow_distance in face.regions.brow_distances:
        # The tail often meets the hair at the temple.
        weights = ramp_values(brow_distance, -1, 1)
        weights *= ramp_values(face.regions.outline_distance, 12, 20) + 0.01
        # The matte can mistake some of a dark brow for hair.
        doubt = 0.4 * average_map(1 - face.skin, weights)
        coverage = max(doubt, average_map(is_fringe.astype(np.float32), weights))
        # A deep shadow also looks like a fringe, but has no hair above it.
        cover_above = average_map(1 - face.skin * face.valid, np.roll(weights, -8, axis=0))
        coverages.append(min(coverage, cover_above))
    # Beside a replaced brow, only a clean one is worth the asymmetry.
    limit = _MAX_BROW_COVERAGE / (2 if max(coverages) > _MAX_BROW_COVERAGE else 1)
    return [bool(coverage <= limit) for coverage in coverages]


def _find_fringe(face: Portrait) -> BoolArray:
    """Return the dark hair above the eyes. Unlike a brow, it is dark over a long vertical run."""
    regions = face.regions
    log_luma = to_log(to_luma(face.image))
    is_high = (regions.eye_y - 6 > GRID_Y) & (regions.feature_distance < -6)
    hair_level = average_map(log_luma, face.hair**4 * is_high * (regions.outline_distance > 0))
    skin_level = to_log(to_luma(face.measure_skin_color()))
    is_dark = log_luma < min(0.55 * hair_level + 0.45 * skin_level, skin_level - 0.5)
    runs = cv2.morphologyEx((is_dark & is_high).astype(np.uint8), cv2.MORPH_OPEN, np.ones((11, 1)))
    is_hair = (face.hair > 0.6) & (regions.outline_distance > 8) & (regions.brow_distance < 0)
    hair_distance = measure_signed_distance(is_hair)
    is_fringe = select_connected((runs > 0) & (hair_distance > -14), is_hair)
    if average_map(is_dark.astype(np.float32), ramp_values(regions.brow_distance, -1, 1)) < 0.3:
        is_fringe |= is_dark & is_high & (hair_distance > -5)  # The brows are lighter than this.
    # The tip of a lock curls, and so has no long run.
    is_tip = is_dark & is_high & (measure_signed_distance(is_fringe) > -7)
    return measure_signed_distance(select_connected(is_tip, is_fringe)) > -2.5


def _find_lock_tips(face: Portrait, is_fringe: BoolArray) -> BoolArray:
    """Return the thin locks that hang onto a brow."""
    regions = face.regions
    log_luma = to_log(to_luma(blur_map(face.image, 0.7)))
    # A horizontal kernel finds a hanging lock, and ignores a brow.
    is_lock = cv2.morphologyEx(log_luma, cv2.MORPH_BLACKHAT, np.ones((1, 11))) > _MIN_LOCK_CONTRAST
    is_lock &= (regions.eye_zone_distance < 0) & (regions.eye_y - 6 > GRID_Y)
    is_lock &= regions.outline_distance > 18  # The tail of a brow slopes as a lock does.
    is_hair = (is_fringe | (face.skin < 0.5)) & (regions.brow_distance < -3)
    hair_distance = measure_signed_distance(is_hair)
    is_lock = select_connected(is_lock & (hair_distance > -_MAX_LOCK_LENGTH_PX), hair_distance > -2)
    return (measure_signed_distance(is_lock) > -2) & (regions.brow_distance > -4)


def _find_occluder_colors(face: Portrait) -> BoolArray:
    """Return the strands, shadows, headwear and collar that the skin's matte includes."""
    regions = face.regions
    image = blur_map(face.image, 0.7)
    log_luma = to_log(to_luma(image))
    weights = regions.bare_skin * ramp_values(face.skin, 0.7, 0.95) * face.valid
    expected = interpolate_map(log_luma, weights * ramp_values(GRID_Y - regions.eye_y, -10, 10), 10)
    is_occluder = log_luma < expected - 0.25
    is_fringe = (face.skin < 0.5) & (regions.outline_distance > 3) & (regions.brow_distance < -2)
    is_occluder &= measure_signed_distance(is_fringe) > -_MAX_SHADOW_LENGTH_PX
    # A horizontal kernel finds hanging strands, and ignores the forehead's lines.
    is_strand = cv2.morphologyEx(log_luma, cv2.MORPH_BLACKHAT, np.ones((1, 9))) > 0.07
    is_occluder |= is_strand & (regions.core_distance < -8)
    is_occluder &= regions.eye_y + 10 > GRID_Y
    # A rim light also changes the color of the cheeks' edges, but does not darken them.
    is_suspect = (regions.chin_y - 35 < GRID_Y) | (log_luma < expected - 0.1)
    is_suspect = is_suspect & (regions.outline_distance < 6) | (regions.eye_y - 10 > GRID_Y)
    chroma_distance = measure_chroma_distance(blur_map(image, 1), face.measure_skin_color())
    is_occluder |= is_suspect & (chroma_distance > 0.23)
    return np.asarray(is_occluder & (regions.brow_distance < -1) & (regions.feature_distance < -9))
