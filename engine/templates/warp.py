"""The warp that gives a template the proportions of the subject's face."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from engine.arrays import FloatArray
from engine.faces import landmarks
from engine.templates.maps import (
    GRID_SIZE,
    GRID_X,
    GRID_Y,
    blur_map,
    measure_signed_distance,
    ramp_values,
    resize_map,
    sample_map,
)
from engine.templates.portrait import Portrait
from engine.templates.regions import FaceRegions

_CELL_PX = 4
_SEARCH_DEPTH_PX = 14
# The least offset of the outline's landmarks, and the greatest of each. A ray from the jaw crosses
# the neck, which must not widen the subject's face. The template's neck is narrowed to that face.
_FACE_SNAP_RANGE_PX = (-3, (7,) * 6 + (2,) * 7 + (7,) * 5)
_TEMPLATE_SNAP_RANGE_PX = (-12, (7,) * 6 + (14,) + (7,) * 5 + (14,) + (7,) * 5)
# The features only keep the template's own under the subject's, so they need not match exactly.
_FEATURE_LANDMARKS = [
    *(48, 50, 52, 53, 55, 57),  # The brows.
    *(32, 44),  # The outer corners of the eyes.
    landmarks.LEFT_IRIS,
    landmarks.RIGHT_IRIS,
    landmarks.NOSE_TIP,
    landmarks.MOUTH_LEFT,
    landmarks.MOUTH_RIGHT,
]
_OUTLINE_SMOOTHING = 30
_FEATURE_SMOOTHING = 300
_HAIRLINE_SMOOTHING = 200
_BORDER_SMOOTHING = 300
_MISSING_SMOOTHING = 1e8
_MIN_BORDER_DISTANCE_PX = 55
_FOREHEAD_LANDMARKS = [16, 17, 0, 1, 2]
_GENERIC_HAIRLINE_PX = np.array([4, 18, 21, 18, 4])  # The distance beyond each of those landmarks.
_MAX_EXTRA_FOREHEAD_PX = 8
_HAIRLINE_SEARCH_RANGE_PX = (-20, 44)
_HAIRLINE_SHIFT_RANGE_PX = (-9, 12)  # Outward. A larger shift would change the hairstyle.


def compute_template_points(
    face: Portrait, template: Portrait, grow_points: Callable[[FloatArray], FloatArray]
) -> FloatArray:
    """Return the template's pixel to show at each pixel of the subject's photo, (H, W, 2).

    `grow_points` moves points (N, 2) as aging to the template's age does. The result includes the
    inverse of that growth, so the template has its own proportions again once the photo is aged.
    All coordinates are in grid pixels.
    """
    indices = np.r_[landmarks.OUTLINE, _FEATURE_LANDMARKS]
    smoothing = np.where(indices < landmarks.OUTLINE.stop, _OUTLINE_SMOOTHING, _FEATURE_SMOOTHING)
    smoothing[_FOREHEAD_LANDMARKS] = _HAIRLINE_SMOOTHING
    # The subject's hair is removed, so it barely narrows the face. The template's is moved aside.
    anchors = grow_points(_snap_outline(face, *_FACE_SNAP_RANGE_PX)[indices])
    template_points = _snap_outline(template, *_TEMPLATE_SNAP_RANGE_PX)[indices]
    anchors[_FOREHEAD_LANDMARKS], template_points[_FOREHEAD_LANDMARKS] = _match_hairlines(
        face, template, grow_points
    )
    offsets = template_points - anchors
    border = _locate_border(template)
    anchors = np.vstack([anchors, border])
    offsets = np.vstack([offsets, np.zeros_like(border)])

    pixels = np.dstack([GRID_X, GRID_Y])
    cells = resize_map(pixels, [side // _CELL_PX for side in GRID_SIZE])
    grown = grow_points(cells.reshape(-1, 2))
    smoothing = np.pad(smoothing, (0, len(border)), constant_values=_BORDER_SMOOTHING)
    targets = grown + interpolate_thin_plate(anchors, offsets, smoothing, grown)
    flow = (targets.reshape(cells.shape) - cells).astype(np.float32)
    return np.asarray(pixels + resize_map(flow, GRID_SIZE))


def _locate_border(template: Portrait) -> FloatArray:
    """Return 8 points to hold still, so that the template's edge stays outside the portrait."""
    left, top, width, height = cv2.boundingRect((template.valid > 0.5).astype(np.uint8))
    outline = template.regions.points[landmarks.OUTLINE]
    start = np.minimum((left, top), outline.min(axis=0) - _MIN_BORDER_DISTANCE_PX)
    stop = np.maximum((left + width, top + height), outline.max(axis=0) + _MIN_BORDER_DISTANCE_PX)
    fractions = np.array([(x, y) for x in (0, 0.5, 1) for y in (0, 0.5, 1) if not x == y == 0.5])
    return np.asarray(start + fractions * (stop - start))


def complete_landmarks(
    face: Portrait, mean_shape: FloatArray, grow_points: Callable[[FloatArray], FloatArray]
) -> Portrait:
    """Return `face` with generic landmarks where its own are outside its photo.

    `mean_shape` (75, 2) is an adult's, and is fitted to the other landmarks once they have grown.
    """
    points = face.regions.points
    edge_distance = measure_signed_distance(face.valid > 0.5)
    distances = sample_map(edge_distance, points[None].astype(np.float32))[0]
    is_missing = ramp_values(distances, 6, 0)
    grown = grow_points(points)
    smoothing = np.where(is_missing > 0, _MISSING_SMOOTHING, _FEATURE_SMOOTHING)
    offsets = interpolate_thin_plate(mean_shape, grown, smoothing, mean_shape) - grown
    points = points + offsets * is_missing[:, None]
    return replace(face, regions=FaceRegions(points, face.regions.attributes))


