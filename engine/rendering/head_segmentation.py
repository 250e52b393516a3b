"""The face analyzer's estimate of one head, resampled to another face's extended frame.

It always runs on the CPU in float32, so that the masks depend on neither the device nor the model.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
import torch

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import (
    EXTENDED_FRAME_PX,
    MARGIN_PX,
    align_face,
    compose_affine,
    get_affine_scale,
    invert_affine,
    transform_points,
)
from engine.faces.face import Face
from engine.faces.landmarks import OUTLINE
from engine.models.base import crop_margin
from engine.models.face_analyzer import HAIR_CLASS, SKIN_CLASS
from engine.models.registry import load_face_analyzer
from engine.rendering.outpainting import compute_signed_distance
from engine.rendering.tensor_ops import downsample_2x, to_image_batch

_get_face_analyzer = cache(load_face_analyzer)


@dataclass(frozen=True, eq=False)
class SegmentedHead:
    """Maps of shape (352, 352). Coordinates and distances are in this head's own frame pixels."""

    x: FloatArray
    y: FloatArray
    skin_probability: FloatArray
    hair_probability: FloatArray
    """Like `skin_probability`, it does not distinguish between people."""
    outline_distance: FloatArray
    """The signed distance from the face outline, positive outside."""
    feature_distance: FloatArray
    """The signed distance from the convex hull of the five landmarks, positive outside."""

    @property
    def probability(self) -> FloatArray:
        """The probability of skin or hair."""
        return self.skin_probability + self.hair_probability


@torch.inference_mode()
def segment_head(photo: ImageArray, face: Face, to_grid: FloatArray) -> SegmentedHead:
    """Return the head of `face`. `to_grid` maps photo pixels to the pixels of the returned maps."""
    face_analyzer = _get_face_analyzer()
    image = align_face(photo, face.to_frame, MARGIN_PX).create_masked_image()
    extended_frames = to_image_batch([image], torch.device("cpu"))
    # The landmark head supports only the frame, and hair often extends into the margin.
    layout, extended_layout = (
        face_analyzer.predict_layout(face_analyzer(downsample_2x(frames)))
        for frames in (crop_margin(extended_frames), extended_frames)
    )
    frame_to_grid = compose_affine(to_grid, invert_affine(face.to_frame))
    grid_points = np.indices((EXTENDED_FRAME_PX, EXTENDED_FRAME_PX), np.float64).T
    frame_points = transform_points(invert_affine(frame_to_grid), grid_points)
    x, y = (frame_points[..., axis].astype(np.float32, order="C") for axis in (0, 1))
    probabilities = extended_layout.segmentation_logits[0].softmax(dim=0).numpy()
    scale = probabilities.shape[-1] / EXTENDED_FRAME_PX
    map_x, map_y = ((values + MARGIN_PX + 0.5) * scale - 0.5 for values in (x, y))
    skin_probability, hair_probability = (
        np.asarray(cv2.remap(probabilities[index], map_x, map_y, cv2.INTER_LINEAR), np.float32)
        for index in (SKIN_CLASS, HAIR_CLASS)
    )
    outline_distance, feature_distance = (
        _compute_hull_distance(transform_points(frame_to_grid, points))
        / get_affine_scale(frame_to_grid)
        for points in (
            layout.dense_landmarks[0, OUTLINE].numpy(),
            transform_points(face.to_frame, face.landmarks),
        )
    )
    return SegmentedHead(
        x, y, skin_probability, hair_probability, outline_distance, feature_distance
    )


def _compute_hull_distance(points: FloatArray) -> FloatArray:
    """Return each grid pixel's signed distance from the convex hull of `points`, (N, 2)."""
    padding_px = EXTENDED_FRAME_PX // 2  # The hull of a neighbor may lie outside the grid.
    mask = np.zeros((EXTENDED_FRAME_PX + 2 * padding_px,) * 2, np.uint8)
    cv2.fillConvexPoly(mask, cv2.convexHull(np.round(points + padding_px).astype(np.int32)), (1,))
    distance = compute_signed_distance(mask > 0)
    return distance[padding_px:-padding_px, padding_px:-padding_px]
