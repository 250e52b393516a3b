"""The blur of format 1 pins, which verification needs to reproduce them. Nothing exports it."""

from dataclasses import replace

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.cases.format_2_framing import create_format_2_canvas
from engine.cases.pins import get_photo_to_canvas
from engine.faces.alignment import (
    compose_affine,
    create_resize_matrix,
    get_affine_scale,
    transform_points,
)
from engine.faces.subject import Subject
from engine.rendering.framing import Canvas

_THUMBNAIL_PX = 200  # The blur and its mask are computed at this size or smaller.


def create_format_1_canvas(subject: Subject) -> Canvas:
    """Return a portrait canvas with elliptical blurs, on which the edit covers the neighbors."""
    canvas = create_format_2_canvas(Subject(subject.photo, subject.face))
    to_source = compose_affine(canvas.to_source, get_photo_to_canvas(canvas, subject.face))
    return replace(canvas, source=_blur_other_faces(canvas.source, to_source, subject))


def _blur_other_faces(image: ImageArray, to_image: FloatArray, subject: Subject) -> ImageArray:
    """Return `image` with `subject.other_faces` blurred. `to_image` maps photo pixels to it."""
    scale = min(1.0, _THUMBNAIL_PX / max(image.shape))
    thumbnail = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    to_thumbnail = compose_affine(create_resize_matrix(scale, scale), to_image)
    mask = np.zeros(thumbnail.shape[:2], np.float32)
    for face in subject.other_faces:
        _fill_ellipse(mask, transform_points(to_thumbnail, face.box), scale=1.35, value=1.0)
    _fill_ellipse(mask, transform_points(to_thumbnail, subject.face.box), scale=1.15, value=0.0)
    if not mask.any():
        return image
    max_eye_distance_px = max(face.eye_distance_px for face in subject.other_faces)
    sigma_px = max(1, max_eye_distance_px * get_affine_scale(to_thumbnail) / 2)
    size = image.shape[1::-1]
    blurred = cv2.resize(cv2.GaussianBlur(thumbnail, (0, 0), sigma_px), size)
    alpha = cv2.resize(cv2.GaussianBlur(mask, (0, 0), 2), size)
    return cv2.blendLinear(blurred, np.ascontiguousarray(image), alpha, 1 - alpha)


def _fill_ellipse(mask: FloatArray, box: FloatArray, scale: float, value: float) -> None:
    """Fill the ellipse inscribed in `box` (4, 2), enlarged by `scale`, with `value`."""
    center, (width, height), angle = cv2.minAreaRect(box.astype(np.float32))
    cv2.ellipse(mask, (center, (scale * width, scale * height), angle), (value,), cv2.FILLED)
