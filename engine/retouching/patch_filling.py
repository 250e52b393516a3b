"""Filling of a small hole from the best matching patch nearby. This module imports no torch.

Inpainting alone leaves a smooth line, which reads as a scar. So the colors come from the hole's
border, and the detail from a patch, which has real grain and continues any edge.
"""

import math

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.channels import compute_channel_norm, repeat_channel

# In brush radii.
CONTEXT_WIDTH = 1.5
_MEMBRANE_SIGMAS = (0.2, 0.5, 1.2)
_FEATHER = 0.1
_SEARCH_RADIUS_PX = 4  # A larger brush is matched on an image that is downscaled to this radius.
_HOLE_WEIGHT = 0.4  # Of the inpainted pixels in a match. It penalizes a patch that has a mark.
_MEAN_ERROR_DISCOUNT = 0.8  # The membrane corrects a difference in mean color.
_OVERLAP_PENALTY = 1e6  # Per unhealed pixel in a patch, in squared 8-bit levels.
_OUTLIER_SCALE = 4  # In median differences.
_MAX_GRAIN = 5  # In median deviations of the context.
_TRUST_RANGE = (0.5, 0.85)  # Of the fraction of the context's variance that a patch explains.


def fill_hole(image: ImageArray, mask: ImageArray, hole: ImageArray, radius_px: float) -> None:
    """Fill `hole` in `image`, in place. `mask` is 1 on it, and on the other damaged pixels."""
    factor = max(1, round(radius_px / _SEARCH_RADIUS_PX))
    coarse_image, coarse_mask = (_downscale(each, factor) for each in (image, 255 * mask))
    coarse_mask = (coarse_mask > 0).astype(np.uint8)
    coarse_estimate = cv2.inpaint(coarse_image, coarse_mask, 2, cv2.INPAINT_NS)
    estimate = cv2.copyTo(cv2.resize(coarse_estimate, mask.shape[::-1]), mask, image.copy())

    left, top, width, height = cv2.boundingRect(hole)
    context_px = math.ceil(CONTEXT_WIDTH * radius_px)
    start = np.maximum(np.array([top, left]) - context_px, 0)
    stop = np.minimum(np.array([top + height, left + width]) + context_px, mask.shape)
    offset = _find_patch_offset(coarse_estimate, coarse_mask, start // factor, stop // factor)
    offset = (factor * offset).clip(-start, mask.shape - stop)
    window = tuple(map(slice, start, stop))
    target = estimate[window].astype(np.float32)
    patch = estimate[tuple(map(slice, start + offset, stop + offset))].astype(np.float32)
    filled = _transfer_detail(target, patch, mask[window], radius_px)

    distance = cv2.distanceTransform(1 - hole[window], cv2.DIST_L2, cv2.DIST_MASK_3)
    alpha = (1 - distance / (1 + _FEATHER * radius_px)).clip(0, 1)[..., None]
    image[window] = (image[window] + alpha * (filled - image[window])).round().clip(0, 255)


def _downscale(image: ImageArray, factor: int) -> ImageArray:
    size = tuple(max(1, side // factor) for side in image.shape[1::-1])
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _find_patch_offset(
    image: ImageArray, mask: ImageArray, start: ImageArray, stop: ImageArray
) -> ImageArray:
    """Return the row and column offset from a window of `image` to the most similar patch.

    `start` and `stop` bound the window. The cost is the weighted sum of squared differences.
    """
    window = tuple(map(slice, start, stop))
    template_mask = mask[window].astype(np.float32)
    if not template_mask.size:
        return np.zeros(2, int)
    weights = 1 - (1 - _HOLE_WEIGHT) * template_mask
    colors = (image - np.array(cv2.mean(image[window])[:3])).astype(np.float32)

    def correlate(values: FloatArray, kernel: FloatArray) -> FloatArray:
        return np.asarray(cv2.matchTemplate(values.astype(np.float32), kernel, cv2.TM_CCORR))

    costs = correlate(np.square(colors).sum(axis=2), weights)
    for index in range(3):
        channel = colors[..., index]
        weighted_template = weights * channel[window]
        error_sum = correlate(channel, weights) - weighted_template.sum()
        costs -= 2 * correlate(channel, weighted_template)
        costs -= _MEAN_ERROR_DISCOUNT * error_sum**2 / weights.sum()
    costs += _OVERLAP_PENALTY * correlate(mask, template_mask).round()
    # Rounding makes the choice among equal patches independent of the instruction set.
    position = np.unravel_index((costs / weights.sum()).round(2).argmin(), costs.shape)
    return np.asarray(np.array(position) - start)


def _transfer_detail(
    target: FloatArray, patch: FloatArray, mask: ImageArray, radius_px: float
) -> FloatArray:
    """Return the colors of `target` where `mask` is 0, continued with the detail of `patch`.

    A patch that matches poorly gives only its grain, so that no tooth or mole is duplicated.
    """
    difference = target - patch
    # A sample estimates the medians, which would take most of a large brush's time.
    step = max(1, int(radius_px / (2 * _SEARCH_RADIUS_PX)))
    sample = np.s_[::step, ::step]
    errors = compute_channel_norm(difference - np.median(difference[sample], axis=(0, 1)))
    # Outliers have less weight, because the scratch may continue beyond the stroke.
    outlier_level = _OUTLIER_SCALE * np.median(errors[sample]) + 2
    weights = ((1.001 - mask) / (1 + ((errors / outlier_level) ** 2) ** 2)).astype(np.float32)
    target_membrane, patch_membrane = (
        _interpolate_membrane(each, weights, radius_px) for each in (target, patch)
    )
    detail = patch - patch_membrane
    magnitude = compute_channel_norm(detail)
    max_grain = _MAX_GRAIN * np.median(magnitude[sample]) + 1
    grain_gain = 1 / np.sqrt(1 + ((magnitude / max_grain) ** 2) ** 2)
    variance = np.square(cv2.meanStdDev(target)[1]).sum()
    trust = np.interp(1 - np.square(errors).mean() / (variance + 1), _TRUST_RANGE, (0, 1))
    gain = grain_gain + float(trust) * (1 - grain_gain)
    return np.asarray(target_membrane + repeat_channel(gain) * detail)


def _interpolate_membrane(colors: FloatArray, weights: FloatArray, radius_px: float) -> FloatArray:
    """Return a smooth surface that follows `colors` (H, W, 3) where `weights` are high."""
    factor = max(1, round(radius_px / (2 * _SEARCH_RADIUS_PX)))
    samples = _downscale(cv2.merge([colors * repeat_channel(weights), weights]), factor)
    # The sum of the Gaussians approximates an inverse-distance kernel.
    sums = np.sum(
        [
            cv2.GaussianBlur(samples, (0, 0), sigma * radius_px / factor) / sigma**2
            for sigma in _MEMBRANE_SIGMAS
        ],
        axis=0,
    )
    return np.asarray(cv2.resize(sums[..., :3] / sums[..., 3:], weights.shape[::-1]), np.float32)
