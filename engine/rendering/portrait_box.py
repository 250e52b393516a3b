"""The part of the frame that a portrait shows. This module imports no torch.

Boxes are arrays of the left, top, right and bottom edges, in frame pixels.
"""

import cv2
import numpy as np

from engine.arrays import FloatArray
from engine.faces.alignment import create_valid_mask

HEAD_AND_SHOULDERS_BOX = np.array([-24, -36, 280, 344])
_HEAD_BOX = np.array([36, -12, 220, 240])
"""Hair and ears. Its bottom edge is below an adult's chin, so the crop suits every age."""
_FACE_BOX = np.array([48, 48, 208, 240])
# The y of the photo's bottom edge, and the rows to add below it. Above 180 there is no chin.
_CHIN_GROWTH_CURVE = ((180, 195), (0, 36))
_CELL_PX = 2
# The score of one cell. Integers make the optimum identical on every platform.
_HEAD_SCORE = 6
_SURROUND_SCORE = 1
_OUTSIDE_SCORE = -8
_ASPECT_RATIO_RANGE = (0.66, 0.92)  # Width over height.


def select_portrait_box(corners: FloatArray) -> FloatArray:
    """Return the box that shows the most of the photo and the least beyond its `corners` (4, 2).

    It always includes the face, down to the chin of an adult.
    """
    origin = np.tile(HEAD_AND_SHOULDERS_BOX[:2], 2)
    column_count, row_count = ((HEAD_AND_SHOULDERS_BOX - origin)[2:] // _CELL_PX).tolist()
    is_valid = create_valid_mask(
        (corners - origin[:2]) / _CELL_PX - 0.25, (column_count, row_count)
    )
    scores = np.full((row_count, column_count), _SURROUND_SCORE)
    left, top, right, bottom = (_HEAD_BOX - origin) // _CELL_PX
    scores[top:bottom, left:right] = _HEAD_SCORE
    scores[is_valid == 0] = _OUTSIDE_SCORE
    # The rows that are added for the chin are no reason to crop the sides.
    scores[max(0, int(corners[:, 1].max() - origin[1]) // _CELL_PX + 1) : bottom] = 0
    sums = cv2.integral(scores.astype(np.float64))

    # A face that the photo's border cuts is cropped there, except for the growth of the chin.
    min_corner = corners.min(axis=0).clip(_FACE_BOX[:2], 112)
    max_corner = corners.max(axis=0)
    max_corner[1] += np.interp(max_corner[1], *_CHIN_GROWTH_CURVE)
    max_corner = max_corner.clip(144, _FACE_BOX[2:])
    left, top, right, bottom = (np.r_[min_corner, max_corner] - origin).astype(int) // _CELL_PX
    # For given top and bottom edges, the best left and right edges are independent.
    column_sums = sums[None, bottom:] - sums[: top + 1, None]
    left_sums, right_sums = column_sums[..., : left + 1], column_sums[..., right:]
    totals = right_sums.max(axis=2) - left_sums.min(axis=2)
    top_index, bottom_index = np.unravel_index(totals.argmax(), totals.shape)
    edges = (
        left_sums[top_index, bottom_index].argmin(),
        top_index,
        right + right_sums[top_index, bottom_index].argmax(),
        bottom + bottom_index,
    )
    return _limit_aspect_ratio(np.array(edges, np.float64) * _CELL_PX + origin)


def _limit_aspect_ratio(box: FloatArray) -> FloatArray:
    """Return `box` without excess shoulders or background. It keeps its part of `_HEAD_BOX`."""
    left, top, right, bottom = box
    min_ratio, max_ratio = _ASPECT_RATIO_RANGE
    bottom = min(bottom, max(top + (right - left) / min_ratio, _HEAD_BOX[3]))
    half_width = max_ratio * (bottom - top) / 2
    center = np.clip((_HEAD_BOX[0] + _HEAD_BOX[2]) / 2, left + half_width, right - half_width)
    if right - left > 2 * half_width:
        left = max(left, min(center - half_width, _HEAD_BOX[0]))
        right = min(right, max(center + half_width, _HEAD_BOX[2]))
    return np.array([left, top, right, bottom]).round()
