"""MTCNN's published cascade on one upright image, for the primary search.

Its rounding and thresholds are facenet-pytorch's, because stored landmarks depend on them. A box is
a float32 row of the left, top, right and bottom edges, as 1-based inclusive pixel coordinates.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from engine.arrays import FloatArray, ImageArray
from engine.faces.mtcnn import (
    ONET_INPUT_PX,
    PNET_INPUT_PX,
    RNET_INPUT_PX,
    Mtcnn,
    run_batches,
    to_network_input,
)
from engine.faces.suppression import suppress_nested_boxes, suppress_overlaps
from engine.threads import map_concurrently

_MIN_FACE_PX = 20
_PYRAMID_SCALE_FACTOR = 0.709
_PNET_THRESHOLD = 0.6
_RNET_THRESHOLD = 0.7
_ONET_THRESHOLD = 0.7
_MAX_LEVEL_IOU = 0.5
_MAX_OVERLAP = 0.7

type _IntArray = NDArray[np.int32]


def detect_upright_landmarks(mtcnn: Mtcnn, image: ImageArray) -> FloatArray:
    """Return the five landmarks of each face in `image`, in pixels, (face_count, 5, 2)."""
    integral = np.asarray(cv2.integral(image), np.int32)
    boxes = _propose_boxes(mtcnn, integral)
    boxes, scores, offsets = _verify_boxes(
        mtcnn.run_rnet, integral, boxes, RNET_INPUT_PX, _RNET_THRESHOLD
    )
    kept = suppress_overlaps(boxes, scores, _MAX_OVERLAP)
    boxes = _expand_to_squares(_regress_boxes(boxes[kept], offsets[kept], extra_px=1))
    boxes, scores, offsets, landmarks = _verify_boxes(
        mtcnn.run_onet, integral, boxes, ONET_INPUT_PX, _ONET_THRESHOLD
    )
    starts, ends = boxes[:, None, :2], boxes[:, None, 2:]
    landmarks = (ends - starts + 1) * landmarks + starts - 1
    kept = suppress_nested_boxes(_regress_boxes(boxes, offsets, extra_px=1), scores, _MAX_OVERLAP)
    return np.asarray(landmarks[kept], np.float64)


def _propose_boxes(mtcnn: Mtcnn, integral: _IntArray) -> FloatArray:
    height, width = (length - 1 for length in integral.shape[:2])
    image_box = np.array([[0, 0, width, height]], np.int32)
    scales = [PNET_INPUT_PX / _MIN_FACE_PX]
    while min(height, width) * scales[-1] >= PNET_INPUT_PX:
        scales.append(scales[-1] * _PYRAMID_SCALE_FACTOR)

    def search_level(scale: float) -> FloatArray:
        """Return rows of a box, its offsets and its probability."""
        size = int(width * scale + 1), int(height * scale + 1)
        proposals = mtcnn.run_pnet(_resample_boxes(integral, image_box, size)[0], _PNET_THRESHOLD)
        edges = np.hstack([proposals.corners + 1, proposals.corners + PNET_INPUT_PX])
        boxes = np.floor(edges.astype(np.float32) / scale)
        kept = suppress_overlaps(boxes, proposals.probabilities, _MAX_LEVEL_IOU)
        return np.column_stack([boxes, proposals.offsets, proposals.probabilities])[kept]

    levels = map_concurrently(search_level, scales[:-1])
    rows = np.concatenate([np.empty((0, 9), np.float32), *levels])
    rows = rows[suppress_overlaps(rows[:, :4], rows[:, 8], _MAX_OVERLAP)]
    return _expand_to_squares(_regress_boxes(rows[:, :4], rows[:, 4:8], extra_px=0))


def _verify_boxes(
    run_network: Callable[[Tensor], tuple[Tensor, ...]],
    integral: _IntArray,
    boxes: FloatArray,
    input_px: int,
    threshold: float,
) -> list[FloatArray]:
    """Return the `boxes` whose probability exceeds `threshold`, and the outputs for them."""
    image_size = np.array(integral.shape[1::-1]) - 1
    pixel_boxes = (boxes.astype(np.int32) - (1, 1, 0, 0)).clip(0, np.tile(image_size, 2))
    is_visible = (pixel_boxes[:, 2:] > pixel_boxes[:, :2]).all(axis=1)
    boxes, pixel_boxes = boxes[is_visible], pixel_boxes[is_visible].astype(np.int32)

    def run_batch(batch: _IntArray) -> tuple[Tensor, ...]:
        crops = to_network_input(_resample_boxes(integral, batch, (input_px, input_px)))
        return run_network(crops.contiguous())  # The channels-last kernels round differently.

    outputs = run_batches(run_batch, pixel_boxes)
    return [values[outputs[0] > threshold] for values in (boxes, *outputs)]


def _resample_boxes(integral: _IntArray, boxes: _IntArray, size: tuple[int, int]) -> FloatArray:
    """Return the 0-based, half-open `boxes` of an image after adaptive average pooling to `size`.

    The shape is (N, height, width, 3). The cost does not depend on the area of a box.
    """
    left, right = _compute_cell_edges(boxes[:, 0], boxes[:, 2], size[0])[:, :, None, :]
    top, bottom = _compute_cell_edges(boxes[:, 1], boxes[:, 3], size[1])[:, :, :, None]

    def read_integral(rows: _IntArray, columns: _IntArray) -> _IntArray:
        return integral.reshape(-1, 3).take(rows * integral.shape[1] + columns, axis=0)

    sums = read_integral(bottom, right)
    sums -= read_integral(bottom, left)
    sums -= read_integral(top, right)
    sums += read_integral(top, left)
    means = sums.astype(np.float32)
    means /= (bottom - top).astype(np.float32)[..., None]  # Two divisions round as torch does.
    means /= (right - left).astype(np.float32)[..., None].repeat(3, axis=-1)
    return np.asarray(means)


def _compute_cell_edges(starts: _IntArray, ends: _IntArray, cell_count: int) -> _IntArray:
    """Return the first and the past-the-end pixel of each cell, (2, N, cell_count)."""
    edges = (ends - starts)[:, None] * np.arange(cell_count + 1)
    cell_edges = np.stack([edges[:, :-1] // cell_count, -(-edges[:, 1:] // cell_count)])
    return np.asarray(starts[:, None] + cell_edges)


def _regress_boxes(boxes: FloatArray, offsets: FloatArray, extra_px: int) -> FloatArray:
    """Return `boxes` moved by `offsets`, which are fractions of a side plus `extra_px`."""
    return np.asarray(boxes + offsets * np.tile(boxes[:, 2:] - boxes[:, :2] + extra_px, 2))


def _expand_to_squares(boxes: FloatArray) -> FloatArray:
    sizes = boxes[:, 2:] - boxes[:, :2]
    sides = sizes.max(axis=1, keepdims=True)
    starts = boxes[:, :2] + sizes / 2 - sides / 2
    return np.hstack([starts, starts + sides])
