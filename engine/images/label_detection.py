"""Detection of the disclaimer in an image, in any language, scale and angle, mirrored or not.

Results, posters and the window all draw it light on dark, the window in a system font. Each
level of an image pyramid is searched for lines of light text that are about 6 to 20 px high, and
each line is correlated with templates of the sentence.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import ImageFont

from engine.arrays import FloatArray, ImageArray
from engine.images.label_band import DISCLAIMER, INTERNAL_MARK, split_disclaimer
from engine.images.text_raster import RASTER_FONT_PX, rasterize_line, rasterize_runs
from engine.languages import LANGUAGE_CODES, translate_phrase

_MAX_SEARCH_PIXEL_COUNT = 4_000_000
_MAX_THUMBNAIL_PIXEL_COUNT = 100_000  # A smaller image is enlarged, since its text may be tiny.
_DIRECTION_COUNT = 12  # With fewer, the thin baseline of Arabic is lost between two directions.
_MIN_LINE_LENGTH_PX = 75
_MAX_LINE_THICKNESS_PX = 14
_MAX_STROKE_WIDTH_PX = 7
_MAX_WORD_GAP_PX = 9
_MIN_RUN_PX = 17
_MIN_CONTRAST = 24  # In 8-bit levels.
_MAX_BACKGROUND_NOISE = 0.2  # A standard deviation, as a fraction of the contrast of the line.
_FONT_THICKNESS_RANGE = (0.25, 0.9)  # Of a line, as a fraction of its font size.

_PUNCTUATION = ".,\u060c\u3002\uff0c"
_TEMPLATE_FONT_PX = 10
_TEMPLATE_HEIGHT_PX = 11
_SEGMENT_WIDTH_PX = 26
_MAX_SHIFT_RATIO = 0.03  # Of the length of the line. Glyph widths differ between fonts.
_MIN_CORRELATION = 0.6  # Unrelated text scores below 0.5, and the sentence 0.65 to 0.9.


@dataclass(frozen=True, eq=False)
class _TextLine:
    """A candidate line of text, in pixels of its pyramid level."""

    center: FloatArray
    direction: FloatArray
    """A unit vector along the line. The text may read either way."""
    length_px: float
    thickness_px: float
    """About the height of a lower-case x."""


def has_label_band(photo: ImageArray) -> bool:
    """Return whether `photo` shows a disclaimer, or a wrapped line of one, light on dark."""
    return any(score > _MIN_CORRELATION for score in _score_text_lines(photo))


def _score_text_lines(photo: ImageArray) -> Iterator[float]:
    gray = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    while gray.size > 4 * _MAX_SEARCH_PIXEL_COUNT and min(gray.shape) > 1:
        gray = _halve_image(gray)
    if gray.size <= _MAX_THUMBNAIL_PIXEL_COUNT:
        gray = cv2.resize(gray, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    elif gray.size > _MAX_SEARCH_PIXEL_COUNT:
        scale = math.sqrt(_MAX_SEARCH_PIXEL_COUNT / gray.size)
        gray = cv2.resize(gray, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR)
    while max(gray.shape) >= _MIN_LINE_LENGTH_PX and min(gray.shape) >= _TEMPLATE_HEIGHT_PX:
        for line in _find_text_lines(gray):
            for template in get_label_templates():
                yield _correlate_line(gray, line, template)
        gray = _halve_image(gray)


def _halve_image(gray: ImageArray) -> ImageArray:
    return cv2.resize(gray, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _find_text_lines(gray: ImageArray) -> Iterator[_TextLine]:
    mask, rows, columns = _compact_mask(_compute_stroke_mask(gray))
    if not mask.size:
        return
    for index in range(_DIRECTION_COUNT):
        angle = math.pi * index / _DIRECTION_COUNT
        # A line across the text, such as the gap between a poster's portraits, would lengthen it.
        letters = _filter_along(mask, cv2.MORPH_TOPHAT, _MIN_RUN_PX, angle + math.pi / 2)
        joined = _filter_along(letters, cv2.MORPH_CLOSE, _MAX_WORD_GAP_PX, angle)
        # Opening removes the ascenders and descenders, which can touch the adjacent lines.
        runs = _filter_along(joined, cv2.MORPH_OPEN, _MIN_RUN_PX, angle)
        contours, _ = cv2.findContours(runs, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        for contour in contours:
            # The outline of a line has more points than the line is long, at any angle.
            if len(contour) <= _MIN_LINE_LENGTH_PX:
                continue
            points = np.asarray(contour, np.intp)
            line = _fit_text_line(np.dstack([columns[points[..., 0]], rows[points[..., 1]]]))
            if line and _has_plain_background(gray, line):
                yield line


def _compute_stroke_mask(gray: ImageArray) -> ImageArray:
    """Return the mask of thin light features on a dark background."""
    kernel = np.ones((_MAX_STROKE_WIDTH_PX, _MAX_STROKE_WIDTH_PX), np.uint8)
    background = cv2.morphologyEx(gray, cv2.MORPH_OPEN, kernel)
    contrast = cv2.subtract(gray, background)
    half_peak = cv2.convertScaleAbs(cv2.dilate(contrast, kernel), alpha=0.4)
    floor = cv2.convertScaleAbs(background, alpha=0.4, beta=_MIN_CONTRAST)
    return cv2.compare(contrast, cv2.max(half_peak, floor), cv2.CMP_GT)


def _compact_mask(mask: ImageArray) -> tuple[ImageArray, np.ndarray, np.ndarray]:
    """Return the rows and columns of `mask` that a line of text may cross, and their indices.

    The filters join no strokes that are over a word gap apart, so they give the same lines on it.
    """
    clusters = cv2.dilate(mask, np.ones((_MAX_WORD_GAP_PX, _MAX_WORD_GAP_PX), np.uint8))
    contours, _ = cv2.findContours(clusters, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    long_contours = list(filter(_is_long_enough, contours))
    has_row, has_column = (np.zeros(length, bool) for length in mask.shape)
    for left, top, width, height in map(cv2.boundingRect, long_contours):
        # An empty row and column on each side keep the clusters apart.
        has_row[max(0, top - 1) : top + height + 1] = True
        has_column[max(0, left - 1) : left + width + 1] = True
    long_clusters = cv2.drawContours(np.zeros_like(mask), long_contours, -1, (255,), cv2.FILLED)
    rows, columns = (np.flatnonzero(used).astype(np.int32) for used in (has_row, has_column))
    return (mask[rows] & long_clusters[rows]).take(columns, axis=1), rows, columns


def _is_long_enough(contour: np.ndarray) -> bool:
    return math.hypot(*cv2.boundingRect(contour)[2:]) >= _MIN_LINE_LENGTH_PX


def _filter_along(mask: ImageArray, operation: int, length_px: int, angle: float) -> ImageArray:
    """Return the morphological `operation` of `mask`, with a line at `angle` radians as kernel."""
    return cv2.morphologyEx(mask, operation, _get_line_kernel(length_px, angle))


@cache
def _get_line_kernel(length_px: int, angle: float) -> ImageArray:
    radius = length_px // 2
    x, y = round(radius * math.cos(angle)), round(radius * math.sin(angle))
    steps = np.linspace(-1, 1, 2 * max(abs(x), abs(y)) + 1)
    kernel = np.zeros((2 * abs(y) + 1, 2 * abs(x) + 1), np.uint8)
    kernel[np.rint(steps * y).astype(int) + abs(y), np.rint(steps * x).astype(int) + abs(x)] = 1
    return kernel


def _fit_text_line(contour: np.ndarray) -> _TextLine | None:
    if not _is_long_enough(contour):
        return None
    moments = cv2.moments(contour)
    if not moments["m00"]:
        return None
    angle = math.atan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    direction = np.array([math.cos(angle), math.sin(angle)])
    centroid = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    offsets = (contour[:, 0] - centroid) @ direction
    length_px = float(np.ptp(offsets)) + 1
    thickness_px = moments["m00"] / length_px + 1
    if thickness_px > _MAX_LINE_THICKNESS_PX:
        return None
    center = centroid + direction * (offsets.min() + offsets.max()) / 2
    return _TextLine(center, direction, length_px, thickness_px)


def _has_plain_background(gray: ImageArray, line: _TextLine) -> bool:
    """Return whether a uniform dark row lies on each side of `line`, unlike in foliage or hair."""
    strip = _sample_strip(gray, line, (96, 13), (line.length_px / 96, line.thickness_px / 4))
    means = strip.mean(axis=1)
    darkest_rows = [means[:4].argmin(), 9 + means[9:].argmin()]
    contrast = means[5:8].mean() - means[darkest_rows].mean()
    return bool(strip[darkest_rows].std(axis=1).mean() < _MAX_BACKGROUND_NOISE * contrast)


def _sample_strip(
    gray: ImageArray, line: _TextLine, size: tuple[int, int], pitch_px: tuple[float, float]
) -> ImageArray:
    """Return a horizontal image of `line`. `size` and `pitch_px` are (along, across)."""
    x, y = line.direction
    linear = np.array([[x, -y], [y, x]]) * pitch_px
    matrix = np.column_stack([linear, line.center - linear @ (np.array(size) - 1) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(gray, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _correlate_line(gray: ImageArray, line: _TextLine, template: FloatArray) -> float:
    """Return the mean correlation of the weakest segments of `template`, each at its best shift."""
    segment_count = len(template)
    width = segment_count * _SEGMENT_WIDTH_PX
    scale = line.length_px / width
    min_ratio, max_ratio = _FONT_THICKNESS_RANGE
    if not min_ratio < line.thickness_px / (scale * _TEMPLATE_FONT_PX) < max_ratio:
        return 0.0
    # The margins allow for shifts: 1 px up or down, and _MAX_SHIFT_RATIO along the line.
    strip_width = width + 2 * round(_MAX_SHIFT_RATIO * width)
    # Sampled at twice the size, because warpAffine does not average when it shrinks.
    size = (2 * strip_width, 2 * (_TEMPLATE_HEIGHT_PX + 2))
    strip = _sample_strip(gray, line, size, (scale / 2, scale / 2))
    windows = sliding_window_view(_smooth_strip(_halve_image(strip)), (_TEMPLATE_HEIGHT_PX, width))
    segments = _normalize_segments(windows).reshape(-1, segment_count, template.shape[1])
    correlations = segments.swapaxes(0, 1) @ template  # Shape (segments, shifts, reflections).
    # The mean of every segment would accept another sentence that shares most of its letters.
    weakest = np.sort(correlations.max(axis=1), axis=0)[: max(2, segment_count // 3)]
    return float(weakest.mean(axis=0).max())


def _smooth_strip(strip: ImageArray) -> FloatArray:
    return np.asarray(cv2.GaussianBlur(strip.astype(np.float32), (5, 5), 0.8), np.float32)


def _normalize_segments(strips: FloatArray) -> FloatArray:
    """Return (..., height, width) as unit vectors of shape (..., segments, features)."""
    segments = strips.reshape(*strips.shape[:-1], -1, _SEGMENT_WIDTH_PX).swapaxes(-3, -2)
    # Subtract the row means: the vertical density profile is similar for any line of text.
    centered = segments - segments.mean(axis=-1, keepdims=True)
    vectors = centered.reshape(*centered.shape[:-2], -1)
    norms: FloatArray = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / (norms + 1))  # A blank segment has a norm of 0.


@cache
def get_label_templates() -> list[FloatArray]:
    """Return a template for each line that a disclaimer can occupy."""
    disclaimers = [translate_phrase("disclaimer", language) for language in LANGUAGE_CODES]
    lines = [*disclaimers, *(split_disclaimer(disclaimer)[0] for disclaimer in disclaimers)]
    rasters = [rasterize_line(line.rstrip(_PUNCTUATION)) for line in lines]
    # Releases up to 0.3.0 drew it in Pillow's default font, and wrapped it at any word.
    font = ImageFont.load_default(RASTER_FONT_PX)
    words = DISCLAIMER.split()
    # "Computer-generated" alone is too common a phrase.
    word_ranges = ((0, 5), (0, 4), (0, 3), (0, 2), (1, 5), (1, 4))
    lines = [" ".join(words[start:stop]) for start, stop in word_ranges]
    lines.append(f"{INTERNAL_MARK}. {DISCLAIMER}")
    rasters += [rasterize_runs([(line.rstrip(_PUNCTUATION), font)]) for line in lines]
    return [_create_template(raster) for raster in rasters]


def _create_template(line: ImageArray) -> FloatArray:
    """Return the normalized segments of `line` in 4 reflections, shape (segments, features, 4)."""
    raster = np.pad(line, ((RASTER_FONT_PX,) * 2, (0, 0)))
    left, _, width, _ = cv2.boundingRect(raster)
    segment_count = round(width / RASTER_FONT_PX * _TEMPLATE_FONT_PX / _SEGMENT_WIDTH_PX)
    size = (segment_count * _SEGMENT_WIDTH_PX, _TEMPLATE_HEIGHT_PX)
    height = round(size[1] * width / size[0])
    top = round(cv2.moments(raster)["m01"] / raster.sum() - height / 2)
    crop = raster[top : top + height, left : left + width]
    strip = _smooth_strip(cv2.resize(crop, size, interpolation=cv2.INTER_AREA))
    reflections = np.stack([strip, strip[::-1], strip[:, ::-1], strip[::-1, ::-1]])
    return _normalize_segments(reflections).transpose(1, 2, 0).copy()