def _match_hairlines(
    face: Portrait, template: Portrait, grow_points: Callable[[FloatArray], FloatArray]
) -> tuple[FloatArray, FloatArray]:
    """Return points (5, 2) on the grown subject's hairline, and the template's to show there.

    A hairline below the generic one is taken to be a fringe, which hides the real one.
    """
    outline, normals = (each[_FOREHEAD_LANDMARKS] for each in _get_outline(face))
    hairline = outline + _measure_hairline(face)[0][:, None] * normals
    outline = grow_points(outline)
    heights = ((grow_points(hairline) - outline) * normals).sum(axis=1)
    heights = heights.clip(_GENERIC_HAIRLINE_PX, _GENERIC_HAIRLINE_PX + _MAX_EXTRA_FOREHEAD_PX)
    template_heights, has_hair = _measure_hairline(template)
    shifts = (heights - template_heights).clip(*_HAIRLINE_SHIFT_RANGE_PX) * has_hair
    # Separate shifts would dent the skull.
    shifts = np.convolve(np.pad(shifts, 1, "edge"), (0.25, 0.5, 0.25), "valid")
    template_outline, template_normals = (
        each[_FOREHEAD_LANDMARKS] for each in _get_outline(template)
    )
    return (
        outline + heights[:, None] * normals,
        template_outline + (heights - shifts)[:, None] * template_normals,
    )


def _measure_hairline(portrait: Portrait) -> tuple[FloatArray, FloatArray]:
    """Return how far the skin extends beyond the forehead's landmarks, and 1 if hair ends it."""
    rays = _create_rays(portrait, *_HAIRLINE_SEARCH_RANGE_PX)[_FOREHEAD_LANDMARKS]
    coverage = np.minimum.accumulate(sample_map(blur_map(portrait.skin, 3), rays), axis=1)
    hair_depths = sample_map(portrait.hair, rays).sum(axis=1)
    return coverage.sum(axis=1) + _HAIRLINE_SEARCH_RANGE_PX[0], ramp_values(hair_depths, 3, 10)


def _snap_outline(
    portrait: Portrait, min_offset_px: int, max_offsets_px: tuple[int, ...]
) -> FloatArray:
    """Return the landmarks, with the cheeks and jaw moved to the edge of the skin if it is near."""
    rays = _create_rays(portrait, -_SEARCH_DEPTH_PX, max(max_offsets_px))
    last_steps = np.add(max_offsets_px, _SEARCH_DEPTH_PX - 1)[:, None]
    is_searched = np.arange(rays.shape[1]) <= last_steps
    coverage = sample_map(blur_map(portrait.skin, 1.5), rays)
    offsets = (coverage.sum(axis=1, where=is_searched) - _SEARCH_DEPTH_PX).clip(min=min_offset_px)
    # Skin that continues is an ear or the neck.
    offsets *= ramp_values(np.take_along_axis(coverage, last_steps, 1)[:, 0], 0.8, 0.3)
    offsets *= sample_map(portrait.valid, rays).min(axis=1, where=is_searched, initial=1)
    offsets[_FOREHEAD_LANDMARKS[1:-1]] = 0
    offsets = (2 * offsets + np.roll(offsets, 1) + np.roll(offsets, -1)) / 4
    points = portrait.regions.points.copy()
    points[landmarks.OUTLINE] += offsets[:, None] * _get_outline(portrait)[1]
    return points


def _create_rays(portrait: Portrait, start_px: int, stop_px: int) -> FloatArray:
    """Return points (18, N, 2), a pixel apart, along the normals of the outline."""
    outline, normals = _get_outline(portrait)
    steps = np.arange(start_px, stop_px) + 0.5
    return (outline[:, None] + steps[:, None] * normals[:, None]).astype(np.float32)


def _get_outline(portrait: Portrait) -> tuple[FloatArray, FloatArray]:
    """Return the landmarks of the outline and their outward unit normals, (18, 2)."""
    outline = portrait.regions.points[landmarks.OUTLINE]
    tangents = np.roll(outline, -1, axis=0) - np.roll(outline, 1, axis=0)
    lengths = np.linalg.norm(tangents, axis=1, keepdims=True)
    return outline, tangents[:, ::-1] * (1, -1) / (lengths + 1e-6)


def interpolate_thin_plate(
    anchors: FloatArray, values: FloatArray, smoothing: FloatArray, points: FloatArray
) -> FloatArray:
    """Return the thin-plate spline through `values` (N, C) at `anchors` (N, 2), at `points`.

    `smoothing` (N,) is 0 for an anchor that the spline passes through exactly.
    """

    def evaluate_basis(positions: FloatArray) -> FloatArray:
        squared = np.square(positions[:, None] - anchors).sum(axis=2)
        kernel = squared * np.log(squared + 1e-9) / 2
        return np.column_stack([kernel, np.ones(len(positions)), positions])

    rows = evaluate_basis(anchors)
    constraints = np.pad(rows[:, -3:].T, ((0, 0), (0, 3)))
    matrix = np.vstack([rows, constraints]) + np.diag(np.pad(smoothing, (0, 3)))
    coefficients = np.linalg.solve(matrix, np.pad(values, ((0, 3), (0, 0))))
    return np.asarray(evaluate_basis(points) @ coefficients)
