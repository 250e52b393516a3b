"""The positions of the landmarks in a pin's stored images. This module imports no torch."""

from typing import NamedTuple

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.cases.case import Pin
from engine.cases.format_2_framing import select_format_2_box
from engine.cases.pins import decode_pin_images, load_subject
from engine.faces.alignment import EYE_DISTANCE_PX, transform_points
from engine.faces.face import Face
from engine.io.hashing import FileContents
from engine.rendering.framing import compute_portrait_transform

_MAX_CACHED_PINS = 64
_TRACKING_WINDOW_PX = 21  # About one eye, at the scale of the frame.
_MAX_DISPLACEMENT_PX = 12  # In frame pixels. A larger displacement is a tracking failure.


class PinLandmarks(NamedTuple):
    """The five landmarks in pixels of each stored image at its full size, shape (5, 2)."""

    original: FloatArray
    result: FloatArray


_derived_landmarks: dict[tuple[str, str], PinLandmarks] = {}


def locate_pin_landmarks(pin: Pin, files: FileContents) -> PinLandmarks:
    """Return the stored landmarks. For an older pin, the first call decodes its photo."""
    if pin.original_landmarks and pin.result_landmarks:
        return PinLandmarks(np.array(pin.original_landmarks), np.array(pin.result_landmarks))
    key = pin.original_digest, pin.result_digest
    if (landmarks := _derived_landmarks.get(key)) is None:
        if len(_derived_landmarks) >= _MAX_CACHED_PINS:
            _derived_landmarks.clear()
        landmarks = _derived_landmarks[key] = _derive_landmarks(pin, files)
    return landmarks


def _derive_landmarks(pin: Pin, files: FileContents) -> PinLandmarks:
    subject = load_subject(pin.photo, files, lambda _pixels: ())
    box = select_format_2_box(subject.frame.corners)
    to_canvas, _ = compute_portrait_transform(subject.face, box)
    points = transform_points(to_canvas, subject.face.landmarks)
    return PinLandmarks(points, _track_landmarks(points, *decode_pin_images(pin, files)))


def _track_landmarks(points: FloatArray, original: ImageArray, result: ImageArray) -> FloatArray:
    """Return `points` (5, 2) of `original`, displaced by the optical flow to `result`."""
    if original.shape != result.shape:
        return points
    scale = min(1.0, EYE_DISTANCE_PX / Face(points).eye_distance_px)
    first, second = (
        cv2.resize(image[..., 1], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for image in (original, result)
    )
    starts = (points * scale).astype(np.float32)
    ends, is_tracked, _ = cv2.calcOpticalFlowPyrLK(
        first, second, starts, starts.copy(), winSize=(_TRACKING_WINDOW_PX,) * 2, maxLevel=1
    )
    offsets = ends - starts
    is_plausible = np.linalg.norm(offsets, axis=1, keepdims=True) < _MAX_DISPLACEMENT_PX
    is_plausible &= is_tracked.reshape(-1, 1) > 0
    return np.asarray(points + np.where(is_plausible, offsets / scale, 0))
