"""Soft masks of the facial regions that a generator must not edit.

Each function takes dense landmarks (N, 75, 2) in frame pixels and returns (N, 1, 128, 128).
"""

import torch
from torch import Tensor

from engine.faces import landmarks
from engine.faces.alignment import FRAME_PX


def create_open_mouth_mask(dense_landmarks: Tensor) -> Tensor:
    """Mask the teeth. Old and male training faces show fewer, so a generator would darken them."""
    upper_lip = dense_landmarks[:, landmarks.UPPER_LIP_INNER]
    lower_lip = dense_landmarks[:, landmarks.LOWER_LIP_INNER]
    left_corner = dense_landmarks[:, landmarks.MOUTH_LEFT]
    right_corner = dense_landmarks[:, landmarks.MOUTH_RIGHT]
    center = (upper_lip + lower_lip) / 2
    opening_px = (lower_lip - upper_lip)[:, 1, None, None]
    half_width_px = (right_corner - left_corner)[:, 0, None, None].abs() / 2 + 1
    corner_offset_px = ((left_corner + right_corner) / 2 - center)[:, 1, None, None]
    pixel_centers = _create_pixel_centers(dense_landmarks.device)
    x = (pixel_centers - center[:, 0, None, None]) / half_width_px
    curve_px = corner_offset_px * x.square().clamp(max=1)  # A parabola through the corners.
    y = (pixel_centers[:, None] - center[:, 1, None, None] - curve_px) / (opening_px.abs() / 2 + 3)
    mask = (2.2 * (1 - x**4 - y.square())).clamp(0, 1)
    return (mask * (opening_px / 3 - 0.5).clamp(0, 1))[:, None]


def create_nose_bridge_mask(dense_landmarks: Tensor) -> Tensor:
    """Mask the nose bridge, where a generator would merge the eyebrows or add a glasses frame."""
    pixel_centers = _create_pixel_centers(dense_landmarks.device)
    dx, dy = (pixel_centers - dense_landmarks[:, landmarks.NOSE_BRIDGE, :, None]).unbind(1)
    distance = (dx[:, None] / 14) ** 4 + ((dy[:, :, None] + 1) / 17) ** 2
    return (2 * (1 - distance)).clamp(0, 1)[:, None]


def create_iris_mask(dense_landmarks: Tensor) -> Tensor:
    """Mask the irises, because eye color is an identifying feature."""
    centers = [dense_landmarks[:, iris] for iris in (landmarks.LEFT_IRIS, landmarks.RIGHT_IRIS)]
    return _create_ellipse_mask(torch.stack(centers, dim=1), half_width_px=7, half_height_px=4.5)


def create_eye_mask(dense_landmarks: Tensor) -> Tensor:
    """Mask the eyes, whose sclera would be classified as a skin highlight and tinted."""
    centers = [
        dense_landmarks[:, eye].mean(dim=1) for eye in (landmarks.LEFT_EYE, landmarks.RIGHT_EYE)
    ]
    return _create_ellipse_mask(torch.stack(centers, dim=1), half_width_px=20, half_height_px=10)


def _create_ellipse_mask(centers: Tensor, half_width_px: float, half_height_px: float) -> Tensor:
    """Return the union of soft ellipses at `centers` (N, K, 2)."""
    dx, dy = (_create_pixel_centers(centers.device) - centers[..., None]).unbind(2)
    squared_radii = (dx[:, :, None] / half_width_px) ** 2 + (dy[..., None] / half_height_px) ** 2
    return (2 * (1 - squared_radii.amin(dim=1, keepdim=True))).clamp(0, 1)


def _create_pixel_centers(device: torch.device) -> Tensor:
    """Return the frame coordinate of each row or column of a mask."""
    return torch.arange(FRAME_PX // 2, device=device) * 2 + 0.5
