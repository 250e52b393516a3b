from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from engine.faces.alignment import create_translation_matrix, transform_points
from engine.faces.face import Face
from engine.faces.subject import Subject
from engine.rendering.compositing import composite_edit
from engine.rendering.edit import create_residual_edit
from engine.rendering.framing import create_canvas, render_original
from engine.rendering.random_walker import diffuse_markers

# The sample's head as an ellipse: its center and radii.
HEAD_CENTER = np.array([224, 100])
HEAD_RADII = np.array([66, 78])
# The neighbor's offset from the subject, and its scale.
LAYOUTS = {
    "cheek_to_cheek": ((118, 0), 1.0),
    "adult_behind_child": ((70, -130), 1.3),
    "behind_hair": ((92, -10), 0.7),
    "distant": ((95, -30), 0.15),
}
PADDING_PX = 170


@pytest.fixture(scope="module", params=LAYOUTS)
def scene(request, subject):
    """A subject in front of a neighbor, and masks of the interior of each visible head."""
    offset, scale = LAYOUTS[request.param]
    size = (520, 440)
    head_mask = np.zeros(subject.photo.shape[:2], np.uint8)
    cv2.ellipse(head_mask, HEAD_CENTER, HEAD_RADII, 0, 0, 360, 1, cv2.FILLED)
    to_subject = create_translation_matrix(0, PADDING_PX)
    translation = HEAD_CENTER * (1 - scale) + offset + (0, PADDING_PX)
    to_neighbor = np.column_stack([scale * np.eye(2), translation])
    photo = np.full((*size[::-1], 3), (150, 170, 200), np.uint8)
    masks, faces = [], []
    for matrix in (to_neighbor, to_subject):
        masks.append(cv2.warpAffine(head_mask, matrix, size) > 0)
        photo[masks[-1]] = cv2.warpAffine(subject.photo, matrix, size)[masks[-1]]
        faces.append(Face(transform_points(matrix, subject.face.landmarks)))
    kernel = np.ones((2 * round(10 * scale) + 1,) * 2, np.uint8)
    neighbor_mask = cv2.erode((masks[0] & ~masks[1]).astype(np.uint8), kernel) > 0
    subject_mask = cv2.erode(masks[1].astype(np.uint8), np.ones((21, 21), np.uint8)) > 0
    return Subject(photo, faces[1], tuple(faces)), subject_mask, neighbor_mask


def create_photo_canvas(subject, is_blurred):
    identity = create_translation_matrix(0, 0)
    return create_canvas(subject, identity, subject.photo.shape[1::-1], blur_other_faces=is_blurred)


def find_changes(first, second):
    return cv2.absdiff(first, second).max(axis=2) > 1


@pytest.mark.parametrize("is_blurred", [False, True])
def test_edit_changes_subject_and_not_neighbor(scene, is_blurred):
    subject, subject_mask, neighbor_mask = scene
    edit = create_residual_edit(torch.full((1, 3, 128, 128), -0.2))
    edit = replace(edit, flow=edit.flow + 8)
    canvas = create_photo_canvas(subject, is_blurred)
    is_changed = find_changes(composite_edit(canvas, edit, None), render_original(canvas))
    assert is_changed[subject_mask].mean() > 0.95
    assert is_changed[neighbor_mask].mean() < 0.02


def test_blur_changes_neighbor_and_not_subject(scene):
    subject, subject_mask, neighbor_mask = scene
    image = render_original(create_photo_canvas(subject, is_blurred=True))
    assert find_changes(image, subject.photo)[subject_mask].mean() < 0.01
    (neighbor,) = subject.neighbors
    feature_mask = np.zeros(neighbor_mask.shape, np.uint8)
    cv2.fillConvexPoly(feature_mask, cv2.convexHull(neighbor.landmarks.astype(np.int32)), 1)
    blurred_energy, original_energy = (
        abs(cv2.Laplacian(pixels, cv2.CV_32F))[neighbor_mask & (feature_mask > 0)].mean()
        for pixels in (image, subject.photo)
    )
    assert blurred_energy < 0.25 * original_energy


def test_distant_face_is_not_a_neighbor(subject):
    distant_face = Face(subject.face.landmarks + np.array([2000, 0]))
    assert Subject(subject.photo, subject.face, (subject.face, distant_face)).neighbors == []


@pytest.mark.parametrize("edge_column", [12, 30, 50])
def test_random_walker_boundary_follows_edge(edge_column):
    image = np.full((32, 64, 3), 60, np.uint8)
    image[:, edge_column:] = (200, 150, 120)
    markers = np.zeros((32, 64), np.float32)
    markers[:, :2], markers[:, -2:] = 1, -1
    values = diffuse_markers(image, markers, np.zeros_like(markers), np.ones_like(markers))
    assert ((values > 0) == (np.arange(64) < edge_column)).all()
