"""Polygon rasterization and Gaussian blur of float32 maps."""

import cv2
import numpy as np

from engine.arrays import FloatArray


def rasterize_polygon(vertices: FloatArray, side_px: int) -> FloatArray:
    """Return a square mask that is 1 within the polygon `vertices`, shape (side_px, side_px)."""
    mask = np.zeros((side_px, side_px), np.float32)
    fixed_point_vertices = np.round(vertices * 16).astype(np.int32)  # 4 fractional bits.
    cv2.fillPoly(mask, [fixed_point_vertices], (1,), shift=4)
    return mask


def blur_gaussian(image: FloatArray, sigma_px: float) -> FloatArray:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma_px), np.float32)
