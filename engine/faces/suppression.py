"""Non-maximum suppression of boxes: rows of the left, top, right and bottom edges."""

import cv2
import numpy as np

from engine.arrays import FloatArray


def suppress_overlaps(boxes: FloatArray, scores: FloatArray, max_iou: float) -> list[int]:
    """Return the indices of the remaining `boxes`, by descending score. `scores` are positive."""
    rectangles = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    indices = cv2.dnn.NMSBoxes(rectangles.tolist(), scores.tolist(), 0, max_iou)
    return [int(index) for index in indices]


def suppress_nested_boxes(boxes: FloatArray, scores: FloatArray, max_overlap: float) -> list[int]:
    """Like `suppress_overlaps`, but `max_overlap` is a fraction of the smaller box's area.

    The right and bottom edges are inclusive.
    """
    starts, ends = boxes[:, :2], boxes[:, 2:] + 1
    areas = (ends - starts).prod(axis=1)
    kept: list[int] = []
    for index in np.argsort(scores)[::-1].tolist():
        sides = np.minimum(ends[kept], ends[index]) - np.maximum(starts[kept], starts[index])
        overlaps = sides.clip(min=0).prod(axis=1) / np.minimum(areas[kept], areas[index])
        if (overlaps <= max_overlap).all():
            kept.append(index)
    return kept
