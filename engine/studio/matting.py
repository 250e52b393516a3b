"""The refinement of a silhouette along an image's edges, and the replacement of its background.

Lengths are in frame pixels, and the constants were chosen by eye.
"""

from collections.abc import Callable

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.channels import compute_channel_norm, dot_channels, repeat_channel
from engine.faces.alignment import compose_affine, create_translation_matrix
from engine.templates.maps import (
    blend_maps,
    blur_map,
    interpolate_map,
    measure_signed_distance,
    ramp_values,
)

_STRIP_PIXEL_COUNT = 250_000  # Bounds the memory use for large photos.


def estimate_matte(
    colors: FloatArray,
    logits: FloatArray,
    skin_mask: FloatArray,
    hair_mask: FloatArray,
    blur_px: float,
) -> list[FloatArray]:
    """Return coarse maps: the foreground and background colors, and alpha's bounds.

    All arguments are on one grid, with about one pixel per frame pixel. `colors` are 8-bit levels.
    """
    # The network's outline can be several pixels too wide, so the inner band is wide.
    depth = blur_map(measure_signed_distance(logits > 0), 1.2)
    hair = ramp_values(blur_map(hair_mask, 4), 0.03, 0.3)
    inner_px, outer_px = 5.5 + 3 * hair + blur_px, 2.5 + 4 * hair + blur_px
    foreground = interpolate_map(colors, ramp_values(depth / inner_px, 0.7, 1.2), 2.5)
    background_weights = ramp_values(-depth / outer_px, 0.6, 1.1)
    background = interpolate_map(colors, background_weights, 2.5)
    residual = colors - background
    clutter = interpolate_map(dot_channels(residual, residual), background_weights, 4)
    # Color decides alpha where the person differs from the background by more than that varies.
    contrast = compute_channel_norm(foreground - background) / (np.sqrt(clutter.clip(min=0)) + 12)
    confidence = ramp_values(blur_map(contrast, 2), 1.2, 3.5)
    # Otherwise the edge is smooth, and slightly inside the outline so that no background remains.
    fallback = ramp_values((depth - 0.8) / (0.9 + blur_px + 1.5 * hair), -1, 1)
    lower_bound = blend_maps(fallback, ramp_values(depth / inner_px, 0.35, 1.05), confidence)
    # A highlight or a shadow at the edge of an ear can resemble the background.
    lower_bound = np.maximum(lower_bound, fallback * ramp_values(skin_mask, 0.6, 0.9))
    upper_bound = blend_maps(fallback, ramp_values(-depth / outer_px, 1, 0), confidence)
    return [foreground, background, np.dstack([lower_bound, upper_bound])]


def replace_background(
    image: ImageArray,
    matte: list[FloatArray],
    to_matte: FloatArray,
    render_backdrop: Callable[[FloatArray, tuple[int, int]], FloatArray],
) -> ImageArray:
    """Return `image` over a backdrop. `to_matte` maps its pixels to those of `matte`.

    `render_backdrop` takes the matrix from a strip of `image` to `matte`, and the strip's size.
    """
    result = np.empty_like(image)
    height, width = image.shape[:2]
    row_count = max(1, _STRIP_PIXEL_COUNT // width)
    for top in range(0, height, row_count):
        colors = image[top : top + row_count].astype(np.float32)
        size = width, len(colors)
        strip_to_matte = compose_affine(to_matte, create_translation_matrix(0, top))
        foreground, background, bounds = (warp_map(maps, strip_to_matte, size) for maps in matte)
        difference, offset = foreground - background, colors - background
        projection = dot_channels(offset, difference) / (dot_channels(difference, difference) + 1)
        alpha = np.minimum(np.maximum(1.25 * projection - 0.15, bounds[..., 0]), bounds[..., 1])
        alpha = repeat_channel(alpha)
        # The person's own color, without the old background (Forte and Pitié, 2021).
        foreground += alpha * (offset - alpha * difference)
        blended = blend_maps(render_backdrop(strip_to_matte, size), foreground, alpha)
        result[top : top + row_count] = cv2.convertScaleAbs(blended.clip(min=0))
    return result


def warp_map(
    maps: FloatArray,
    to_maps: FloatArray,
    size: tuple[int, int],
    border_mode: int = cv2.BORDER_REPLICATE,
) -> FloatArray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(
        cv2.warpAffine(maps, to_maps, size, flags=flags, borderMode=border_mode), np.float32
    )
