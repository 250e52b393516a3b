"""Photometric augmentation that simulates old prints and low-quality cameras."""

import cv2
import numpy as np

from engine.arrays import ImageArray
from engine.faces.subject import LUMA_WEIGHTS


def degrade_image(image: ImageArray, rng: np.random.Generator, probability: float) -> ImageArray:
    """Apply grayscale, fading, blur and noise, each independently with `probability`."""
    is_grayscale, is_faded, is_blurred, is_noisy = rng.random(4) < probability
    if is_grayscale or is_faded:
        saturation = 0.0 if is_grayscale else rng.uniform(0.4, 1.0)
        saturation_matrix = saturation * np.eye(3) + (1 - saturation) * np.array([LUMA_WEIGHTS] * 3)
        black_levels = np.zeros(3)
        white_levels = np.full(3, 255.0)
        if is_faded:  # A common offset reduces contrast, and a per-channel one adds a color cast.
            black_levels += rng.uniform(0, 50) + rng.uniform(0, 14, 3)
            white_levels -= rng.uniform(0, 45) + rng.uniform(0, 30, 3)
        gains = (white_levels - black_levels) / 255
        color_matrix = np.column_stack([saturation_matrix * gains[:, None], black_levels])
        image = cv2.transform(image, color_matrix)
    if is_blurred:
        sigma_px = rng.uniform(0.7, 2.0) * len(image) / 256
        image = cv2.GaussianBlur(image, (0, 0), sigma_px)
    if is_noisy:
        noise = rng.standard_normal((*image.shape[:2], 1), np.float32) * rng.uniform(1, 5)
        image = (image + noise + 0.5).clip(0, 255).astype(np.uint8)
    return image
