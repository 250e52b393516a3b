"""Estimation of the skull and neck landmarks, which the dense landmarks do not include."""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from tqdm import tqdm

from engine.arrays import FloatArray, ImageArray
from engine.devices import Device
from engine.faces.alignment import EYE_MIDPOINT, FRAME_PX, create_valid_mask
from engine.faces.landmarks import CHIN, LEFT_CHEEK, RIGHT_CHEEK
from engine.models.face_analyzer import OTHER_CLASS, SKIN_CLASS, FaceAnalyzer
from engine.models.growth_prior import OUTER_POINT_COUNT
from engine.rendering.tensor_ops import (
    downsample_2x,
    mask_invalid_pixels,
    to_image_batch,
    to_mask_batch,
)
from training.data.cache import AlignedFaces

_SKULL_ANGLES = np.radians([-75, -40, 0, 40, 75])  # Clockwise from vertical.
_SKULL_DIRECTIONS = np.column_stack([np.sin(_SKULL_ANGLES), -np.cos(_SKULL_ANGLES)])
_NECK_DIRECTIONS = np.array([[-1, 0], [1, 0]], np.float64)
_NECK_OFFSET_PX = 4  # Below the chin.
_MIN_BOUNDARY_DISTANCE_PX = 15
_MIN_PHOTO_EXTENT_PX = 0.8 * FRAME_PX  # Tighter crops do not show the whole head.
_BATCH_SIZE = 32


@torch.no_grad()
def estimate_outer_landmarks(
    faces: AlignedFaces, face_analyzer: FaceAnalyzer, device: Device
) -> FloatArray:
    """Return landmarks on the segmentation boundaries, (N, 7, 2); NaN where not visible."""
    outer_landmarks = np.full((len(faces), OUTER_POINT_COUNT, 2), np.nan, np.float32)
    is_uncropped = np.ptp(faces.corners, axis=1).min(axis=1) > _MIN_PHOTO_EXTENT_PX
    has_landmarks = ~np.isnan(faces.dense_landmarks[:, 0, 0])
    indices = np.flatnonzero(is_uncropped & has_landmarks)
    face_analyzer.to(device.torch_device)
    for start in tqdm(range(0, len(indices), _BATCH_SIZE), "Measuring heads", disable=None):
        batch_indices = indices[start : start + _BATCH_SIZE].tolist()
        valid_masks = [create_valid_mask(faces.corners[index]) for index in batch_indices]
        images = [faces.get_frame(index).pixels for index in batch_indices]
        frames = mask_invalid_pixels(
            to_image_batch(images, device.torch_device),
            to_mask_batch(valid_masks, device.torch_device),
        )
        with device.autocast():
            attributes = face_analyzer(downsample_2x(frames))
            logits = face_analyzer.predict_layout(attributes).segmentation_logits
        segmentations = (
            F.interpolate(logits.softmax(dim=1), FRAME_PX, mode="bilinear").cpu().numpy()
        )
        for index, segmentation, valid_mask in zip(
            batch_indices, segmentations, valid_masks, strict=True
        ):
            dense_landmarks = faces.dense_landmarks[index]
            outer_landmarks[index] = _locate_landmarks(segmentation, valid_mask, dense_landmarks)
    return outer_landmarks


def _locate_landmarks(
    segmentation: FloatArray, valid_mask: ImageArray, dense_landmarks: FloatArray
) -> list[FloatArray]:
    """Return one face's five skull landmarks and two neck landmarks."""
    skull_landmarks = [
        _find_boundary(1 - segmentation[OTHER_CLASS], valid_mask, np.array(EYE_MIDPOINT), direction)
        for direction in _SKULL_DIRECTIONS
    ]
    neck_x = dense_landmarks[[LEFT_CHEEK, RIGHT_CHEEK], 0].mean()
    neck_center = np.array([neck_x, dense_landmarks[CHIN, 1] + _NECK_OFFSET_PX])
    neck_landmarks = [
        _find_boundary(segmentation[SKIN_CLASS], valid_mask, neck_center, direction)
        for direction in _NECK_DIRECTIONS
    ]
    return skull_landmarks + neck_landmarks


def _find_boundary(
    probability_map: FloatArray, valid_mask: ImageArray, origin: FloatArray, direction: FloatArray
) -> FloatArray:
    """Return the first point on a ray where `probability_map` is 0.5 or less.

    Return NaN if that point is too near `origin`, or at the border of `valid_mask`.
    """
    ray = (origin + np.arange(FRAME_PX)[:, None] * direction).astype(np.float32)[None]
    is_in_region, is_valid = (
        cv2.remap(channel, ray, None, cv2.INTER_LINEAR)[0] > 0.5
        for channel in (probability_map, valid_mask.astype(np.float32))
    )
    distance_px = int(np.argmin(is_in_region))
    if distance_px > _MIN_BOUNDARY_DISTANCE_PX and is_valid[distance_px + 1]:
        return np.asarray(ray[0, distance_px])
    return np.full(2, np.nan)
