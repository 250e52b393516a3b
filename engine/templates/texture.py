"""The sharpness and the grain that a template takes from the subject's photo."""

from itertools import pairwise

import numpy as np

from engine.arrays import BoolArray, FloatArray
from engine.templates.maps import average_map, blur_map, ramp_values, to_luma
from engine.templates.portrait import Portrait

MAX_BLUR_PX = 1.7  # In frame pixels. More would not read as hair.
_BLUR_CANDIDATES_PX = (0, 0.5, 0.8, 1.2, MAX_BLUR_PX)
_SHARPNESS_SIGMAS_PX = (0.8, 2.0, 5.0)
_FINEST_GRAIN_PX = 0.7  # In pixels of the measured image.
_COARSEST_GRAIN_PX = 1.5  # In frame pixels.
_MIN_SAMPLE_COUNT = 100
_GRAIN_TILE_PX = 512
_TO_OPPONENTS = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]], np.float32)
_GRAIN_GAIN = 0.8  # The bands overlap, so their sum is stronger than each.


def estimate_missing_blur(face: Portrait, template: Portrait) -> float:
    """Return the sigma in frame pixels that makes `template` as soft as `face`."""
    luma = to_luma(template.image)
    sharpness = [
        _measure_sharpness(blur_map(luma, sigma) if sigma else luma, template)
        for sigma in _BLUR_CANDIDATES_PX
    ]
    target = _measure_sharpness(to_luma(face.image), face)
    return float(
        np.interp(-target, np.maximum.accumulate(np.negative(sharpness)), _BLUR_CANDIDATES_PX)
    )


def _measure_sharpness(luma: FloatArray, portrait: Portrait) -> float:
    """Return the ratio of fine to coarse contrast in the features, less the cheeks' grain."""
    features = ramp_values(portrait.regions.feature_distance, -3, 0) * portrait.valid
    fine, _, coarse = (
        (average_map(band**2, features) - average_map(band**2, portrait.regions.cheeks)).clip(1e-7)
        for band in _split_bands(luma, _SHARPNESS_SIGMAS_PX)
    )
    return float(np.sqrt(fine / coarse))


def estimate_grain_fraction(face: Portrait) -> float:
    """Return the part of the cheeks' texture that smooth areas share, and so is not the skin's."""
    luma = to_luma(face.image)
    texture = blur_map(np.abs(luma - blur_map(luma, 1)), 3)
    # Clipped highlights and shadows have no grain.
    samples = texture[(face.valid > 0.5) & (luma > 0.08) & (luma < 0.92)]
    cheek_texture = average_map(np.log(texture + 1e-4), face.regions.cheeks * face.valid)
    return min(1, float(np.quantile(samples, 0.1) / np.exp(cheek_texture))) if samples.size else 0


def create_grain(
    face: FloatArray, template: FloatArray, is_flat: BoolArray, scale: int = 2, seed: int = 0
) -> FloatArray:
    """Return a tile of the noise that `face` has and `template` lacks, where `is_flat`.

    Both have one channel, and `scale` pixels per frame pixel.
    """
    grain = np.zeros((_GRAIN_TILE_PX, _GRAIN_TILE_PX), np.float32)
    if is_flat.sum() < _MIN_SAMPLE_COUNT:
        return grain
    octave_count = int(np.log2(_COARSEST_GRAIN_PX * scale / _FINEST_GRAIN_PX)) + 1
    sigmas = tuple(_FINEST_GRAIN_PX * 2**octave for octave in range(octave_count))
    # Unlike Generator, RandomState guarantees the same stream in every numpy version.
    noise = np.random.RandomState(seed).standard_normal(grain.shape).astype(np.float32)
    for face_band, template_band, noise_band in zip(
        *(_split_bands(image, sigmas) for image in (face, template, noise)), strict=True
    ):
        # The median ignores moles and edges.
        face_level, template_level, noise_level = (
            np.median(np.abs(samples))
            for samples in (face_band[is_flat], template_band[is_flat], noise_band[::4, ::4])
        )
        grain += noise_band * np.sqrt(max(face_level**2 - template_level**2, 0)) / noise_level
    return _GRAIN_GAIN * grain


def create_color_grain(
    face: FloatArray, template: FloatArray, is_flat: BoolArray, scale: int
) -> FloatArray:
    """Return `create_grain` for RGB images, from independent luma and chroma noise."""
    channels = [
        create_grain(face @ weights, template @ weights, is_flat, scale, seed)
        for seed, weights in enumerate(_TO_OPPONENTS)
    ]
    return np.asarray(np.dstack(channels) @ np.linalg.inv(_TO_OPPONENTS).T, np.float32)


def _split_bands(image: FloatArray, sigmas_px: tuple[float, ...]) -> list[FloatArray]:
    levels = [image, *(blur_map(image, sigma) for sigma in sigmas_px)]
    return [finer - coarser for finer, coarser in pairwise(levels)]
