"""The mean shading of shape-normalized faces, per sex and age."""

import numpy as np
import torch

from engine.arrays import FloatArray
from engine.faces import landmarks
from engine.faces.alignment import FRAME_PX, create_resize_matrix, transform_points
from engine.faces.subject import LUMA_WEIGHTS
from engine.models.growth_prior import TONES_PX
from training.data.cache import AlignedFaces
from training.growth.image_ops import blur_gaussian, rasterize_polygon
from training.growth.warping import iter_warped_batches

# Lower frequencies are due to skin tone, lighting and hair over the forehead rather than age.
_HIGH_PASS_SIGMA_PX = 12
# These offsets bound the logarithms in dark and in achromatic pixels.
_LUMA_EPSILON = 0.04
_CHROMA_EPSILON = 0.01
_INNER_MOUTH = [
    landmarks.MOUTH_LEFT,
    landmarks.UPPER_LIP_INNER,
    landmarks.MOUTH_RIGHT,
    landmarks.LOWER_LIP_INNER,
]


def compute_mean_tones(
    faces: AlignedFaces, indices: np.ndarray, sample_weights: FloatArray, mean_shape: FloatArray
) -> FloatArray:
    """Return log gain and log saturation, shape (2, knots, 2, 128, 128), zero outside the skin.

    `sample_weights` has shape (2, knots, len(indices)).
    """
    mean_images = torch.zeros(*sample_weights.shape[:2], 3, TONES_PX, TONES_PX)
    remaining_weights = torch.from_numpy(sample_weights).float()
    for batch in iter_warped_batches(faces, indices, mean_shape, TONES_PX):
        mean_images += torch.tensordot(remaining_weights[..., : len(batch)], batch, dims=1)
        remaining_weights = remaining_weights[..., len(batch) :]
    colors = ((mean_images + mean_images.flip(-1)) / 2).clamp(min=0).movedim(2, -1).numpy()
    luma = colors @ np.array(LUMA_WEIGHTS, np.float32)
    log_luma = np.log(luma + _LUMA_EPSILON)
    log_chroma = np.log(np.linalg.norm(colors - luma[..., None], axis=-1) + _CHROMA_EPSILON)
    tones = np.stack([log_luma, log_chroma - log_luma], axis=2)

    scale = TONES_PX / FRAME_PX
    skin_mask = _create_skin_mask(transform_points(create_resize_matrix(scale, scale), mean_shape))
    blurred_mask = blur_gaussian(skin_mask, _HIGH_PASS_SIGMA_PX) + 1e-6
    for channel in tones.reshape(-1, TONES_PX, TONES_PX):
        channel -= blur_gaussian(channel * skin_mask, _HIGH_PASS_SIGMA_PX) / blurred_mask
    return np.asarray((tones - tones.mean(axis=1, keepdims=True)) * skin_mask, np.float32)


def _create_skin_mask(dense_landmarks: FloatArray) -> FloatArray:
    """Return a soft face mask without the boundary, eyes and teeth, where misalignment shows."""
    outline_mask = rasterize_polygon(dense_landmarks[landmarks.OUTLINE], TONES_PX)
    face_mask = ((blur_gaussian(outline_mask, 2.5) - 0.55) / 0.4).clip(0, 1)
    regions = landmarks.LEFT_EYE, landmarks.RIGHT_EYE, _INNER_MOUTH
    region_masks = [rasterize_polygon(dense_landmarks[region], TONES_PX) for region in regions]
    excluded_mask = blur_gaussian(np.sum(region_masks, axis=0), 1)
    return np.asarray(face_mask * (1 - 1.3 * excluded_mask).clip(0, 1))
