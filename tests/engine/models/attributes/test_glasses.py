from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from engine.attributes import AttributeChange, AttributeValues
from engine.faces.alignment import invert_affine, transform_points
from engine.faces.face import Face
from engine.faces.landmarks import LEFT_EYE, RIGHT_EYE
from engine.faces.subject import Subject
from engine.models.attributes.analysis import analyze_head
from engine.models.attributes.glasses.geometry import (
    GLASSES_BOX,
    TEMPLE_LANDMARKS,
    HeadPose,
    LensShape,
    compute_lens_outline,
    keep_eyes_visible,
    mirror_points,
)
from engine.models.attributes.glasses.layer import GlassesLayer
from engine.models.attributes.glasses.rasterization import rasterize_eyes
from engine.models.attributes.weights import load_tables
from engine.models.registry import load_face_analyzer
from engine.rendering.overlay import apply_affine_maps
from engine.rendering.tensor_ops import compute_luma

ANGLES = st.floats(-0.6, 0.6)


@pytest.fixture(scope="module")
def head(subject):
    return analyze_head(subject, load_face_analyzer())


def render_overlays(head, source, target, scale=1):
    values = AttributeValues(gray=0, hairline=0, beard=0, glasses=source)
    change = AttributeChange(values, replace(values, glasses=target), 40, 40, "female")
    return GlassesLayer(head, scale).render_change(change).overlays


def render_crop(head, source, target, scale=1):
    (overlay,) = render_overlays(head, source, target, scale)
    return apply_affine_maps(head.extract_crop(GLASSES_BOX, scale).image, overlay.maps)


def replace_photo(head, photo):
    return replace(head, subject=Subject(photo, head.subject.face))


def draw_round_glasses(head, color, thickness):
    """Return `head` with two circles, which are filled if `thickness` is `cv2.FILLED`."""
    face = head.subject.face
    photo = head.subject.photo.copy()
    centers = transform_points(invert_affine(face.to_frame), np.array([[97, 119], [158, 119]]))
    for center in centers.round().astype(int).tolist():
        cv2.circle(photo, center, round(0.4 * face.eye_distance_px), color, thickness, cv2.LINE_AA)
    return replace_photo(head, photo)


@pytest.mark.parametrize("value", [0, 1])
def test_unchanged_value_has_no_overlay(head, value):
    assert render_overlays(head, value, value) == ()


@pytest.mark.parametrize("scale", [1, 2, 4])
def test_added_rims_surround_the_visible_eyes(head, scale):
    (overlay,) = render_overlays(head, 0, 1, scale)
    opacity = -overlay.maps[0, 0]
    assert overlay.is_rigid
    assert not overlay.maps[..., [0, -1], :].any()
    for eye in (LEFT_EYE, RIGHT_EYE):
        center = head.dense_landmarks[eye].mean(dim=0) - torch.tensor(GLASSES_BOX[:2])
        x, y = (scale * center).int().tolist()
        assert opacity[y - 2 * scale : y + 4 * scale, x - 9 * scale : x + 9 * scale].max() < 0.25
        assert 7 < (y - opacity[:y, x].argmax()) / scale < 15
        assert 13 < opacity[y:, x].argmax() / scale < 22


def test_added_frame_has_the_black_level_of_a_faded_print(head):
    faded_head = replace_photo(head, head.subject.photo // 2 + 110)
    faded_luma = compute_luma(faded_head.extract_crop(GLASSES_BOX, 2).image)
    assert compute_luma(render_crop(faded_head, 0, 1, 2)).min() > faded_luma.min() - 0.02
    assert (compute_luma(render_crop(faded_head, 0, 1, 2)) - faded_luma).min() < -0.2


def test_added_frame_is_blurred_in_a_blurred_photo(head):
    sigma = 0.025 * head.subject.face.eye_distance_px
    blurred_head = replace_photo(head, cv2.GaussianBlur(head.subject.photo, (0, 0), sigma))
    sharp, blurred = (render_overlays(item, 0, 1, 2)[0].maps[0, 0] for item in (head, blurred_head))
    assert blurred.diff(dim=0).abs().max() < 0.6 * sharp.diff(dim=0).abs().max()


def test_added_glasses_stay_inside_the_photo(head):
    face = head.subject.face
    left = round(face.landmarks[0, 0])
    cropped_subject = Subject(head.subject.photo[:, left:], Face(face.landmarks - (left, 0)))
    (overlay,) = render_overlays(replace(head, subject=cropped_subject), 0, 1)
    assert not overlay.maps[..., : 92 - GLASSES_BOX.left].any()


@pytest.mark.parametrize("color", [(20, 20, 20), (150, 20, 30)])
def test_removal_restores_the_skin_and_preserves_the_eyes(head, color):
    wearing_head = draw_round_glasses(head, color, 2)
    expected = head.extract_crop(GLASSES_BOX).image
    original = wearing_head.extract_crop(GLASSES_BOX).image
    restored = render_crop(wearing_head, 1, 0)
    is_frame = (original - expected).abs() > 0.15
    original_error, error = ((image - expected)[is_frame].abs() for image in (original, restored))
    assert error.mean() < 0.25 * original_error.mean()
    assert ((restored - original) * (rasterize_eyes(head) == 1)).abs().max() < 0.03


def test_removal_leaves_a_face_without_glasses_almost_unchanged(head):
    difference = render_crop(head, 1, 0) - head.extract_crop(GLASSES_BOX).image
    assert (difference.abs() > 0.05).float().mean() < 0.01


@pytest.mark.parametrize(
    ("source", "color"), [(0, (25, 20, 20)), (1, (25, 20, 20)), (1, (50, 140, 230))]
)
def test_sunglasses_are_unchanged(head, source, color):
    assert render_overlays(draw_round_glasses(head, color, cv2.FILLED), source, 1 - source) == ()


@given(yaw=ANGLES, pitch=ANGLES, roll=ANGLES)
def test_both_pupils_are_inside_the_lenses_in_any_pose(yaw, pitch, roll):
    rotation = torch.from_numpy(cv2.Rodrigues(np.array([pitch, yaw, roll]))[0]).float()
    points = torch.zeros(75, 3)
    points[LEFT_EYE, 0], points[RIGHT_EYE, 0] = -0.5, 0.5
    points[TEMPLE_LANDMARKS] = torch.tensor([[-1.15, -0.04, -0.9], [1.15, -0.04, -0.9]])
    landmarks = 128 + 57 * points @ rotation[:, :2]
    lens = LensShape(*load_tables("glasses", torch.device("cpu"))["lens_shape"].tolist())
    outline = compute_lens_outline(torch.tensor(keep_eyes_visible(lens, landmarks)))
    pose = HeadPose.from_landmarks(landmarks)
    for eye, rim in ((LEFT_EYE, mirror_points(outline)), (RIGHT_EYE, outline)):
        pupil = landmarks[eye][0].tolist()
        assert cv2.pointPolygonTest(pose.project_points(rim).numpy(), pupil, True) > 4
