"""Measurements of a photo's skin and hair that the procedural aging edit adapts to."""

from dataclasses import dataclass

from torch import Tensor

from engine.models.base import Latent
from engine.models.face_analysis import FaceAnalysis
from engine.models.procedural.hair_matte import compute_hair_matte
from engine.models.procedural.protection_masks import create_eye_mask
from engine.models.procedural.wrinkles import align_wrinkle_map
from engine.rendering.tensor_ops import (
    blur_binomial,
    compute_luma,
    compute_weighted_mean,
    downsample_2x,
    estimate_sharpness,
    project_onto_hue,
    upsample_2x,
)


@dataclass(frozen=True, eq=False)
class Appearance(Latent):
    sharpness: Tensor
    """From 0.3 for a blurred face to 1 for a sharp one, (N, 1, 1, 1)."""
    luma: Tensor
    """The blurred luma, (N, 1, 128, 128)."""
    skin_hue: Tensor
    """The mean skin color divided by its luma, minus 1, (N, 3, 1, 1)."""
    highlight_weight: Tensor
    """The chroma that specular highlights have removed from the skin, (N, 1, 128, 128)."""
    wrinkle_gain: Tensor
    """The log gain of the prior's wrinkle map, aligned to this face, (N, 1, 256, 256)."""
    hair_matte: Tensor
    """The hair's alpha within the frame, (N, 1, 128, 128)."""


def analyze_appearance(
    frames: Tensor, valid_mask: Tensor, face: FaceAnalysis, wrinkle_map: Tensor
) -> Appearance:
    """Return the appearance of `frames` (N, 3, 256, 256), whose invalid pixels must be masked."""
    sharpness = estimate_sharpness(compute_luma(frames))
    colors = blur_binomial(downsample_2x(frames))
    luma = compute_luma(colors)
    skin_color = compute_weighted_mean(colors, face.skin_mask**2 + 1e-4)
    skin_luma = compute_luma(skin_color)
    skin_hue = (skin_color - skin_luma) / (skin_luma + 0.02)
    desaturation = (1 - project_onto_hue(colors, luma, skin_hue)).clamp(0, 1)
    highlight_mask = ((luma - skin_luma) * 8).clamp(0, 1)
    highlight_weight = desaturation * highlight_mask * luma * face.skin_mask
    wrinkle_gain = align_wrinkle_map(frames, wrinkle_map, face.sampling_grid, sharpness)
    return Appearance(
        sharpness=sharpness,
        luma=luma,
        skin_hue=skin_hue,
        highlight_weight=highlight_weight * (1 - create_eye_mask(face.dense_landmarks)),
        wrinkle_gain=wrinkle_gain * upsample_2x(face.skin_mask.square()),
        hair_matte=compute_hair_matte(frames, valid_mask, face.segmentation),
    )
