"""The composite photo: the subject's face, not yet aged, in a template's hair and clothes.

The blend is computed on the grid. Each photo's finer detail is then added back to it.
"""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import (
    FRAME_PX,
    compose_affine,
    create_resize_matrix,
    create_translation_matrix,
    get_affine_scale,
    transform_points,
)
from engine.faces.face import Face
from engine.faces.subject import Subject
from engine.models.attributes.head import Head
from engine.rendering.framing import Canvas, create_canvas, render_original
from engine.templates.blending import Blend, blend_face
from engine.templates.brows import MEAN_HAIR_LEVEL, draw_brow_hairs
from engine.templates.cleaning import render_clean_template
from engine.templates.maps import GRID_ORIGIN, GRID_SIZE, resize_map
from engine.templates.portrait import (
    Portrait,
    create_portrait,
    include_body_skin,
    refine_mattes,
    refine_subject_mattes,
)
from engine.templates.texture import MAX_BLUR_PX, create_color_grain, estimate_missing_blur
from engine.templates.warp import complete_landmarks, compute_template_points

_SCALE_RANGE = (2, 8)  # Pixels per frame pixel: those of the smallest and largest portraits.


class Composite(NamedTuple):
    subject: Subject
    """It has the frame of the original subject, and no other faces."""
    face_alpha: FloatArray
    """The opacity of the original subject's pixels over the frame, (256, 256)."""


def compose_subject(
    head: Head,
    template_head: Head,
    grow_points: Callable[[FloatArray], FloatArray],
    mean_shape: FloatArray,
    hair_color: FloatArray,
    *,
    keeps_hair_color: bool,
) -> Composite:
    """Return the face of `head` in the photo of `template_head`.

    `grow_points` moves frame points (N, 2) as aging to the template's age does. `mean_shape` is the
    dense landmarks of a generic face. The template's hair gets `hair_color`, the subject's RGB, if
    `keeps_hair_color`.
    """
    subject = head.subject
    scale = int(np.clip(np.ceil(1 / get_affine_scale(subject.face.to_frame) - 0.2), *_SCALE_RANGE))
    face_pixels = render_original(_create_grid_canvas(subject, scale))
    face = refine_subject_mattes(create_portrait(head, _reduce_to_grid(face_pixels)))
    template_canvas = _create_grid_canvas(template_head.subject, scale)
    template_pixels = render_clean_template(template_head, template_canvas)
    template = create_portrait(template_head, _reduce_to_grid(template_pixels))
    template = refine_mattes(include_body_skin(template))

    def grow_grid_points(points: FloatArray) -> FloatArray:
        return grow_points(points + GRID_ORIGIN) - GRID_ORIGIN

    face = complete_landmarks(face, mean_shape, grow_grid_points)
    points = compute_template_points(face, template, grow_grid_points)
    # Grain misleads the estimate from edges, and an expression misleads the one from contrast.
    edge_blur_px = max(head.blur_px**2 - template_head.blur_px**2, 0) ** 0.5
    blur_px = (min(edge_blur_px, MAX_BLUR_PX) + estimate_missing_blur(face, template)) / 2
    template_pixels = _warp_pixels(template_pixels, points, scale, blur_px)
    template = template.warp(points, _reduce_to_grid(template_pixels), face.regions, blur_px)
    blend = blend_face(face, template, hair_color, blur_px, keeps_hair_color=keeps_hair_color)
    grain = _measure_grain(face, face_pixels, template_pixels, scale)
    detail = _create_luma_detail(blend, template_pixels, face, scale, head.blur_px)
    pixels = _restore_detail(blend, face_pixels, detail, grain)
    landmarks = transform_points(_get_photo_to_grid(subject, scale), subject.face.landmarks)
    left, top = (-GRID_ORIGIN).astype(int)
    return Composite(
        Subject(pixels, Face(landmarks), files=subject.files),
        blend.unchanged_alpha[top : top + FRAME_PX, left : left + FRAME_PX],
    )


def _get_photo_to_grid(subject: Subject, scale: int) -> FloatArray:
    frame_to_grid = create_translation_matrix(*-GRID_ORIGIN)
    to_grid = compose_affine(create_resize_matrix(scale, scale), frame_to_grid)
    return compose_affine(to_grid, subject.face.to_frame)


def _create_grid_canvas(subject: Subject, scale: int) -> Canvas:
    size = scale * GRID_SIZE[0], scale * GRID_SIZE[1]
    return create_canvas(subject, _get_photo_to_grid(subject, scale), size, blur_other_faces=True)


def _reduce_to_grid(pixels: ImageArray) -> FloatArray:
    return resize_map(pixels, GRID_SIZE) / 255


def _warp_pixels(pixels: ImageArray, points: FloatArray, scale: int, blur_px: float) -> ImageArray:
    fine_points = resize_map(scale * points + (scale - 1) / 2, pixels.shape[1::-1])
    warped = cv2.remap(pixels, fine_points, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return cv2.GaussianBlur(warped, (0, 0), scale * blur_px) if blur_px else warped


def _measure_grain(
    face: Portrait, face_pixels: ImageArray, template_pixels: ImageArray, scale: int
) -> FloatArray:
    is_flat = (face.regions.cheeks * face.valid > 0.5).repeat(scale, 0).repeat(scale, 1)
    left, top, width, height = cv2.boundingRect(is_flat.astype(np.uint8))
    box = np.s_[top : top + max(height, 1), left : left + max(width, 1)]
    face_cheeks, template_cheeks = (
        each[box].astype(np.float32) for each in (face_pixels, template_pixels)
    )
    # Most of the template's own texture is erased from the forehead, where a mismatch shows most.
    return create_color_grain(face_cheeks, 0.3 * template_cheeks, is_flat[box], scale)


def _create_luma_detail(
    blend: Blend, template_pixels: ImageArray, face: Portrait, scale: int, blur_px: float
) -> FloatArray:
    """Return the template's detail and the hairs of the drawn brows, in 8-bit levels."""
    size = template_pixels.shape[1::-1]
    template_luma = cv2.cvtColor(template_pixels, cv2.COLOR_RGB2GRAY)
    detail = _extract_detail(template_luma) * resize_map(blend.template_gain, size)
    hairs = draw_brow_hairs(face.regions, scale, blur_px) - np.float32(MEAN_HAIR_LEVEL)
    detail += hairs * resize_map(255 / MEAN_HAIR_LEVEL * blend.brow_gain, size)
    return detail


def _restore_detail(
    blend: Blend, face_pixels: ImageArray, luma_detail: FloatArray, grain: FloatArray
) -> ImageArray:
    """Return `blend` at the photos' size, with its details and the tiled `grain`."""
    size = width, height = face_pixels.shape[1], face_pixels.shape[0]
    face_gain = resize_map(blend.face_gain, size)
    grain_gain = resize_map(blend.grain_gain, size)
    result = np.empty_like(face_pixels)
    for channel in range(3):  # One at a time, which bounds the memory use.
        values = resize_map(255 * blend.image[..., channel], size) + luma_detail
        values += face_gain * _extract_detail(face_pixels[..., channel])
        padding = (0, height - len(grain)), (0, width - len(grain))
        values += grain_gain * np.pad(grain[..., channel], padding, "wrap")
        result[..., channel] = values.clip(0, 255, out=values).round(out=values)
    return result


def _extract_detail(channel: ImageArray) -> FloatArray:
    """Return the part of `channel` that is finer than the grid."""
    return channel - resize_map(resize_map(channel, GRID_SIZE), channel.shape[::-1])
