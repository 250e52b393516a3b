"""The partition of the extended frame between the subject and the neighboring people.

The face analyzer segments skin and hair, but not individuals. Pixels that clearly belong to one
head are markers, and a random walker assigns the others.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from engine.arrays import BoolArray, FloatArray
from engine.faces.alignment import (
    EXTENDED_FRAME_PX,
    EYE_MIDPOINT,
    MARGIN_PX,
    align_face,
    compose_affine,
    create_translation_matrix,
)
from engine.faces.subject import Subject
from engine.rendering.face_blurring import compute_blur_alpha
from engine.rendering.head_markers import HAIR_THICKNESS_PX, create_markers
from engine.rendering.head_segmentation import SegmentedHead, segment_head
from engine.rendering.random_walker import diffuse_markers

# In each head's own frame pixels.
_HEADWEAR_THICKNESS_PX = 35
_SHOULDER_Y_PX = 215
_WARP_MARGIN_PX = 24  # The warp of the subject's head needs this much of a neighbor's torso.


@dataclass(frozen=True, eq=False)
class PersonMasks:
    """Maps over the subject's extended frame, shape (352, 352)."""

    subject_alpha: FloatArray
    """1 on the subject's visible head and neck, which the blur must not change."""
    neighbor_distance: FloatArray
    """The distance in frame pixels from the neighbors, which the edit must not change."""


_cached_masks: WeakKeyDictionary[Subject, PersonMasks] = WeakKeyDictionary()


def get_person_masks(subject: Subject) -> PersonMasks:
    """Return the cached masks of `subject`, which must have at least one neighbor."""
    if subject not in _cached_masks:
        _cached_masks[subject] = _compute_person_masks(subject)
    return _cached_masks[subject]


def _compute_person_masks(subject: Subject) -> PersonMasks:
    to_grid = compose_affine(create_translation_matrix(MARGIN_PX, MARGIN_PX), subject.face.to_frame)
    head = segment_head(subject.photo, subject.face, to_grid)
    neighbor_heads = [segment_head(subject.photo, face, to_grid) for face in subject.neighbors]
    image = align_face(subject.photo, subject.face.to_frame, MARGIN_PX).create_masked_image()
    markers = create_markers(head, neighbor_heads)
    head_probability = np.max([each.probability for each in (head, *neighbor_heads)], axis=0)
    neighbor_distance = np.min([each.outline_distance for each in neighbor_heads], axis=0)
    prior = np.tanh((neighbor_distance - head.outline_distance) / HAIR_THICKNESS_PX)
    affinity = diffuse_markers(image, markers, prior, conductance=head_probability.clip(0.05, 1))
    is_head = (head_probability > 0.3) | (markers != 0)
    is_neighbor = is_head & (affinity <= 0)
    # The face analyzer classifies headwear as background.
    is_headwear = (head.y < EYE_MIDPOINT[1]) & (
        head.outline_distance < neighbor_distance.clip(max=_HEADWEAR_THICKNESS_PX)
    )
    is_subject = (is_head | is_headwear) & ~is_neighbor

    is_outside_subject = ~_create_torso_mask(head) & (
        _compute_distance(is_subject) > _WARP_MARGIN_PX
    )
    for face, neighbor_head in zip(subject.neighbors, neighbor_heads, strict=True):
        is_blurred = compute_blur_alpha(face, to_grid, (EXTENDED_FRAME_PX, EXTENDED_FRAME_PX)) > 0
        is_neighbor |= is_blurred & ~is_subject
        is_neighbor |= _create_torso_mask(neighbor_head) & is_outside_subject

    # Hair identifies nobody, so the blur also omits the hair that may be the subject's.
    is_contested_hair = (
        (head.hair_probability > 0.7)
        & (head.outline_distance < HAIR_THICKNESS_PX)
        & (markers >= 0)
        & (affinity > -0.6)
    )
    # The blur's transition lies outside the subject, and the edit's lies outside the neighbors.
    subject_alpha = (1.5 - _compute_distance(is_subject | is_contested_hair) / 2).clip(0, 1)
    distance = cv2.GaussianBlur(_compute_distance(is_neighbor), (0, 0), 2)
    return PersonMasks(
        subject_alpha=np.asarray(cv2.GaussianBlur(subject_alpha, (3, 3), 0), np.float32),
        neighbor_distance=np.where(is_neighbor, 0, distance - 1.5).clip(min=0),
    )


def _create_torso_mask(head: SegmentedHead) -> BoolArray:
    """Return a trapezoid below the chin of `head` that approximates the shoulders and chest."""
    half_width = (70 + 2 * (head.y - _SHOULDER_Y_PX)).clip(max=160)
    return np.asarray((head.y > _SHOULDER_Y_PX) & (abs(head.x - EYE_MIDPOINT[0]) < half_width))


def _compute_distance(mask: BoolArray) -> FloatArray:
    """Return each pixel's distance from `mask`. It is finite even if `mask` is empty."""
    distance = cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray(distance, np.float32).clip(max=EXTENDED_FRAME_PX)
