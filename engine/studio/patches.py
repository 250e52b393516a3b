"""Sampling of a photo at arbitrary frame coordinates. This module imports no torch."""

import cv2
import numpy as np

from engine.arrays import FloatArray
from engine.faces.alignment import compose_affine, warp_image
from engine.faces.subject import Subject


def sample_frame(subject: Subject, x: FloatArray, y: FloatArray, scale: float = 2) -> FloatArray:
    """Return the 8-bit levels at frame coordinates `x` and `y` (H, W), shape (H, W, 3).

    Detail finer than `scale` samples per frame pixel is averaged.
    """
    left, top = np.floor([x.min(), y.min()]) - 2
    to_patch = np.array([[scale, 0, -scale * left], [0, scale, -scale * top]])
    size = int(scale * (x.max() - left + 2)) + 1, int(scale * (y.max() - top + 2)) + 1
    patch = warp_image(subject.photo, compose_affine(to_patch, subject.face.to_frame), size)
    map_x, map_y = ((scale * values).astype(np.float32) for values in (x - left, y - top))
    samples = cv2.remap(patch, map_x, map_y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return samples.astype(np.float32)
