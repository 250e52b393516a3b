from dataclasses import replace

import pytest
import torch

from engine.attributes import create_null_change
from engine.faces import landmarks
from engine.faces.subject import Subject
from engine.grooming import Grooming
from engine.models.attributes.analysis import analyze_head
from engine.models.attributes.grooming.layer import GroomingLayer
from engine.models.attributes.head import FRAME_BOX
from engine.models.registry import load_face_analyzer
from engine.rendering.tensor_ops import create_pixel_grid


@pytest.fixture(scope="module")
def head(subject):
    return analyze_head(subject, load_face_analyzer())


def compute_difference(head, scale=2, **intensities):
    """Return the change in the frame's RGB values, (3, 256, 256)."""
    change = create_null_change(head.attributes, 30, 30, "male")
    change = replace(change, grooming=Grooming(**intensities))
    original = head.extract_crop(FRAME_BOX).image
    image = original.clone()
    points = create_pixel_grid(range(256), range(256), image.device)
    for overlay in GroomingLayer(head, scale).render_change(change).overlays:
        overlay.apply_in_place(image, points)
    return (image - original)[0]


def sample_midpoint(difference, head, *landmark_indices):
    x, y = head.dense_landmarks[list(landmark_indices)].mean(dim=0).round().long().tolist()
    return difference[:, y, x]


@pytest.mark.parametrize("scale", [1, 4])
def test_lipstick_reddens_lips_and_not_teeth_or_skin(head, scale):
    difference = compute_difference(head, scale, red_lipstick=1)
    red, green, _ = sample_midpoint(difference, head, landmarks.LOWER_LIP_INNER, 27)
    assert red - green > 0.06
    teeth = sample_midpoint(difference, head, landmarks.UPPER_LIP_INNER, landmarks.LOWER_LIP_INNER)
    assert teeth.abs().max() < 0.02
    top, bottom = head.dense_landmarks[landmarks.LIPS, 1].aminmax()
    difference[:, int(top) - 4 : int(bottom) + 5] = 0
    assert difference.abs().max() < 1e-5


def test_eye_makeup_darkens_lids_and_preserves_iris_color(head):
    difference = compute_difference(head, eyeliner=1, gray_eyeshadow=1)
    assert difference.min() < -0.1
    assert difference.max() < 1e-3
    for iris in (landmarks.LEFT_IRIS, landmarks.RIGHT_IRIS):
        assert sample_midpoint(difference, head, iris).abs().max() < 0.015


@pytest.mark.parametrize("density", [-1, 1])
def test_brow_density_changes_only_brows(head, density):
    difference = compute_difference(head, brow_density=density)
    assert (-density * difference).max() > 0.04
    assert not difference[:, int(head.dense_landmarks[landmarks.LEFT_IRIS, 1]) + 3 :].any()


def test_eye_corners_in_wrong_order_give_finite_output(head):
    mirrored_landmarks = head.dense_landmarks * torch.tensor([-1, 1]) + torch.tensor([255, 0])
    head = replace(head, dense_landmarks=mirrored_landmarks)
    assert compute_difference(head, eyeliner=1, red_lipstick=1, brow_density=1).isfinite().all()


def test_faded_print_limits_lipstick_density(head):
    faded_subject = Subject(head.subject.photo // 2 + 90, head.subject.face)
    faded_head = replace(head, subject=faded_subject)
    torch.testing.assert_close(
        compute_difference(faded_head, red_lipstick=1),
        compute_difference(faded_head, red_lipstick=0.65),
    )
