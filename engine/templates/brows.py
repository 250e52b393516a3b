"""The brows that are drawn where the subject's are hidden. Constants were chosen by eye.

They have the shape of the subject's other brow, or else a generic one, and never the template's.
"""

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.faces import landmarks
from engine.templates.maps import (
    GRID_SIZE,
    GRID_X,
    GRID_Y,
    average_map,
    blend_maps,
    blur_map,
    interpolate_map,
    ramp_values,
    sample_map,
    to_luma,
)
from engine.templates.portrait import Portrait
from engine.templates.regions import FaceRegions

MEAN_HAIR_LEVEL = 100
"""The 8-bit level of `draw_brow_hairs` at the mean density."""
# A generic brow, at positions from 0 at its head, beside the nose, to 1 at its tail.
_POSITIONS = (-0.08, 0.04, 0.25, 0.6, 0.82, 1.0)
_OPACITIES = (0, 0.3, 0.5, 0.5, 0.34, 0)
_HALF_WIDTHS_PX = (3.6, 3.6, 3.4, 3.0, 2.3, 1.5)
_DEPTHS_PX = (5.5, 5.2, 4.5, 4, 3.2, 2.5)  # Of the center line, below the landmarks.
_HAIR_ANGLES = (1.3, 1.1, 0.55, 0.25, 0.1, 0)  # In radians, above the center line.
_HAIR_GRID_SIZE = (26, 13)  # The number of hairs along and across a brow.
_BAND_HALF_WIDTH_PX = 9  # The hairs cover a band that is wider than any brow.
_HAIR_LENGTH_PX = 5
_HAIR_BLUR_FRACTION = 0.6  # Of the photo's blur. A drawn hair already has some width.
_HAIR_CONTRAST = 0.5
_MARK_FILTER_PX = 5
_MIRRORED_WEIGHT = 0.8  # The generic share evens out errors in the other brow's mask.


class _BrowAxis:
    """A brow's center line. Its argument is a position along the brow, as in `_POSITIONS`."""

    def __init__(self, points: FloatArray, direction: int) -> None:
        """`points` (5, 2) run from head to tail. `direction` is the sign of x along them."""
        self._head_x = points[0, 0]
        self.length_px = direction * max(direction * (points[-1, 0] - points[0, 0]), 10)
        powers = np.vander(self.get_positions(points[:, 0]), 3)
        self._coefficients = np.linalg.lstsq(powers, points[:, 1])[0]

    def get_positions(self, x: FloatArray) -> FloatArray:
        return np.asarray((x - self._head_x) / self.length_px)

    def locate_points(self, positions: FloatArray) -> FloatArray:
        """Return the grid points (..., 2) of the center line at `positions`."""
        y = np.polyval(self._coefficients, positions.clip(_POSITIONS[0], _POSITIONS[-1]))
        y += np.interp(positions, _POSITIONS, _DEPTHS_PX)
        return np.stack([self._head_x + positions * self.length_px, y], -1, dtype=np.float32)


def compute_brow_change(
    face: Portrait, visible_alpha: FloatArray, hair_color: FloatArray, blur_px: float
) -> FloatArray:
    """Return the relative change of the skin's RGB that adds brows wherever `visible_alpha` is 0.

    They have the subject's `hair_color`. `blur_px` is the sigma of the photo's blur.
    """
    color_change = _estimate_brow_color(face, hair_color) / (face.measure_skin_color() + 1e-3) - 1
    # The median keeps a scar or a mole from being copied to the other side.
    darkness = np.asarray(cv2.medianBlur(_measure_darkness(face), _MARK_FILTER_PX), np.float32)
    own_opacity = (darkness / max(-float(to_luma(color_change)), 0.1)).clip(max=0.9)
    opacity = np.zeros_like(darkness)
    axes = _get_brow_axes(face.regions)
    for axis, other_axis in (axes, axes[::-1]):
        positions = axis.get_positions(GRID_X[0])
        offsets = GRID_Y - axis.locate_points(positions)[:, 1]
        half_widths = np.interp(positions, _POSITIONS, _HALF_WIDTHS_PX)
        generic = ramp_values(np.abs(offsets) / half_widths, 1.5, 0.2)
        generic *= np.interp(positions, _POSITIONS, _OPACITIES)
        x, y = other_axis.locate_points(positions).T
        points = np.dstack(np.broadcast_arrays(x, y + offsets))
        brow = blend_maps(
            blur_map(generic, max(blur_px, 0.1)),
            np.asarray(cv2.blur(sample_map(own_opacity, points), (7, 1)), np.float32),
            _MIRRORED_WEIGHT * sample_map(visible_alpha, points),
        )
        # The shadows of the nose and the eye socket are not part of a brow.
        opacity += brow * ramp_values(positions, -0.12, 0.04) * ramp_values(offsets, 7, 3)
    return np.asarray(color_change * (opacity * (1 - visible_alpha))[..., None])


