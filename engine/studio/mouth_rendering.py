"""The replacement of an open mouth in a rendered image."""

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import (
    compose_affine,
    compute_covered_box,
    create_translation_matrix,
    get_affine_scale,
    invert_affine,
    transform_points,
)
from engine.studio import lip_warp
from engine.studio.lip_contours import LipContours
from engine.studio.mouth import MouthAnalysis
from engine.studio.teeth import TeethTransfer
from engine.templates.maps import blend_maps, to_luma

# In frame pixels. The margins remove the blurred edges of the teeth.
_UPPER_MARGIN_PX = 0.2
_LOWER_MARGIN_PX = 0.6
_SEAM_TINT = np.array([1.2, 0.85, 0.8])


def render_mouth(
    image: ImageArray,
    to_frame: FloatArray,
    mouth: MouthAnalysis,
    contours: LipContours,
    teeth: TeethTransfer | None,
) -> ImageArray:
    """Return `image` with `teeth`, or with closed lips. `contours` are its lips in the frame."""
    frame_px_per_px = get_affine_scale(to_frame)
    blur_px = float(np.hypot(mouth.blur_px, 0.3 * frame_px_per_px))
    margin_px = min(blur_px, 1.5) * (0.4 if teeth else 0.8)
    source = contours.expand(_UPPER_MARGIN_PX + margin_px / 2, _LOWER_MARGIN_PX + margin_px)
    target = lip_warp.narrow_opening(source, teeth.compute_max_gaps() if teeth else 0)

    rows, columns = _find_region(image, to_frame, source)
    grid = np.mgrid[rows, columns][::-1].transpose(1, 2, 0)
    x, y = transform_points(to_frame, grid).astype(np.float32).transpose(2, 0, 1)
    flow = lip_warp.compute_lip_flow(x, y, source, target)
    source_points = (grid + flow[..., None] * invert_affine(to_frame)[:, 1]).astype(np.float32)
    patch = cv2.remap(image, source_points, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    if teeth:
        colors, alpha = teeth.render_teeth(x, y, target, frame_px_per_px)
    else:
        darkness = min(
            0.6, float(to_luma(mouth.shadow_color) / (to_luma(mouth.lip_color) + 1)) + 0.08
        )
        # Light that scatters through the lips makes the shadow between them more saturated.
        seam_color = darkness * mouth.lip_color
        if mouth.subject.monochrome_tint is None:
            seam_color = seam_color * _SEAM_TINT
        colors = np.minimum(patch, seam_color)
        alpha = lip_warp.compute_seam_alpha(x, y, target, blur_px)
    result = image.copy()
    result[rows, columns] = blend_maps(patch.astype(np.float32), colors, alpha).round().clip(0, 255)
    return result


def _find_region(
    image: ImageArray, to_frame: FloatArray, contours: LipContours
) -> tuple[slice, slice]:
    """Return the rows and columns of `image` that the warp can change."""
    left, top = contours.upper.min(axis=0) - (lip_warp.SIDE_REACH_PX, lip_warp.UPPER_REACH_PX)
    right, bottom = np.add(
        contours.lower.max(axis=0), (lip_warp.SIDE_REACH_PX, lip_warp.LOWER_REACH_PX)
    )
    to_image = compose_affine(invert_affine(to_frame), create_translation_matrix(left, top))
    return compute_covered_box(to_image, (int(right - left), int(bottom - top)), image)
