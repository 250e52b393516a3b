"""The face owes nothing to the template's person. The portraits are drawn on the mean shape."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from engine.attributes import AttributeValues
from engine.faces import landmarks
from engine.models.registry import load_face_analyzer
from engine.templates.blending import blend_face
from engine.templates.brows import MEAN_HAIR_LEVEL, draw_brow_hairs
from engine.templates.maps import GRID_ORIGIN, GRID_X, GRID_Y, sample_map, to_luma
from engine.templates.portrait import Portrait
from engine.templates.regions import FaceRegions
from engine.templates.warp import complete_landmarks, compute_template_points

SKIN_COLOR = np.array([0.75, 0.58, 0.48], np.float32)
HAIR_COLOR = np.array([0.15, 0.1, 0.08], np.float32)
FRAME_X, FRAME_Y = GRID_X + GRID_ORIGIN[0], GRID_Y + GRID_ORIGIN[1]
# Frame coordinates.
HAIRLINE_Y, FRINGE_Y = 49, 104
LEFT_BROW, RIGHT_BROW, FOREHEAD, CHIN = (94, 98), (158, 98), (126, 72), (126, 202)


@pytest.fixture(scope="module")
def mean_shape():
    return load_face_analyzer().mean_shape.double().numpy()


@pytest.fixture(scope="module")
def regions(mean_shape):
    attributes = AttributeValues(gray=0, hairline=0, beard=0, glasses=0)
    return FaceRegions(mean_shape - GRID_ORIGIN, attributes)


def create_drawn_portrait(regions, hairline_y=HAIRLINE_Y, brow_gain=0.6):
    """Return a flat face whose hair ends at `hairline_y`, a number or a map."""
    is_hair = (hairline_y > FRAME_Y) | ((regions.outline_distance < 0) & (FRAME_Y < 110))
    is_skin = ~is_hair & ((regions.outline_distance > 0) | (abs(FRAME_X - 126) < 45))
    image = np.where(is_skin[..., None], SKIN_COLOR, np.float32((0.3, 0.4, 0.6)))
    image[regions.brow_distance > 0] *= brow_gain
    image[is_hair] = HAIR_COLOR
    skin, hair = is_skin.astype(np.float32), is_hair.astype(np.float32)
    return Portrait(image, np.ones_like(skin), skin, hair, regions)


def multiply_line(portrait, frame_points, width_px, gain):
    points = (np.array(frame_points) - GRID_ORIGIN).astype(np.int32)
    mask = cv2.polylines(np.zeros_like(portrait.skin), [points], False, 1, width_px)
    return replace(portrait, image=portrait.image * (1 + mask[..., None] * (np.float32(gain) - 1)))


def blend_image(face, template):
    return blend_face(face, template, HAIR_COLOR, 0, keeps_hair_color=True).image


def sample_color(image, frame_point):
    x, y = (frame_point - GRID_ORIGIN).astype(int)
    return image[y, x]


def measure_gain(image, frame_point):
    return to_luma(sample_color(image, frame_point)) / to_luma(SKIN_COLOR)


def test_hidden_brows_forehead_and_chin_do_not_depend_on_the_template(regions):
    face = create_drawn_portrait(regions, FRINGE_Y)
    face = replace(face, valid=(FRAME_Y < 193).astype(np.float32))
    plain = create_drawn_portrait(regions, brow_gain=1)
    distinct = create_drawn_portrait(regions, brow_gain=0.2)
    for point in (FOREHEAD, CHIN):
        distinct = multiply_line(distinct, [point, point], 14, 0.6)
    first, second = blend_image(face, plain), blend_image(face, distinct)
    for point in (LEFT_BROW, RIGHT_BROW, FOREHEAD, CHIN):
        assert measure_gain(second, point) == pytest.approx(measure_gain(first, point), abs=0.05)
    assert measure_gain(first, LEFT_BROW) < 0.8 * measure_gain(first, FOREHEAD)


def test_hidden_brow_follows_the_other_brow_without_its_scar(regions):
    hairline_y = np.where(FRAME_X < 120, FRINGE_Y, HAIRLINE_Y)
    template = create_drawn_portrait(regions)
    pale, dark = (create_drawn_portrait(regions, hairline_y, gain) for gain in (0.85, 0.4))
    dark = multiply_line(dark, [(158, 95), (158, 100)], 1, 2.5)
    pale_result, dark_result = blend_image(pale, template), blend_image(dark, template)
    assert measure_gain(dark_result, LEFT_BROW) < measure_gain(pale_result, LEFT_BROW) - 0.2
    assert measure_gain(dark_result, RIGHT_BROW) > 0.9
    assert np.ptp([measure_gain(dark_result, (x, 98)) for x in range(91, 98)]) < 0.06


def test_lock_on_a_brow_is_removed(regions):
    face = create_drawn_portrait(regions, 86, brow_gain=0.8)
    face = multiply_line(face, [(100, 86), (100, 99)], 2, 0.5)
    result = blend_image(face, create_drawn_portrait(regions))
    assert measure_gain(face.image, (100, 98)) < 0.45
    assert measure_gain(result, (100, 98)) > 0.65


@pytest.mark.parametrize(
    ("gain", "is_kept"), [((1.25, 1.25, 1.25), True), ((1, 0.75, 0.8), True), (0.5, False)]
)
def test_scar_at_the_hairline_is_kept_and_a_strand_is_not(regions, gain, is_kept):
    face = multiply_line(create_drawn_portrait(regions, 66), [(140, 66), (140, 80)], 2, gain)
    result = blend_image(face, create_drawn_portrait(regions))
    green_ratio = sample_color(result, (140, 70))[1] / sample_color(result, (134, 70))[1]
    assert (abs(green_ratio - 1) > 0.12) == is_kept


@pytest.mark.parametrize("template_hairline_y", [HAIRLINE_Y - 8, HAIRLINE_Y + 8])
def test_template_hairline_moves_to_a_generic_one_under_a_fringe(regions, template_hairline_y):
    template = create_drawn_portrait(regions, template_hairline_y)
    points = compute_template_points(create_drawn_portrait(regions, 90), template, np.copy)
    hair_row_count = sample_map(template.hair, points)[:, round(126 - GRID_ORIGIN[0])].sum()
    assert hair_row_count + GRID_ORIGIN[1] == pytest.approx(HAIRLINE_Y, abs=4)


def test_cropped_chin_gets_generic_landmarks(regions, mean_shape):
    points = regions.points.copy()
    points[landmarks.CHIN, 1] -= 15
    face = replace(
        create_drawn_portrait(regions),
        valid=(FRAME_Y < 193).astype(np.float32),
        regions=FaceRegions(points, regions.attributes),
    )
    completed = complete_landmarks(face, mean_shape, np.copy)
    np.testing.assert_allclose(completed.regions.points, regions.points, atol=0.5)


@pytest.mark.parametrize("scale", [2, 5])
def test_brow_hairs_add_texture_and_no_darkness(regions, scale):
    hairs = draw_brow_hairs(regions, scale, 0)
    samples = hairs[(regions.brow_distance > 0).repeat(scale, 0).repeat(scale, 1)]
    assert samples.mean() == pytest.approx(MEAN_HAIR_LEVEL, rel=0.1)
    assert samples.std() > 0.1 * MEAN_HAIR_LEVEL
