"""The crop and resolution of a rendered image. Only a subject with neighbors needs torch."""

from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from engine.arrays import BoolArray, FloatArray, ImageArray
from engine.faces.alignment import (
    MARGIN_PX,
    compose_affine,
    create_resize_matrix,
    create_translation_matrix,
    create_valid_mask,
    crop_warp_source,
    get_affine_scale,
    get_corners,
    invert_affine,
    transform_points,
)
from engine.faces.face import Face
from engine.faces.subject import Subject
from engine.rendering.face_blurring import blur_faces
from engine.rendering.outpainting import outpaint_image
from engine.rendering.portrait_box import select_portrait_box
from engine.templates.parameters import Template

Framing = Literal["portrait", "photo"]

_PORTRAIT_WIDTH_RANGE_PX = (600, 2400)
_LETTERBOX_LEVEL = 24
_MAX_FLOW_PX = 24  # In frame pixels. The source is padded by this much around the canvas.


@dataclass(frozen=True, eq=False)
class Canvas:
    """The pixel grid of a rendered image, and the part of the photo that it samples."""

    size: tuple[int, int]
    """Width and height."""
    source: ImageArray
    to_source: FloatArray
    """The affine matrix from canvas pixels to `source` pixels."""
    to_frame: FloatArray
    """The affine matrix from canvas pixels to frame pixels."""
    neighbor_distance: FloatArray | None = None
    """`PersonMasks.neighbor_distance`, or None if the subject has no neighbors."""
    is_outpainted: bool = True
    """False replicates the photo's border instead, as the verification of older pins requires."""
    original_box: FloatArray | None = None
    """If set, `render_original` letterboxes the photo to this box, in frame pixels."""


def create_framed_canvas(
    subject: Subject,
    framing: Framing,
    max_side_px: int | None = None,
    *,
    template: Template | None = None,
) -> Canvas:
    """Return the canvas for `framing`, downscaled if its longer side exceeds `max_side_px`.

    With a `template`, it is always a portrait, and fits the template instead of the photo.
    """
    if framing == "portrait" or template:
        box = select_portrait_box(subject.frame.corners)
        if template is None:
            return create_portrait_canvas(subject, box, max_side_px)
        template_box = select_portrait_box(template.frame_corners)
        # Outpainting a tight photo to the template's shoulders would show mostly blur.
        return replace(create_portrait_canvas(subject, template_box, max_side_px), original_box=box)
    photo_size = subject.photo.shape[1], subject.photo.shape[0]
    to_canvas, size = _limit_size(create_translation_matrix(0, 0), photo_size, max_side_px)
    # Rounding can leave the last row or column of a downscaled canvas outside the photo.
    return replace(create_canvas(subject, to_canvas, size), is_outpainted=False)


def create_portrait_canvas(
    subject: Subject, box: FloatArray, max_side_px: int | None = None
) -> Canvas:
    """Return the canvas of `box`: the left, top, right and bottom edges in frame pixels."""
    to_canvas, size = _limit_size(*compute_portrait_transform(subject.face, box), max_side_px)
    return create_canvas(subject, to_canvas, size, blur_other_faces=True)


