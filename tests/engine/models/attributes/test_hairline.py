from dataclasses import replace

import pytest
import torch

from engine.attributes import AttributeChange, AttributeValues, apply_default_targets
from engine.faces.alignment import EXTENDED_FRAME_PX, MARGIN_PX
from engine.models.attributes.analysis import analyze_head
from engine.models.attributes.hairline.layer import HairlineLayer
from engine.models.attributes.hairline.skull import Skull, create_box_grid, measure_outline
from engine.models.attributes.head import EXTENDED_BOX
from engine.models.registry import load_face_analyzer
from engine.rendering.edit import FLOW_GRID_SIZE
from engine.rendering.overlay import Box

CPU = torch.device("cpu")
FLOW_STRIDE_PX = EXTENDED_FRAME_PX // FLOW_GRID_SIZE
CROWN_BOX = Box(112, 34, 144, 46)
FACE_BOX = Box(88, 104, 168, 220)
CHEEK_BOX = Box(88, 136, 108, 152)


@pytest.fixture(scope="module")
def head(subject):
    return analyze_head(subject, load_face_analyzer())


@pytest.fixture(scope="module")
def layer(head):
    return HairlineLayer(head, 1)


def create_change(source, target, to_age=60):
    values = AttributeValues(gray=0, hairline=source, beard=0, glasses=0)
    return AttributeChange(values, replace(values, hairline=target), 8, to_age, "male")


def render_overlays(layer, source, target, box):
    image = layer.head.extract_crop(box).image
    for overlay in layer.render_change(create_change(source, target)).overlays:
        overlay.apply_in_place(image, create_box_grid(box, 1, CPU))
    return image


def create_ellipse_mask(skull):
    points = create_box_grid(EXTENDED_BOX, 1 / FLOW_STRIDE_PX, CPU)
    return (skull.normalize_points(points).norm(dim=1, keepdim=True) < 1).float()


def create_head(head, skin_height_px, hair_height_px):
    skin_mask = create_ellipse_mask(Skull(128, 66, skin_height_px, 0))
    hair_mask = create_ellipse_mask(Skull(128, 66, hair_height_px, 0)) - skin_mask
    return replace(head, skin_mask=skin_mask, hair_mask=hair_mask)


def test_outline_recovers_an_ellipse(head):
    expected = Skull(120, 70, 80, 6)
    mask = create_ellipse_mask(expected)
    outline = measure_outline(replace(head, skin_mask=mask, hair_mask=0 * mask))
    assert list(outline) == pytest.approx(list(expected), abs=2)


def test_null_change_is_empty(layer):
    output = layer.render_change(create_change(0.3, 0.3))
    assert (output.overlays, output.flow) == ((), None)


@pytest.mark.parametrize("to_age", [30, 70, 100])
def test_default_target_is_only_a_warp(layer, to_age):
    output = layer.render_change(apply_default_targets(create_change(0, 0, to_age), "male"))
    assert output.overlays == ()
    assert output.flow.any()


@pytest.mark.parametrize(("source", "target", "sign"), [(0, 0.3, 1), (0.4, 0, -1)])
def test_flow_moves_the_hairline_but_not_the_face(head, source, target, sign):
    layer = HairlineLayer(create_head(head, 45, 85), 1)
    flow = layer.render_change(create_change(source, target)).flow[0]
    hairline_row, brow_row, column = ((px + MARGIN_PX) // FLOW_STRIDE_PX for px in (54, 100, 128))
    assert 3 < sign * flow[1, hairline_row, column] < 14
    assert not flow[:, brow_row:].any()


@pytest.mark.parametrize(("source", "target"), [(0, 0.38), (0, 0.6), (0, 1), (1, 0)])
def test_flow_has_no_fold_over(layer, source, target):
    flow = layer.render_change(create_change(source, target)).flow[0]
    (du_dy, du_dx), (dv_dy, dv_dx) = (torch.gradient(maps, spacing=FLOW_STRIDE_PX) for maps in flow)
    assert ((1 + du_dx) * (1 + dv_dy) - du_dy * dv_dx).min() > 0.25


def test_bald_crown_has_the_skin_color_and_the_face_is_unchanged(layer, head):
    crown_color = render_overlays(layer, 0, 1, CROWN_BOX).mean(dim=(0, 2, 3))
    cheek_color = head.extract_crop(CHEEK_BOX).image.mean(dim=(0, 2, 3))
    assert crown_color == pytest.approx(cheek_color, abs=0.12)
    assert torch.equal(render_overlays(layer, 0, 1, FACE_BOX), head.extract_crop(FACE_BOX).image)


def test_overlay_is_continuous_and_deterministic(layer, head):
    box = Box(32, 0, 224, 112)
    images = torch.cat([render_overlays(layer, 0, step / 100, box) for step in range(101)])
    assert images.diff(dim=0).abs().mean(dim=(1, 2, 3)).max() < 0.025
    assert torch.equal(render_overlays(HairlineLayer(head, 1), 0, 1, box), images[-1:])


@pytest.mark.parametrize(("source", "target"), [(0, 1), (1, 0)])
@pytest.mark.parametrize("skin_height_px", [0.01, 25])
def test_hat_is_unchanged(head, skin_height_px, source, target):
    layer = HairlineLayer(create_head(head, skin_height_px, skin_height_px), 1)
    output = layer.render_change(create_change(source, target))
    assert output.overlays == ()
    assert output.flow.abs().max() < 0.01


def test_regrowth_covers_a_bare_crown_but_not_the_face(head):
    layer = HairlineLayer(create_head(head, 75, 75), 1)
    (overlay,) = layer.render_change(create_change(1, 0)).overlays
    black, white = torch.zeros(1, 3, 12, 32), torch.ones(1, 3, 12, 32)
    points = create_box_grid(CROWN_BOX, 1, CPU)
    for image in (black, white):
        overlay.apply_in_place(image, points)
    transmittance = white - black
    assert transmittance.mean() < 0.2
    assert torch.equal(render_overlays(layer, 1, 0, FACE_BOX), head.extract_crop(FACE_BOX).image)
