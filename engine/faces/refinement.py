"""The landmarks and the score of a proposed face, from upright crops of the full photo."""

import cv2
import numpy as np
import torch.nn.functional as F
from torch import Tensor

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import (
    PADDING_LEVEL,
    compose_affine,
    compute_frame_matrix,
    create_valid_mask,
    get_corners,
    invert_affine,
    transform_points,
    warp_image,
)
from engine.faces.face import Face
from engine.faces.mtcnn import ONET_INPUT_PX, Mtcnn, to_network_input
from engine.faces.search_image import stretch_contrast

# MTCNN's square bounding box, in frame coordinates.
_BOX_CENTER = (127.5, 133.0)
_BOX_PX = 160
# Each jitter is (x offset, y offset, scale) of that box.
_BOX_JITTERS = ((0, 0, 1.0), (-5, -4, 1.06), (5, 4, 1.06), (4, -4, 0.95), (-4, 4, 0.95))
# The patch holds the box at twice O-Net's resolution, plus a margin for the jitters.
_PATCH_PX = 2 * ONET_INPUT_PX + 24


def refine_face(mtcnn: Mtcnn, photo: ImageArray, landmarks: FloatArray) -> Face:
    """Return the face near `landmarks`. The first iteration improves the crop for the second."""
    landmarks, _, _ = _refine_landmarks(mtcnn, photo, landmarks)
    landmarks, batch, onet_probabilities = _refine_landmarks(mtcnn, photo, landmarks)
    onet_logit = _compute_mean_logit(onet_probabilities)
    rnet_logit = _compute_mean_logit(mtcnn.run_rnet(F.avg_pool2d(batch, 2))[0])
    # MTCNN often accepts an upside-down face, but scores the correct orientation far higher,
    # so a positive logit on the vertically flipped crops is a penalty.
    flipped_logit = _compute_mean_logit(mtcnn.run_onet(batch[:2].flip(2))[0])
    return Face(landmarks, score=(onet_logit + rnet_logit - max(flipped_logit, 0)) / 2)


def _refine_landmarks(
    mtcnn: Mtcnn, photo: ImageArray, landmarks: FloatArray
) -> tuple[FloatArray, Tensor, Tensor]:
    """Return O-Net's mean landmarks on jittered upright crops, the crops, and their scores."""
    patch, to_patch = _extract_patch(photo, landmarks)
    center = (_PATCH_PX - 1) / 2
    crop_matrices = [
        _create_crop_matrix(
            (center + x / 2, center + y / 2), 2 * ONET_INPUT_PX * scale, ONET_INPUT_PX
        )
        for x, y, scale in _BOX_JITTERS
    ]
    crop_size = (ONET_INPUT_PX, ONET_INPUT_PX)
    crops = np.stack([cv2.warpAffine(patch, matrix, crop_size) for matrix in crop_matrices])
    batch = to_network_input(crops)
    probabilities, _, normalized_landmarks = mtcnn.run_onet(batch)
    crop_landmarks = normalized_landmarks.double().numpy() * ONET_INPUT_PX
    patch_landmarks = [
        transform_points(invert_affine(matrix), points)
        for matrix, points in zip(crop_matrices, crop_landmarks, strict=True)
    ]
    mean_landmarks = transform_points(invert_affine(to_patch), np.mean(patch_landmarks, axis=0))
    return mean_landmarks, batch, probabilities


def _compute_mean_logit(probabilities: Tensor) -> float:
    return float(probabilities.logit(1e-6).mean())


def _extract_patch(photo: ImageArray, landmarks: FloatArray) -> tuple[ImageArray, FloatArray]:
    """Return an upright, contrast-normalized patch of the face, and the matrix from the photo."""
    region_px = _BOX_PX * _PATCH_PX / (2 * ONET_INPUT_PX)
    frame_to_patch = _create_crop_matrix(_BOX_CENTER, region_px, _PATCH_PX)
    to_patch = compose_affine(frame_to_patch, compute_frame_matrix(landmarks))
    size = (_PATCH_PX, _PATCH_PX)
    corners = transform_points(to_patch, get_corners(*photo.shape[1::-1]))
    valid_mask = create_valid_mask(corners, size)
    patch = stretch_contrast(warp_image(photo, to_patch, size))
    patch = np.where(valid_mask[..., None], patch, PADDING_LEVEL)
    return cv2.GaussianBlur(patch, (0, 0), 0.8), to_patch


def _create_crop_matrix(
    center: tuple[float, float], source_px: float, output_px: int
) -> FloatArray:
    """Return the matrix from the square of side `source_px` at `center` to side `output_px`."""
    scale = output_px / source_px
    return np.column_stack([scale * np.eye(2), (output_px - 1) / 2 - scale * np.array(center)])
