"""Canvases on which every face has its eyes at the same two points. No torch is imported."""

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import (
    compose_affine,
    create_valid_mask,
    invert_affine,
    transform_points,
)
from engine.faces.subject import Subject
from engine.rendering.framing import Canvas, create_canvas, sample_photo

UNIT_SIZE = (3.6, 4.3)
"""The canvas's width and height, in eye distances."""
UNIT_EYES = ((1.3, 2.0), (2.3, 2.0))
"""The positions of the eyes, in eye distances from the canvas's top left corner."""
_BACKGROUND_LEVEL = 22


def compute_eye_matrix(eyes: FloatArray, target_eyes: FloatArray) -> FloatArray:
    """Return the similarity transform, without reflection, from `eyes` (2, 2) to `target_eyes`."""
    source, target = (points @ np.array([1, 1j]) for points in (eyes, target_eyes))
    factor = (target[1] - target[0]) / (source[1] - source[0])
    offset = target[0] - factor * source[0]
    return np.array(
        [[factor.real, -factor.imag, offset.real], [factor.imag, factor.real, offset.imag]]
    )


def create_aligned_canvas(subject: Subject, frame_eyes: FloatArray, eye_distance_px: int) -> Canvas:
    """Return the canvas that maps `frame_eyes` (2, 2), in frame pixels, to `UNIT_EYES`."""
    frame_to_canvas = compute_eye_matrix(frame_eyes, np.array(UNIT_EYES) * eye_distance_px - 0.5)
    width, height = (round(length * eye_distance_px) for length in UNIT_SIZE)
    to_canvas = compose_affine(frame_to_canvas, subject.face.to_frame)
    return create_canvas(subject, to_canvas, (width, height))


def render_unextended_photo(subject: Subject, canvas: Canvas) -> ImageArray:
    """Return the photo on a dark background. It is shown as a photograph, so no pixel is filled."""
    corners = transform_points(invert_affine(canvas.to_frame), subject.frame.corners)
    mask = cv2.blur(create_valid_mask(corners, canvas.size).astype(np.float32), (3, 3))[..., None]
    blended = mask * sample_photo(canvas) + (1 - mask) * _BACKGROUND_LEVEL
    return np.asarray(blended.round(), np.uint8)
