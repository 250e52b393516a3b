"""The coarse silhouette of the subject, from the person network and the head masks.

Lengths are in frame pixels, and the constants were chosen by eye.
"""

import cv2
import numpy as np

from engine.arrays import BoolArray, FloatArray, ImageArray
from engine.faces import landmarks
from engine.faces.alignment import (
    EYE_MIDPOINT,
    MARGIN_PX,
    compose_affine,
    create_translation_matrix,
    transform_points,
)
from engine.models.attributes.hair_matte import normalize_masks
from engine.models.attributes.head import EXTENDED_BOX, Head, resample_maps
from engine.rendering.framing import create_canvas, render_original
from engine.rendering.person_masks import get_person_masks
from engine.rendering.portrait_box import select_portrait_box
from engine.studio.grid import Grid
from engine.studio.person_network import MAX_LOGIT, predict_logits
from engine.templates.maps import (
    blend_maps,
    blur_map,
    measure_signed_distance,
    ramp_values,
    select_connected,
)

_VIEW_MARGINS_PX = np.array([-20, -14, 20, 14])
_FOREHEAD_EXTENSION = 0.4  # Of its height above the eyes. The outline ends at the hairline.
_SCALP_Y_PX = 38
_CRANIUM_Y_PX = 80
_CROWN_Y_RANGE_PX = (125, 105)  # Hair loss changes the silhouette above the ears.


def segment_subject(head: Head, grid: Grid) -> FloatArray:
    """Return the logits of the subject, and the skin and hair masks, over `grid`: (H, W, 3)."""
    subject = head.subject
    to_grid = compose_affine(grid.from_frame, subject.face.to_frame)
    image = render_original(create_canvas(subject, to_grid, grid.size))
    box = select_portrait_box(subject.frame.corners)
    # The widest view decides only where the others do not reach.
    views = [(box, 1.0), (box + _VIEW_MARGINS_PX, 0.7), (np.array(grid.box), 0.02)]
    logits = predict_logits(image, grid, views)
    skin_mask, hair_mask = (
        _resample_to_grid(resample_maps(mask, EXTENDED_BOX)[0, 0].float().cpu().numpy(), grid)
        for mask in normalize_masks(head).split(1, dim=1)
    )
    head_mask = skin_mask + hair_mask
    outline = head.dense_landmarks[landmarks.OUTLINE].cpu().numpy()
    uncertainty = blur_map((abs(logits) < 0.8 * MAX_LOGIT).astype(np.float32), 3 * grid.scale)
    logits += _compute_prior(uncertainty, head_mask, outline, grid)
    if subject.neighbors:
        is_neighbor = (get_person_masks(subject).neighbor_distance == 0).astype(np.float32)
        logits -= 3 * MAX_LOGIT * _resample_to_grid(is_neighbor, grid) * (1 - skin_mask)

    is_skull = _create_skull_mask(outline, grid)
    logits[is_skull] = MAX_LOGIT
    # Where the photo shows no outline, a smooth one is the most plausible.
    fine, coarse = (blur_map(logits.clip(-2, 2), sigma * grid.scale) for sigma in (2, 9))
    logits = blend_maps(
        fine, coarse, ramp_values(blur_map(uncertainty, 8 * grid.scale), 0.3, 0.5) * (1 - skin_mask)
    )
    logits[(logits > 0) & ~select_connected(logits > 0, is_skull)] = -MAX_LOGIT
    return np.dstack([logits, skin_mask, hair_mask])


def revise_crown(logits: FloatArray, image: ImageArray, head: Head, grid: Grid) -> FloatArray:
    """Return `logits` without the hair that the result `image`, which covers `grid`, has lost."""
    box = select_portrait_box(head.subject.frame.corners)
    revised = predict_logits(image, grid, [(box, 1.0)])
    revised[_create_skull_mask(head.dense_landmarks[landmarks.OUTLINE].cpu().numpy(), grid)] = (
        MAX_LOGIT
    )
    is_crown = ramp_values(grid.create_frame_points()[..., 1], *_CROWN_Y_RANGE_PX)
    return blend_maps(logits, blur_map(np.minimum(logits, revised), grid.scale), is_crown)


def _compute_prior(
    uncertainty: FloatArray, head_mask: FloatArray, outline: FloatArray, grid: Grid
) -> FloatArray:
    """Return the offset of the network's logits that a single head on shoulders implies."""
    x, y = (grid.create_frame_points() - np.array([outline[:, 0].mean(), 0])).transpose(2, 0, 1)
    is_scalp = (abs(x) < 35) & (abs(y - _SCALP_Y_PX) < 15)
    is_bareheaded = ramp_values(head_mask[is_scalp].sum() / (is_scalp.sum() + 1e-6), 0.3, 0.6)
    # Near a wide undecided area, the network also accepts background.
    is_undecided = (uncertainty > 0.8) & (y > 20) & (y < 190) & (abs(x) < 125)
    doubt = ramp_values(-measure_signed_distance(is_undecided) / grid.scale, 70, 30)
    head_distance_px = -measure_signed_distance(head_mask > 0.35) / grid.scale
    penalty = 2 * MAX_LOGIT * doubt * ramp_values(head_distance_px, 0, 12)
    penalty += (MAX_LOGIT + 1) * ramp_values(head_distance_px, 45, 80) * ramp_values(y, 40, 80)
    shoulder_depth = y - (outline[landmarks.CHIN, 1] - 35 + 0.3 * abs(x))
    penalty *= ramp_values(shoulder_depth, 0, -25)
    is_torso = ramp_values(shoulder_depth, 0, 30) * ramp_values(abs(x), 190, 130)
    # The head masks omit a hat, a turban or a headscarf, and the network may omit it too.
    is_headwear = ramp_values(np.hypot(x, y - _CRANIUM_Y_PX), 64, 48)
    head_prior = (1 - is_bareheaded) * 2 * MAX_LOGIT * is_headwear - is_bareheaded * penalty
    return head_prior + 3 * ramp_values(head_mask, 0.4, 0.9) + 1.2 * is_torso


def _create_skull_mask(outline: FloatArray, grid: Grid) -> BoolArray:
    """Return an area that any head with the face `outline` (N, 2) covers."""
    points = outline.copy()
    points[:, 1] -= _FOREHEAD_EXTENSION * (EYE_MIDPOINT[1] - points[:, 1]).clip(min=0)
    mask = np.zeros(grid.size[::-1], np.uint8)
    cv2.fillPoly(mask, [transform_points(grid.from_frame, points).round().astype(np.int32)], (1,))
    return measure_signed_distance(mask > 0) > 4 * grid.scale


def _resample_to_grid(maps: FloatArray, grid: Grid) -> FloatArray:
    """Return `maps`, which cover the extended frame, on `grid`."""
    matrix = compose_affine(grid.from_frame, create_translation_matrix(-MARGIN_PX, -MARGIN_PX))
    return np.asarray(cv2.warpAffine(maps, matrix, grid.size), np.float32)
