"""The inner contours of the lips. The dense landmarks give only their centers, to about 2 px."""

from typing import NamedTuple

import numpy as np
import torch

from engine.arrays import FloatArray
from engine.faces import landmarks
from engine.faces.alignment import (
    EYE_MIDPOINT,
    compose_affine,
    invert_affine,
    transform_points,
    warp_image,
)
from engine.faces.subject import Subject
from engine.rendering.tensor_ops import create_pixel_grid, sample_maps, to_image_batch
from engine.studio import lip_network
from engine.studio.lip_network import CROP_SIZE, FEATURE_STRIDE_PX, INPUT_PX, load_lip_network

POSITIONS = np.linspace(-1, 1, 41)
"""The position of each contour point, from the left corner through the midline to the right."""
# Lengths are in frame pixels.
_INPUT_CENTER = np.array([EYE_MIDPOINT[0], 140])
_INPUT_EXTENTS_PX = (200, 235)
_CROP_SCALE = 1.5  # Of the bounding box of the lips.
_MIN_OPENING_PX = 2.5
_OUTPUT_BIAS_PX = -1.25  # In input pixels, measured against the line between closed lips.
_CPU = torch.device("cpu")


class LipContours(NamedTuple):
    """Points in frame pixels at `POSITIONS`, shape (41, 2)."""

    upper: FloatArray
    lower: FloatArray

    @property
    def opening_px(self) -> float:
        """The mean distance between the lips over the central half of the mouth."""
        return float((self.lower - self.upper)[abs(POSITIONS) < 0.5, 1].mean())

    @property
    def width_px(self) -> float:
        return float(self.upper[-1, 0] - self.upper[0, 0])

    def interpolate_edges(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the y of the upper and lower lip at `x`. They coincide beyond the corners."""
        upper_y, lower_y = (np.interp(x, *points.T).astype(np.float32) for points in self)
        return upper_y, np.maximum(upper_y, lower_y)

    def expand(self, upper_px: float, lower_px: float) -> "LipContours":
        """Return contours with a wider opening and the same corners."""
        offsets = np.outer(np.sqrt(1 - POSITIONS**4), (0, 1))
        return LipContours(self.upper - upper_px * offsets, self.lower + lower_px * offsets)

    @property
    def is_open(self) -> bool:
        return self.opening_px >= _MIN_OPENING_PX


@torch.inference_mode()
def locate_lip_contours(subject: Subject, dense_landmarks: FloatArray) -> LipContours:
    """Return the mean estimate over scales and reflections. `dense_landmarks` is (75, 2)."""
    estimates = [
        _predict_contours(subject, dense_landmarks[landmarks.LIPS], extent_px, sign)
        for extent_px in _INPUT_EXTENTS_PX
        for sign in (1, -1)
    ]
    upper, lower = np.mean(estimates, axis=0)
    x = np.interp(POSITIONS, (-1, 0, 1), np.sort(upper[[0, 5, -1], 0]) + np.array([-0.5, 0, 0.5]))
    upper_y, lower_y = (
        np.interp(x, *points[points[:, 0].argsort()].T) for points in (upper, lower)
    )
    return LipContours(
        np.column_stack([x, upper_y]), np.column_stack([x, lower_y.clip(min=upper_y)])
    )


def _predict_contours(
    subject: Subject, outline: FloatArray, extent_px: float, sign: int
) -> FloatArray:
    """Return the upper and lower contours, (2, 11, 2). A `sign` of -1 reflects the input."""
    network = load_lip_network()
    linear = np.diag([sign, 1]) * INPUT_PX / extent_px
    to_input = np.column_stack([linear, (INPUT_PX - 1) / 2 - linear @ _INPUT_CENTER])
    image = warp_image(
        subject.photo, compose_affine(to_input, subject.face.to_frame), (INPUT_PX, INPUT_PX)
    )
    features = network.backbone(to_image_batch([image], _CPU))
    # MediaPipe's coordinates start at the corner of the first pixel.
    to_features = (to_input + np.array([0, 0, 0.5])) / FEATURE_STRIDE_PX
    points = transform_points(to_features, outline)
    grid = create_pixel_grid(range(CROP_SIZE), range(CROP_SIZE), _CPU).permute(0, 2, 3, 1).numpy()
    for _ in range(2):  # The second crop is around the network's own estimate.
        crop_to_features = _fit_crop(points[lip_network.OUTER_CONTOUR])
        sampling_grid = (2 * transform_points(crop_to_features, grid) + 1) / features.shape[-1] - 1
        crop = sample_maps(features, torch.from_numpy(sampling_grid).float().permute(0, 3, 1, 2))
        crop_points = network.head(crop).reshape(-1, 2).numpy() / FEATURE_STRIDE_PX
        points = transform_points(crop_to_features, crop_points)
    points = transform_points(
        invert_affine(to_features), points - _OUTPUT_BIAS_PX / FEATURE_STRIDE_PX
    )
    contours = points[[lip_network.INNER_UPPER_CONTOUR, lip_network.INNER_LOWER_CONTOUR]]
    return contours[:, ::sign]


def _fit_crop(outline: FloatArray) -> FloatArray:
    """Return the matrix from the crop to a box around `outline` that is level with its corners."""
    axis = outline[outline[:, 0].argmax()] - outline[outline[:, 0].argmin()]
    cos, sin = axis / (np.hypot(*axis) + 1e-9)
    rotation = np.array([[cos, -sin], [sin, cos]])
    level_points = outline @ rotation
    minimum, maximum = level_points.min(axis=0), level_points.max(axis=0)
    size = _CROP_SCALE * (maximum - minimum)
    return np.column_stack([rotation * size / CROP_SIZE, rotation @ (minimum + maximum - size) / 2])
