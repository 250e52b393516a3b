"""Estimation of a photo's blur from the edges of the eyes and the mouth."""

import cv2
import numpy as np

from engine.faces.alignment import (
    compose_affine,
    create_resize_matrix,
    create_translation_matrix,
    get_affine_scale,
    warp_image,
)
from engine.faces.subject import Subject

_REGION_ORIGIN = (80, 100)  # In frame pixels.
_REGION_SIZE = (96, 92)
_SCALE = 3  # Samples per frame pixel.
_PROBE_SIGMAS_PX = (0.3, 0.8)  # The first suppresses grain.
_EDGE_PERCENTILE = 99.8


def estimate_blur(subject: Subject) -> float:
    """Return the sigma of the photo's point spread function, in frame pixels.

    A step edge's peak gradient is inversely proportional to its total blur. The ratio of the peak
    gradients under two known extra blurs therefore determines the photo's own.
    """
    to_region = compose_affine(
        create_resize_matrix(_SCALE, _SCALE),
        create_translation_matrix(*np.negative(_REGION_ORIGIN)),
    )
    size = _SCALE * _REGION_SIZE[0], _SCALE * _REGION_SIZE[1]
    region = warp_image(subject.photo, compose_affine(to_region, subject.face.to_frame), size)
    luma = cv2.cvtColor(region, cv2.COLOR_RGB2GRAY).astype(np.float32)
    peak_gradients = []
    for sigma_px in _PROBE_SIGMAS_PX:
        blurred = cv2.GaussianBlur(luma, (0, 0), _SCALE * sigma_px)
        magnitudes = cv2.magnitude(np.diff(blurred, axis=0)[:, 1:], np.diff(blurred, axis=1)[1:])
        peak_gradients.append(float(np.percentile(magnitudes[::2, ::2], _EDGE_PERCENTILE)) + 1e-6)
    squared_ratio = max(peak_gradients[0] / peak_gradients[1], 1.02) ** 2
    fine_sigma_px, coarse_sigma_px = _PROBE_SIGMAS_PX
    variance = (coarse_sigma_px**2 - squared_ratio * fine_sigma_px**2) / (squared_ratio - 1)
    sampling_blur_px = 0.5 * get_affine_scale(subject.face.to_frame)
    return float(np.sqrt(max(variance, sampling_blur_px**2)))