def draw_brow_hairs(regions: FaceRegions, scale: int, blur_px: float) -> ImageArray:
    """Return an even layer of hairs around each brow, with `scale` pixels per frame pixel."""
    hairs = np.zeros((scale * GRID_SIZE[1], scale * GRID_SIZE[0]), np.uint8)
    # Unlike Generator, RandomState guarantees the same stream in every numpy version.
    random = np.random.RandomState(0)
    cells = np.indices(_HAIR_GRID_SIZE).reshape(2, -1).T
    axes = _get_brow_axes(regions)
    band_area_px = 1.3 * 2 * _BAND_HALF_WIDTH_PX * sum(abs(axis.length_px) for axis in axes)
    for axis in axes:
        along, across = ((cells + random.uniform(size=cells.shape)) / _HAIR_GRID_SIZE).T
        positions = 1.3 * along - 0.2
        centers = axis.locate_points(positions)
        dx, dy = (axis.locate_points(positions + 0.01) - centers).T
        angles = np.arctan2(dy, np.abs(dx)) - np.interp(positions, _POSITIONS, _HAIR_ANGLES)
        angles += random.normal(0, 0.15, len(angles))
        centers[:, 1] += _BAND_HALF_WIDTH_PX * (2 * across - 1)
        halves = _HAIR_LENGTH_PX / 2 * np.stack([np.sign(dx) * np.cos(angles), np.sin(angles)], -1)
        ends = scale * (np.stack([centers - halves, centers + halves], 1) + 0.5) - 0.5
        lines = list(np.round(16 * ends).astype(np.int32))  # 4 fractional bits.
        cv2.polylines(hairs, lines, False, (255,), max(1, scale // 3), shift=4)
    coverage = cv2.countNonZero(hairs) / (band_area_px * scale**2)
    blurred = cv2.GaussianBlur(hairs, (0, 0), scale * max(_HAIR_BLUR_FRACTION * blur_px, 0.2))
    # The skin shows between the hairs, but in their shadow.
    gain = _HAIR_CONTRAST * MEAN_HAIR_LEVEL / (255 * max(coverage, 0.2))
    return cv2.convertScaleAbs(blurred, alpha=gain, beta=(1 - _HAIR_CONTRAST) * MEAN_HAIR_LEVEL)


def _get_brow_axes(regions: FaceRegions) -> tuple[_BrowAxis, _BrowAxis]:
    left, right = regions.points[landmarks.BROWS].reshape(2, 5, 2)
    return _BrowAxis(left[::-1], -1), _BrowAxis(right, 1)


def _estimate_brow_color(face: Portrait, hair_color: FloatArray) -> FloatArray:
    # Brows are darker than the skin even if the hair is not.
    max_luma = 0.5 * to_luma(face.measure_skin_color())
    color = hair_color * (max_luma / (to_luma(hair_color) + 1e-3)).clip(max=1)
    # The lashes show the color of sparse hair on this skin.
    lids = ramp_values(face.regions.eye_zone_distance, 1, 3)
    lids *= ramp_values(face.regions.feature_distance, 2, 0)
    lash_color = average_map(face.image, lids * np.exp(-8 * to_luma(face.image)))
    lash_gain = np.sqrt((to_luma(color) / (to_luma(lash_color) + 1e-3)).clip(max=1))
    return np.asarray(0.4 * color + 0.6 * lash_gain * lash_color)


def _measure_darkness(portrait: Portrait) -> FloatArray:
    """Return the fraction of the skin's luma that the brows remove."""
    regions, luma = portrait.regions, to_luma(portrait.image)
    skin_luma = interpolate_map(luma, portrait.skin**4 * regions.bare_skin, 4)
    mask = ramp_values(regions.brow_distance, -3, 0) * ramp_values(regions.feature_distance, -4, -8)
    return (0.97 - luma / (skin_luma + 1e-3)).clip(0, 1) * mask * portrait.skin
