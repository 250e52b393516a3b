"""The pixels that clearly belong to one of several adjacent heads."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import BoolArray, FloatArray
from engine.faces.alignment import EYE_MIDPOINT
from engine.rendering.head_segmentation import SegmentedHead

# Coordinates and distances are in each head's own frame pixels.
HAIR_THICKNESS_PX = 50
"""Within this distance of a face outline, hair may be that person's."""
_FEATURE_MARGIN_PX = 8  # Around the landmarks' hull, to include the eyes and lips.
_HAIRLINE_Y_PX = 70
_BROW_Y_PX = 90
_NOSE_Y_PX = 150
_MIN_OCCLUSION_DIFFERENCE = 0.015  # As a fraction of a face. It decides which head is in front.


def create_markers(head: SegmentedHead, neighbor_heads: Sequence[SegmentedHead]) -> FloatArray:
    """Return a map that is 1 for `head`, -1 for `neighbor_heads`, and 0 where it is uncertain."""
    markers = np.zeros_like(head.x)
    # Later assignments take precedence.
    for neighbor in neighbor_heads:
        markers[_find_occluding_hair(head, neighbor)] = 1
    for neighbor in neighbor_heads:
        markers[_find_occluding_hair(neighbor, head) | _find_uncontested(neighbor, head)] = -1
    markers[np.all([_find_uncontested(head, neighbor) for neighbor in neighbor_heads], axis=0)] = 1
    # A partly hidden neighbor's outline is unreliable, so the subject's skin takes precedence.
    markers[(head.outline_distance < -6) & (head.skin_probability > 0.8)] = 1
    for neighbor in neighbor_heads:
        # The subject's hair may hide a neighbor's mouth, but a detected face shows eyes and nose.
        is_feature = (neighbor.feature_distance < _FEATURE_MARGIN_PX) & (neighbor.y < _NOSE_Y_PX)
        is_hidden = (head.hair_probability > 0.8) & (neighbor.hair_probability > 0.3)
        markers[is_feature & (head.outline_distance > 0) & ~is_hidden] = -1
        # The detector also places landmarks on the part of a face that the subject's head hides.
        if (is_feature & (head.outline_distance < 0)).any():
            is_scalp = head.outline_distance < np.where(head.y < _BROW_Y_PX, HAIR_THICKNESS_PX, 20)
            markers[is_scalp & (markers < 0)] = 0
    crown_distance = np.where(head.hair_probability > 0.5, 0.7 * HAIR_THICKNESS_PX, 15)
    is_crown = (head.y < _BROW_Y_PX) & (abs(head.x - EYE_MIDPOINT[0]) < 55)
    markers[is_crown & (head.outline_distance < crown_distance) & (head.probability > 0.8)] = 1
    markers[head.feature_distance < _FEATURE_MARGIN_PX] = 1
    return markers


def _find_uncontested(head: SegmentedHead, other: SegmentedHead) -> BoolArray:
    """Return the skin and hair of `head` that `other` is too distant to cover."""
    distance, other_distance = head.outline_distance, other.outline_distance
    is_chin_above_head = (head.y > _NOSE_Y_PX) & (other.y < _HAIRLINE_Y_PX)
    may_be_covered = (other_distance < HAIR_THICKNESS_PX) & (
        (other.hair_probability > 0.3) | is_chin_above_head
    )
    is_face = (distance < -6) & (head.skin_probability > 0.8) & (other_distance > 12)
    is_scalp = (head.y < EYE_MIDPOINT[1]) & (distance < HAIR_THICKNESS_PX / 2)
    is_crown = is_scalp & (abs(head.x - EYE_MIDPOINT[0]) < 40) & (other_distance > 20)
    is_nearer = is_scalp & (other_distance > distance + HAIR_THICKNESS_PX / 2)
    is_distant = (other_distance > 1.3 * HAIR_THICKNESS_PX) & (other_distance > 2 * distance)
    is_distant &= ~is_chin_above_head | (other_distance > 2 * HAIR_THICKNESS_PX)
    is_own = (is_face & ~may_be_covered) | is_crown | is_nearer | is_distant
    return is_own & (head.probability > 0.7)


def _find_occluding_hair(head: SegmentedHead, other: SegmentedHead) -> BoolArray:
    """Return the hair between `head` and the face of `other`, if `head` is in front of it."""
    hair_probability = np.maximum(head.hair_probability, other.hair_probability)

    def measure_occlusion(covered: SegmentedHead, covering: SegmentedHead) -> float:
        is_lower_face = (covered.outline_distance < 0) & (covered.y > EYE_MIDPOINT[1])
        is_in_reach = is_lower_face & (covering.outline_distance < HAIR_THICKNESS_PX)
        return float(hair_probability[is_in_reach].sum()) / max(1, int(is_lower_face.sum()))

    difference = measure_occlusion(other, head) - measure_occlusion(head, other)
    is_hair = (hair_probability > 0.6) & (head.outline_distance < HAIR_THICKNESS_PX)
    return is_hair & (other.y > _BROW_Y_PX) & (difference > _MIN_OCCLUSION_DIFFERENCE)
