from dataclasses import replace

import numpy as np
import pytest
import torch

from engine.attributes import AttributeChange, AttributeValues
from engine.faces.landmarks import CHIN, LOWER_LIP_INNER, UPPER_LIP_INNER
from engine.faces.subject import Subject
from engine.models.attributes.analysis import analyze_head
from engine.models.attributes.beard.layer import BeardLayer
from engine.models.attributes.head import FRAME_BOX
from engine.models.registry import load_face_analyzer
from engine.rendering.tensor_ops import compute_luma, create_pixel_grid


@pytest.fixture(scope="module")
def layer(subject):
    return BeardLayer(analyze_head(subject, load_face_analyzer()), 1)


def create_change(source_beard=0.0, target_beard=0.0, source_gray=0.0, target_gray=0.0):
    source = AttributeValues(source_gray, 0, source_beard, 0)
    return AttributeChange(source, AttributeValues(target_gray, 0, target_beard, 0), 40, 40, "male")


def render_frame(layer, **values):
    image = layer.head.extract_crop(FRAME_BOX).image
    points = create_pixel_grid(range(256), range(256), image.device)
    for overlay in layer.render_change(create_change(**values)).overlays:
        overlay.apply_in_place(image, points)
    return image


def measure_chin_luma(layer, **values):
    x, y = layer.head.dense_landmarks[CHIN].long().tolist()
    chin = render_frame(layer, **values)[..., y - 12 : y - 2, x - 12 : x + 12]
    return float(compute_luma(chin).mean())


def replace_photo(layer, photo):
    return BeardLayer(replace(layer.head, subject=Subject(photo, layer.head.subject.face)), 1)


def add_beard_to_photo(layer, **values):
    """Return the layer of a photo that has a synthetic beard."""
    subject = layer.head.subject
    image = torch.from_numpy(subject.photo / 255).float().permute(2, 0, 1)[None]
    grid = create_pixel_grid(range(image.shape[2]), range(image.shape[3]), image.device)
    matrix = torch.from_numpy(subject.face.to_frame).float()
    points = torch.einsum("ij,njhw->nihw", matrix[:, :2], grid) + matrix[:, 2, None, None]
    (overlay,) = layer.render_change(create_change(target_beard=1, **values)).overlays
    overlay.apply_in_place(image, points)
    pixels = image[0].permute(1, 2, 0).clamp(0, 1) * 255
    return replace_photo(layer, np.ascontiguousarray(pixels.round().byte().numpy()))


@pytest.fixture(scope="module")
def bearded_layer(layer):
    return add_beard_to_photo(layer)


@pytest.mark.parametrize(
    "values", [{}, {"target_gray": 1}, {"source_beard": 0.8, "target_beard": 0.8}]
)
def test_no_overlay_without_a_change_of_facial_hair(layer, values):
    assert not layer.render_change(create_change(**values)).overlays


def test_chin_darkens_monotonically_with_the_beard_value(layer):
    lumas = [measure_chin_luma(layer, target_beard=value) for value in (0, 0.3, 0.6, 1)]
    assert lumas == sorted(lumas, reverse=True)
    assert lumas[1] > 0.65 * lumas[0] > lumas[3]


def test_eyes_nose_teeth_and_background_are_unchanged(layer, bearded_layer):
    mouth = layer.head.dense_landmarks[[UPPER_LIP_INNER, LOWER_LIP_INNER]].mean(dim=0)
    x, y = mouth.round().long().tolist()
    for current, values in ((layer, {"target_beard": 1}), (bearded_layer, {"source_beard": 1})):
        difference = (render_frame(current, **values) - render_frame(current)).abs()
        assert difference[..., :146, 112:144].max() < 0.01
        assert difference[..., y - 1 : y + 2, x - 10 : x + 10].max() < 0.01
        assert not difference[..., :104, :].any()
        assert not difference[..., :45].any()


@pytest.mark.parametrize(
    ("source_beard", "target_beard"), [(0, 0), (0, 0.3), (0.6, 0), (0.6, 0.595), (0.6, 0.99)]
)
def test_image_is_continuous_in_the_target(bearded_layer, source_beard, target_beard):
    first, second = (
        render_frame(bearded_layer, source_beard=source_beard, target_beard=target_beard + offset)
        for offset in (0, 0.005)
    )
    assert (first - second).abs().max() < 0.04


def test_rendering_is_deterministic(layer):
    expected = render_frame(layer, target_beard=0.8, target_gray=0.4)
    actual = render_frame(BeardLayer(layer.head, 1), target_beard=0.8, target_gray=0.4)
    assert torch.equal(actual, expected)


def test_removal_restores_the_skin(layer, bearded_layer):
    expected = measure_chin_luma(layer)
    assert measure_chin_luma(bearded_layer) < 0.6 * expected
    assert measure_chin_luma(bearded_layer, source_beard=1) == pytest.approx(expected, rel=0.2)


def test_existing_beard_is_recolored_in_both_directions(layer, bearded_layer):
    beard = {"source_beard": 1, "target_beard": 1}
    grayed_luma = measure_chin_luma(bearded_layer, **beard, target_gray=1)
    assert grayed_luma > 1.4 * measure_chin_luma(bearded_layer)
    gray_layer = add_beard_to_photo(layer, target_gray=1)
    darkened_luma = measure_chin_luma(gray_layer, **beard, source_gray=1)
    assert darkened_luma < 0.75 * measure_chin_luma(gray_layer)


@pytest.mark.parametrize("level", [0, 255])
def test_uniform_photo_gives_finite_pixels(layer, level):
    uniform_layer = replace_photo(layer, np.full_like(layer.head.subject.photo, level))
    for values in ({"target_gray": 1, "target_beard": 1}, {"source_gray": 1, "target_beard": 0.5}):
        assert render_frame(uniform_layer, source_beard=0.6, **values).isfinite().all()


def test_empty_skin_mask_changes_nothing(layer):
    masked_layer = BeardLayer(replace(layer.head, skin_mask=0 * layer.head.skin_mask), 1)
    actual = render_frame(masked_layer, source_beard=0.5, target_beard=1, target_gray=1)
    assert torch.equal(actual, render_frame(layer))
