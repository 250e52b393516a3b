"""The portrait crop of format 1 and 2 pins, with gray padding. This module imports no torch."""

from dataclasses import replace

import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import create_valid_mask
from engine.faces.subject import Subject
from engine.rendering.framing import Canvas, create_portrait_canvas, locate_photo_corners

_PADDING_VALUE = 64
# Left, top, right and bottom, in frame pixels.
_HEAD_AND_SHOULDERS_BOX = np.array([-24.0, -36.0, 280.0, 344.0])
_HEAD_BOX = np.array([44.0, 20.0, 212.0, 240.0])


def create_format_2_canvas(subject: Subject) -> Canvas:
    """Return a canvas whose renders need `pad_outside_photo`."""
    box = select_format_2_box(subject.frame.corners)
    return replace(create_portrait_canvas(subject, box), is_outpainted=False)


def select_format_2_box(corners: FloatArray) -> FloatArray:
    # With x and y sorted separately, the two middle values bound a box inside a rotated photo.
    outer_min, inner_min, inner_max, outer_max = np.sort(corners, axis=0)
    box_min = inner_min.clip(_HEAD_AND_SHOULDERS_BOX[:2], _HEAD_BOX[:2]).clip(min=outer_min)
    box_max = inner_max.clip(_HEAD_BOX[2:], _HEAD_AND_SHOULDERS_BOX[2:]).clip(max=outer_max)
    return np.concatenate([box_min, box_max])


def pad_outside_photo(image: ImageArray, canvas: Canvas) -> ImageArray:
    """Set the pixels of `image` outside the photo to gray in place, and return it."""
    if (corners := locate_photo_corners(canvas)) is not None:
        image[create_valid_mask(corners, canvas.size) == 0] = _PADDING_VALUE
    return image