def create_canvas(
    subject: Subject,
    to_canvas: FloatArray,
    size: tuple[int, int],
    *,
    blur_other_faces: bool = False,
) -> Canvas:
    """Return a canvas of `size`. `to_canvas` is the affine matrix from photo pixels to it."""
    to_photo = invert_affine(to_canvas)
    to_frame = compose_affine(subject.face.to_frame, to_photo)
    padding_px = round(_MAX_FLOW_PX / get_affine_scale(to_frame))
    to_padded = compose_affine(create_translation_matrix(padding_px, padding_px), to_canvas)
    padded_size = size[0] + 2 * padding_px, size[1] + 2 * padding_px
    source, photo_to_source = crop_warp_source(subject.photo, to_padded, padded_size)
    to_source = compose_affine(photo_to_source, to_photo)
    if not subject.neighbors:
        return Canvas(size, source, to_source, to_frame)

    from engine.rendering.person_masks import get_person_masks

    masks = get_person_masks(subject)
    if blur_other_faces:
        frame_to_source = compose_affine(to_source, invert_affine(to_frame))
        mask_to_frame = create_translation_matrix(-MARGIN_PX, -MARGIN_PX)
        mask_to_source = compose_affine(frame_to_source, mask_to_frame)
        subject_alpha = cv2.warpAffine(masks.subject_alpha, mask_to_source, source.shape[1::-1])
        source = blur_faces(
            source, photo_to_source, subject.neighbors, np.asarray(subject_alpha, np.float32)
        )
    return Canvas(size, source, to_source, to_frame, masks.neighbor_distance)


def render_original(canvas: Canvas) -> ImageArray:
    """Return the canvas without an edit."""
    image = sample_photo(canvas)
    if (is_valid := create_photo_mask(canvas)) is None:
        return image
    image = outpaint_image(image, is_valid, get_affine_scale(canvas.to_frame))
    if canvas.original_box is None:
        return image
    corners = transform_points(
        invert_affine(canvas.to_frame), canvas.original_box.reshape(2, 2) - 0.5
    )
    left, top, right, bottom = np.floor(corners + 1).clip(min=0).astype(int).ravel()
    letterboxed = np.full_like(image, _LETTERBOX_LEVEL)
    letterboxed[top:bottom, left:right] = image[top:bottom, left:right]
    return letterboxed


def sample_photo(canvas: Canvas) -> ImageArray:
    """Return the canvas without an edit, before outpainting."""
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    is_reflected = canvas.is_outpainted and locate_photo_corners(canvas) is not None
    border_mode = cv2.BORDER_REFLECT if is_reflected else cv2.BORDER_REPLICATE
    return cv2.warpAffine(
        canvas.source, canvas.to_source, canvas.size, flags=flags, borderMode=border_mode
    )


def create_photo_mask(canvas: Canvas) -> BoolArray | None:
    """Return the canvas pixels inside the photo, or None if no pixel needs outpainting."""
    corners = locate_photo_corners(canvas) if canvas.is_outpainted else None
    return None if corners is None else create_valid_mask(corners, canvas.size) > 0


def locate_photo_corners(canvas: Canvas) -> FloatArray | None:
    """Return the corners of `canvas.source` in canvas pixels, or None if it covers the canvas."""
    source_size = np.array(canvas.source.shape[1::-1])
    canvas_corners = transform_points(canvas.to_source, get_corners(*canvas.size))
    if (canvas_corners < -1.5).any() or (canvas_corners > source_size + 0.5).any():
        return transform_points(invert_affine(canvas.to_source), get_corners(*source_size))
    return None


def compute_portrait_transform(face: Face, box: FloatArray) -> tuple[FloatArray, tuple[int, int]]:
    """Return the photo-to-canvas matrix and the size of the full-resolution portrait of `box`."""
    box_width, box_height = box[2:] - box[:2]
    width = np.clip(box_width / get_affine_scale(face.to_frame), *_PORTRAIT_WIDTH_RANGE_PX)
    scale = float(width / box_width)
    frame_to_canvas = compose_affine(
        create_resize_matrix(scale, scale), create_translation_matrix(*(-0.5 - box[:2]))
    )
    size = round(width), int(box_height * scale)
    return compose_affine(frame_to_canvas, face.to_frame), size


def _limit_size(
    to_canvas: FloatArray, size: tuple[int, int], max_side_px: int | None
) -> tuple[FloatArray, tuple[int, int]]:
    if max_side_px and (scale := max_side_px / max(size)) < 1:
        to_canvas = compose_affine(create_resize_matrix(scale, scale), to_canvas)
        size = max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
    return to_canvas, size
