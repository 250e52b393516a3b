"""A photo's coordinates across a crop, a rotation or moved landmarks. It imports no torch."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import cv2
import numpy as np

from engine.arrays import FloatArray
from engine.errors import UserError
from engine.faces.alignment import (
    compose_affine,
    create_translation_matrix,
    create_valid_mask,
    get_corners,
    invert_affine,
    transform_points,
)
from engine.faces.face import Face, get_landmark_points
from engine.images.preprocessing import Preprocessing
from engine.rendering.portrait_box import HEAD_AND_SHOULDERS_BOX
from engine.retouching.parameters import Retouching
from engine.retouching.source_parameters import CropBox, SourceRetouching
from engine.retouching.stroke_masks import draw_stroke_mask

if TYPE_CHECKING:
    from engine.cases.case import Photo

_LANDMARK_MARGIN = 0.25  # In eye distances. A crop must keep this much around each landmark.
_PORTRAIT_ORIGIN = HEAD_AND_SHOULDERS_BOX[:2]
_PORTRAIT_WIDTH, _PORTRAIT_HEIGHT = (HEAD_AND_SHOULDERS_BOX[2:] - _PORTRAIT_ORIGIN).tolist()
_PORTRAIT_SIZE = _PORTRAIT_WIDTH, _PORTRAIT_HEIGHT


def crop_photo(photo: "Photo", photo_size: tuple[int, int], box: CropBox | None) -> "Photo":
    """Return `photo` cropped to `box`, with its landmarks on the same pixels.

    `photo_size` and `box` are in pixels of the decoded photo. None removes the crop.
    """
    old = photo.preprocessing
    is_whole = box == (0, 0, *photo_size)
    retouching = replace(
        old.retouching or SourceRetouching(photo_size), crop=None if is_whole else box
    )
    new = old.replace_retouching(retouching)
    if photo.landmarks is None:
        return photo.copy_with(preprocessing=new)
    to_source = invert_affine(old.compute_output_matrix(photo_size))
    face = Face(transform_points(to_source, np.array(photo.landmarks)))
    margin_px = _LANDMARK_MARGIN * face.eye_distance_px
    # A face that the photo's border cuts needs only the part that the photo has.
    start = (face.landmarks.min(axis=0) - margin_px).clip(0, photo_size)
    stop = (face.landmarks.max(axis=0) + margin_px).clip(0, photo_size)
    if (start < retouching.box[:2]).any() or (stop > retouching.box[2:]).any():
        raise UserError(
            "The crop cuts off the chosen face. Select an area that includes its eyes and mouth, "
            "or choose another face first."
        )
    landmarks = transform_points(new.compute_output_matrix(photo_size), face.landmarks)
    return photo.copy_with(preprocessing=new, landmarks=get_landmark_points(Face(landmarks)))


def crop_faces(faces: Iterable[Face], preprocessing: Preprocessing) -> tuple[Face, ...]:
    """Return the `faces` of the unretouched photo that reach into its crop, in output pixels."""
    if not (retouching := preprocessing.retouching):
        return tuple(faces)
    photo_size = retouching.photo_size
    to_output = preprocessing.compute_output_matrix(photo_size)
    to_source = invert_affine(preprocessing.remove_retouching().compute_output_matrix(photo_size))
    matrix = compose_affine(to_output, to_source)
    left, top, right, bottom = retouching.box
    output_size = np.abs(to_output[:, :2] @ (right - left, bottom - top))
    cropped_faces = (Face(transform_points(matrix, face.landmarks), face.score) for face in faces)
    return tuple(
        face
        for face in cropped_faces
        if (face.box.max(axis=0) > 0).all() and (face.box.min(axis=0) < output_size).all()
    )


def get_uncropped_landmarks(photo: "Photo") -> FloatArray:
    """Return the landmarks of `photo` as they would be without its crop, shape (5, 2)."""
    landmarks = np.array(photo.landmarks)
    preprocessing = photo.preprocessing
    if not (retouching := preprocessing.retouching):
        return landmarks
    to_source = invert_affine(preprocessing.compute_output_matrix(retouching.photo_size))
    to_uncropped = preprocessing.remove_retouching().compute_output_matrix(retouching.photo_size)
    return transform_points(compose_affine(to_uncropped, to_source), landmarks)


def transfer_retouching(
    retouching: Retouching, old_photo: "Photo", new_photo: "Photo"
) -> Retouching:
    """Return `retouching`, which was drawn for `old_photo`, for the face of `new_photo`.

    Both are states of one file. Another person's face gets no retouching.
    """
    old, new = old_photo.preprocessing, new_photo.preprocessing
    if old.page != new.page:
        return Retouching()
    # Without the photo's size, only the frame is known to be common to two rotations.
    if not (old_photo.landmarks and new_photo.landmarks) or old.quarter_turns != new.quarter_turns:
        return retouching
    old_face, new_face = (Face(get_uncropped_landmarks(photo)) for photo in (old_photo, new_photo))
    return retouching.transfer_to_face(old_face, new_face)


def list_exposing_tools(pinned_photo: "Photo", photo: "Photo") -> list[str]:
    """Return "crop" and "blur", if they hide what a portrait of `pinned_photo` may show."""
    pinned, retouching = pinned_photo.preprocessing, photo.preprocessing.retouching
    if retouching is None or retouching == pinned.retouching or pinned_photo.landmarks is None:
        return []
    if pinned.page != photo.preprocessing.page:
        return []
    pinned_retouching = pinned.retouching or SourceRetouching(retouching.photo_size)
    to_frame = compose_affine(
        Face(np.array(pinned_photo.landmarks)).to_frame,
        pinned.compute_output_matrix(retouching.photo_size),
    )
    to_mask = compose_affine(create_translation_matrix(*np.negative(_PORTRAIT_ORIGIN)), to_frame)
    left, top, right, bottom = pinned_retouching.box
    pinned_corners = get_corners(right - left, bottom - top) + np.array([left, top])
    portrait_corners = transform_points(invert_affine(to_mask), get_corners(*_PORTRAIT_SIZE))
    area, polygon = cv2.intersectConvexConvex(
        pinned_corners.astype(np.float32), portrait_corners.astype(np.float32)
    )
    if not area:
        return []
    visible_corners = np.asarray(polygon, np.float64).reshape(-1, 2)
    new_strokes = list(set(retouching.get_strokes("blur")) - set(pinned_retouching.strokes))
    blur_mask = draw_stroke_mask(new_strokes, to_mask, _PORTRAIT_SIZE)
    blur_mask &= create_valid_mask(transform_points(to_mask, visible_corners), _PORTRAIT_SIZE)
    # The box's outer pixel edges are at its values minus 0.5.
    start, stop = np.reshape(retouching.box, (2, 2))
    is_cropped = ((visible_corners < start - 1) | (visible_corners > stop)).any()
    return [
        name for name, is_hidden in (("crop", is_cropped), ("blur", blur_mask.any())) if is_hidden
    ]
