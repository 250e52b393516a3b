"""The heal brush, which removes scratches, creases and dust. This module imports no torch."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from engine.arrays import ImageArray
from engine.faces.alignment import create_translation_matrix
from engine.retouching.patch_filling import CONTEXT_WIDTH, fill_hole
from engine.retouching.stroke_masks import compute_stroke_box, draw_stroke_mask
from engine.retouching.strokes import Stroke

# In brush radii.
_CELL_SIZE = 3
_SEARCH_DISTANCE = 6
_DETECTION_CELL_SIZE = 60
_MEDIAN_RADIUS = 2
_DEFECT_MARGIN = 0.2
_MIN_UNIT_PX = 3
_MAX_MEDIAN_RADIUS_PX = 100  # OpenCV's 16-bit histograms overflow above 127.
_MIN_STRUCTURE_LEVELS = 6  # The local mean deviation at an eye or a lip. Skin has less.
_DEFECT_FRACTION = 0.35  # Of the defect's peak contrast.


def heal_strokes(photo: ImageArray, strokes: Sequence[Stroke]) -> ImageArray:
    """Return `photo` with `strokes` healed in order. Pixels away from them keep their values."""
    result = photo.copy() if strokes else photo
    for stroke in strokes:
        _heal_stroke(result, stroke)
    return result


def _heal_stroke(photo: ImageArray, stroke: Stroke) -> None:
    unit_px = max(stroke.radius, _MIN_UNIT_PX)
    margin_px = round((CONTEXT_WIDTH + _SEARCH_DISTANCE) * unit_px)
    rows, columns = compute_stroke_box(stroke, margin_px, photo)
    image = photo[rows, columns]
    if not image.size:
        return
    to_image = create_translation_matrix(-columns.start, -rows.start)
    mask = draw_stroke_mask([stroke], to_image, (image.shape[1], image.shape[0]))
    for area, cell in _iterate_cells(mask, round(_DETECTION_CELL_SIZE * unit_px), margin_px):
        mask[area][cell] = _narrow_mask(image[area], mask[area], unit_px)[cell]
    for area, cell in _iterate_cells(mask, round(_CELL_SIZE * unit_px), margin_px):
        hole = np.zeros_like(mask[area])
        hole[cell] = mask[area][cell]
        fill_hole(image[area], mask[area], hole, unit_px)
        mask[area][cell] = 0


def _iterate_cells(
    mask: ImageArray, cell_px: int, margin_px: int
) -> Iterator[tuple[tuple[slice, slice], tuple[slice, slice]]]:
    """For each square with a nonzero pixel, yield its padded area, and its slices in that area."""
    left, top, width, height = cv2.boundingRect(mask)
    for y in range(top, top + height, cell_px):
        column_maxima = mask[y : y + cell_px, left : left + width].max(axis=0)
        for index in np.unique(np.flatnonzero(column_maxima) // cell_px).tolist():
            x = left + index * cell_px
            area_top, area_left = max(y - margin_px, 0), max(x - margin_px, 0)
            area = np.s_[area_top : y + cell_px + margin_px, area_left : x + cell_px + margin_px]
            row, column = y - area_top, x - area_left
            yield area, np.s_[row : row + cell_px, column : column + cell_px]


def _narrow_mask(image: ImageArray, mask: ImageArray, unit_px: float) -> ImageArray:
    """Return `mask` reduced to the defect where it crosses a detailed feature, such as an eye.

    On smooth skin it is unchanged, because a faint remnant of the defect would show there.
    """
    luma = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    kernel_px = 2 * min(round(_MEDIAN_RADIUS * unit_px), _MAX_MEDIAN_RADIUS_PX) + 1
    residual = luma.astype(np.float32) - cv2.medianBlur(luma, kernel_px)
    low, high = np.percentile(residual[mask > 0], (8, 92))
    peak = high if high > -low else low  # A defect is either lighter or darker.
    is_defect = (residual * peak >= _DEFECT_FRACTION * peak**2).astype(np.uint8) & mask
    margin_px = max(1, round(_DEFECT_MARGIN * unit_px))
    element = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * margin_px + 1,) * 2)
    is_defect = cv2.dilate(is_defect, element)
    deviation_sum, weight_sum = (
        cv2.blur(values * (1 - is_defect), (kernel_px, kernel_px))
        for values in (abs(residual), np.ones_like(residual))
    )
    is_smooth = deviation_sum <= _MIN_STRUCTURE_LEVELS * weight_sum
    return np.asarray(mask & (is_defect | is_smooth))
