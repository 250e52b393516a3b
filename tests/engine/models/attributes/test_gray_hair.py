"""The gray hair layer on the sample photo, whose hair is light brown."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from engine.attributes import AttributeChange
from engine.faces.face import Face
from engine.faces.subject import Subject
from engine.models.attributes.analysis import analyze_head
from engine.models.attributes.gray_hair import GrayHairLayer
from engine.models.attributes.gray_hair_colors import estimate_gray_color, estimate_natural_color
from engine.models.attributes.head import FRAME_BOX, resample_maps
from engine.models.registry import load_face_analyzer
from engine.rendering.tensor_ops import compute_luma, compute_weighted_mean, create_pixel_grid

HAIR = np.s_[..., 20:50, 90:170]
EYES_TO_MOUTH = np.s_[..., 111:190, 90:166]
BACKGROUND = np.s_[..., :8]


@pytest.fixture(scope="module")
def head(subject):
    return analyze_head(subject, load_face_analyzer())


def create_change(head, source_gray, target_gray):
    source, target = (replace(head.attributes, gray=gray) for gray in (source_gray, target_gray))
    return AttributeChange(source, target, 40, 70, "female")


def render_frame(layer, source_gray, target_gray):
    image = layer.head.extract_crop(FRAME_BOX).image
    points = create_pixel_grid(range(256), range(256), image.device)
    for overlay in layer.render_change(
        create_change(layer.head, source_gray, target_gray)
    ).overlays:
        overlay.apply_in_place(image, points)
    return image


def compute_redness(image):
    return float((image[:, 0] - image[:, 2]).mean() / compute_luma(image).mean())


@pytest.mark.parametrize("scale", [1, 2, 3])
def test_gray_hair_is_lighter_and_neutral_and_nothing_else_changes(head, scale):
    layer = GrayHairLayer(head, scale)
    original, gray = render_frame(layer, 0, 0), render_frame(layer, 0, 1)
    assert compute_luma(gray[HAIR]).mean() > compute_luma(original[HAIR]).mean() + 0.05
    assert 0 < compute_redness(gray[HAIR]) < 0.4 * compute_redness(original[HAIR])
    assert compute_luma(gray[HAIR]).std() > 0.6 * compute_luma(original[HAIR]).std()
    for region in (EYES_TO_MOUTH, BACKGROUND):
        torch.testing.assert_close(gray[region], original[region], atol=0.01, rtol=0)


def test_output_is_deterministic_and_continuous(head):
    layer = GrayHairLayer(head, 1)
    assert not layer.render_change(create_change(head, 0.7, 0.7)).overlays
    assert torch.equal(render_frame(layer, 0, 0.6), render_frame(GrayHairLayer(head, 1), 0, 0.6))
    frames = torch.cat([render_frame(layer, 0.3, target) for target in np.linspace(0, 1, 21)])
    assert frames.diff(dim=0).abs().max() < 0.16


def test_restoration_darkens_gray_hair(head):
    gray = render_frame(GrayHairLayer(head, 1), 0, 1).clamp(0, 1)
    photo = gray[0].permute(1, 2, 0).mul(255).byte().contiguous().numpy()
    face = Face(cv2.transform(head.subject.face.landmarks[None], head.subject.face.to_frame)[0])
    gray_head = replace(
        head, subject=Subject(photo, face), attributes=replace(head.attributes, gray=1)
    )
    restored = render_frame(GrayHairLayer(gray_head, 1), 1, 0)
    assert compute_luma(restored[HAIR]).mean() < 0.7 * compute_luma(gray[HAIR]).mean()
    assert compute_redness(restored[HAIR]) > compute_redness(gray[HAIR])


def test_head_without_hair_has_no_hair_overlay(head):
    bald_head = replace(head, hair_mask=torch.zeros_like(head.hair_mask))
    assert not GrayHairLayer(bald_head, 1).render_change(create_change(head, 0, 0.5)).overlays
    assert estimate_natural_color(bald_head).isfinite().all()


@pytest.mark.parametrize("level", [0, 255])
def test_uniform_photo_gives_finite_output(head, level):
    subject = replace(head.subject, photo=np.full_like(head.subject.photo, level))
    layer = GrayHairLayer(replace(head, subject=subject), 1)
    assert render_frame(layer, 0, 1).isfinite().all()
    assert render_frame(layer, 1, 0).isfinite().all()


def test_colors_follow_the_photo(head):
    hair_weights = resample_maps(head.hair_mask, FRAME_BOX) > 0.8
    hair_color = compute_weighted_mean(head.extract_crop(FRAME_BOX).image, hair_weights)
    assert compute_redness(estimate_natural_color(head)) == pytest.approx(
        compute_redness(hair_color), abs=0.15
    )
    luma = cv2.cvtColor(head.subject.photo, cv2.COLOR_RGB2GRAY)
    dim_head = replace(head, subject=replace(head.subject, photo=np.dstack([luma // 2] * 3)))
    dim_gray = estimate_gray_color(dim_head)
    assert dim_gray.std() < 1e-3
    expected_luma = float(compute_luma(estimate_gray_color(head))) / 2
    assert float(dim_gray.mean()) == pytest.approx(expected_luma, abs=0.04)
