from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from engine.faces.alignment import invert_affine, transform_points
from engine.faces.face import Face
from engine.faces.subject import Subject
from engine.rendering import compositing
from engine.rendering.compositing import composite_edit
from engine.rendering.edit import FLOW_GRID_SIZE, Edit
from engine.rendering.framing import create_framed_canvas
from engine.rendering.overlay import Box, Overlay
from engine.threads import create_executor

UPRIGHT_LANDMARKS = np.array([[-28.5, 0], [28.5, 0], [0, 33], [-24, 62], [24, 62]])


def create_uniform_edit(log_gain=0.0, log_saturation=0.0, shift_y_px=0.0):
    edit = Edit(
        tones=torch.zeros(1, 3, 128, 128),
        detail_gain=torch.zeros(1, 1, 256, 256),
        flow=torch.zeros(1, 2, FLOW_GRID_SIZE, FLOW_GRID_SIZE),
    )
    edit.tones[:, 0] = log_gain
    edit.tones[:, 1] = log_saturation
    edit.flow[:, 1] = -shift_y_px
    return edit


def create_subject(photo, eye_midpoint, rotation_degrees=0, scale=1):
    matrix = cv2.getRotationMatrix2D((0, 0), rotation_degrees, scale)
    matrix[:, 2] = eye_midpoint
    return Subject(photo, Face(transform_points(matrix, UPRIGHT_LANDMARKS)))


def apply_edit(subject, edit, framing="photo", monochrome_tint=None):
    return composite_edit(create_framed_canvas(subject, framing), edit, monochrome_tint)


@given(st.floats(-180, 180), st.floats(0.2, 3), st.floats(0, 300), st.floats(0, 200))
def test_zero_edit_returns_original_pixels(rotation_degrees, scale, x, y):
    photo = np.random.default_rng(0).integers(256, size=(201, 301, 3), dtype=np.uint8)
    subject = create_subject(photo, (x, y), rotation_degrees, scale)
    assert np.array_equal(apply_edit(subject, create_uniform_edit()), photo)


@given(st.floats(-180, 180), st.floats(0.7, 1.5))
def test_flow_is_applied_in_frame_coordinates(rotation_degrees, scale):
    photo = np.zeros((400, 400, 3), np.uint8)
    cv2.circle(photo, (200, 200), 4, (255, 255, 255), cv2.FILLED)
    subject = create_subject(photo, (200, 200), rotation_degrees, scale)
    moments = cv2.moments(apply_edit(subject, create_uniform_edit(shift_y_px=6))[..., 0])
    centroid = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    expected = transform_points(invert_affine(subject.face.to_frame), np.array([127.5, 121.5]))
    np.testing.assert_allclose(centroid, expected, atol=0.2)


def test_tiled_output_matches_single_tile_output(subject, monkeypatch):
    edit = create_uniform_edit(log_gain=0.2, log_saturation=-0.3, shift_y_px=4)
    tiled_image = apply_edit(subject, edit, "portrait")
    monkeypatch.setattr(compositing, "_TILE_PX", 4096)
    assert np.abs(tiled_image.astype(int) - apply_edit(subject, edit, "portrait")).max() <= 1


@pytest.mark.parametrize("framing", ["photo", "portrait"])
def test_concurrent_tiles_match_sequential_tiles(subject, monkeypatch, framing):
    edit = create_uniform_edit(log_gain=0.2, shift_y_px=4)
    monkeypatch.setattr(compositing, "_TILE_PX", 150)

    def render_with_threads(thread_count):
        with create_executor(1, "test", thread_count) as executor:
            return executor.submit(apply_edit, subject, edit, framing).result()

    assert np.array_equal(render_with_threads(2), render_with_threads(1))


def test_flow_at_photo_border_does_not_replicate_pixels():
    gradient = np.broadcast_to(np.arange(0, 250, 5, dtype=np.uint8)[:, None, None], (50, 50, 3))
    subject = create_subject(gradient.copy(), (25, 25))
    column = apply_edit(subject, create_uniform_edit(shift_y_px=8))[:20, 25, 0]
    assert np.diff(column.astype(int)).min() >= 1


def test_desaturation_preserves_sepia_tint(portrait, subject):
    sepia_photo = np.round(portrait[..., 1:2] * np.array([1.0, 0.88, 0.7])).astype(np.uint8)
    sepia_subject = Subject(sepia_photo, subject.face)
    edit = create_uniform_edit(log_gain=-0.2, log_saturation=-3)
    result = apply_edit(sepia_subject, edit, monochrome_tint=sepia_subject.monochrome_tint)
    red, _, blue = result[60:160, 190:260].mean(axis=(0, 1))
    assert subject.monochrome_tint is None
    assert blue / red == pytest.approx(0.7, abs=0.01)


def create_stripe_overlay(**flags):
    """Return an opaque gray stripe along the frame's rows 118 to 121."""
    alpha = torch.zeros(1, 1, 80, 160)
    alpha[..., 38:42, :] = 1
    overlay = Overlay.from_premultiplied(
        0.4 * alpha.expand(1, 3, -1, -1), alpha, Box(48, 80, 208, 160)
    )
    return replace(overlay, **flags)


@pytest.mark.parametrize(("is_rigid", "expected_spread_px"), [(True, 0), (False, 4)])
def test_rigid_overlay_follows_warp_without_bending(is_rigid, expected_spread_px):
    subject = create_subject(np.zeros((256, 256, 3), np.uint8), (127.5, 115.5))
    edit = create_uniform_edit(shift_y_px=6)
    edit.flow[:, 1] += 2 * torch.cos((torch.arange(FLOW_GRID_SIZE) - 43.5) * torch.pi / 5)
    canvas = create_framed_canvas(subject, "photo")
    image = composite_edit(canvas, edit, None, [create_stripe_overlay(is_rigid=is_rigid)])
    columns = image[:, 68:188, 0]
    stripe_y = np.arange(256) @ columns / columns.sum(axis=0)
    assert stripe_y.mean() == pytest.approx(125.5, abs=0.2)
    assert np.ptp(stripe_y) == pytest.approx(expected_spread_px, abs=0.4)


@pytest.mark.parametrize(("precedes_tones", "expected_level"), [(True, 51), (False, 102)])
def test_tones_apply_only_to_overlays_that_precede_them(precedes_tones, expected_level):
    subject = create_subject(np.zeros((256, 256, 3), np.uint8), (127.5, 115.5))
    overlay = create_stripe_overlay(precedes_tones=precedes_tones)
    edit = create_uniform_edit(log_gain=np.log(0.5))
    image = composite_edit(create_framed_canvas(subject, "photo"), edit, None, [overlay])
    assert image[120, 128].tolist() == 3 * [expected_level]


def test_tones_of_replaced_pixels_come_from_their_surroundings():
    subject = create_subject(np.zeros((256, 256, 3), np.uint8), (127.5, 115.5))
    overlay = create_stripe_overlay(precedes_tones=True)
    edit = create_uniform_edit(log_gain=np.log(0.5))
    edit.tones[:, 0, 59:61] = 0.5
    edit.detail_gain[..., 118:122, :] = 0.3
    image = composite_edit(create_framed_canvas(subject, "photo"), edit, None, [overlay])
    assert image[118:122, 128, 0].tolist() == 4 * [51]
