"""MediaPipe's selfie segmentation, which separates people from the background on the CPU."""

from functools import cache
from threading import Lock

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import (
    compose_affine,
    create_resize_matrix,
    create_translation_matrix,
    invert_affine,
    transform_points,
    warp_image,
)
from engine.studio.grid import Grid
from engine.studio.paths import PERSON_SEGMENTER_PATH
from engine.templates.maps import ramp_values

MAX_LOGIT = 4.0
_INPUT_PX = 256
_VIEW_FEATHER_PX = 6  # In input pixels.
_network_lock = Lock()  # A cv2.dnn.Net holds its input between calls.


def predict_logits(
    image: ImageArray, grid: Grid, views: list[tuple[FloatArray, float]]
) -> FloatArray:
    """Return the network's mean logits for `image`, which covers `grid`.

    Each of `views` is a box in frame pixels, and its weight.
    """
    indices = np.arange(_INPUT_PX, dtype=np.float32)
    ramp = ramp_values(np.minimum(indices, indices[::-1]), 0, _VIEW_FEATHER_PX)
    window = np.outer(ramp, ramp) + 1e-3
    sums = np.full((*image.shape[:2], 2), (-1e-9, 1e-9), np.float32)
    for box, weight in views:
        (left, top), (right, bottom) = transform_points(grid.from_frame, box.reshape(2, 2) - 0.5)
        resize_matrix = create_resize_matrix(_INPUT_PX / (right - left), _INPUT_PX / (bottom - top))
        to_view = compose_affine(resize_matrix, create_translation_matrix(-left - 0.5, -top - 0.5))
        view = warp_image(image, to_view, (_INPUT_PX, _INPUT_PX))
        logits = _run_network(view) + _run_network(_equalize_exposure(view)[:, ::-1])[:, ::-1]
        sums += weight * cv2.warpAffine(
            np.dstack([logits / 2 * window, window]), invert_affine(to_view), grid.size
        )
    return sums[..., 0] / sums[..., 1]


def _equalize_exposure(image: ImageArray) -> ImageArray:
    """Return `image` without its color cast and with lighter shadows, in which dark hair shows."""
    black, white = np.percentile(image[::4, ::4], (0.5, 99.5), axis=(0, 1))
    levels = ((image - black) / np.maximum(white - black, 32)).clip(0, 1)
    return np.asarray(255 * levels**0.7, np.uint8)


def _run_network(view: ImageArray) -> FloatArray:
    with _network_lock:
        network = _load_network()
        network.setInput(cv2.dnn.blobFromImage(np.ascontiguousarray(view), 1 / 255))
        probabilities = network.forward().reshape(_INPUT_PX, _INPUT_PX).clip(1e-4, 1 - 1e-4)
    return np.asarray(np.log(probabilities / (1 - probabilities)), np.float32).clip(
        -MAX_LOGIT, MAX_LOGIT
    )


@cache
def _load_network() -> cv2.dnn.Net:
    # On Windows, OpenCV cannot open a path with characters outside the ANSI code page.
    return cv2.dnn.readNetFromTFLite(np.fromfile(PERSON_SEGMENTER_PATH, np.uint8))
