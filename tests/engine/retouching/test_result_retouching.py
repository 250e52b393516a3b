from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.attributes import AttributeControls
from engine.errors import UserError
from engine.faces import landmarks as indices
from engine.faces.alignment import invert_affine, transform_points
from engine.faces.subject import Subject
from engine.render_parameters import RenderParameters
from engine.rendering.framing import create_framed_canvas
from engine.retouching.compositor import RetouchCompositor, apply_retouching
from engine.retouching.feature_flow import compute_feature_flow
from engine.retouching.geometry import FaceGeometry
from engine.retouching.grid import GRID_ORIGIN
from engine.retouching.parameters import (
    FEATURE_LABELS,
    RESULT_TOOL_LABELS,
    FeatureShapes,
    Retouching,
)
from engine.retouching.strokes import MAX_POINT_COUNT, MAX_STROKE_COUNT, Stroke
from engine.studio.parameters import Studio

PARAMETERS = RenderParameters(40, 75, "female")
STROKES = st.builds(
    Stroke,
    st.sampled_from(list(RESULT_TOOL_LABELS)),
    st.lists(st.tuples(st.floats(-150, 400), st.floats(-150, 400)), min_size=1, max_size=3).map(
        tuple
    ),
    st.floats(10, 60),
    st.floats(0.1, 1),
)


@pytest.fixture(scope="module")
def canvas(subject):
    return create_framed_canvas(subject, "portrait", 380)


@pytest.fixture(scope="module")
def layers(pipeline, subject, canvas):
    return pipeline.render_layers(subject, PARAMETERS, canvas, ("keep", "weaken"))


def get_patch(image, layers, frame_point, radius_px=3):
    x, y = layers.map_to_image(np.array([frame_point], float))[0].round().astype(int)
    return image[y - radius_px : y + radius_px + 1, x - radius_px : x + radius_px + 1].astype(int)


@settings(max_examples=10)
@given(st.lists(STROKES, min_size=1, max_size=3))
def test_incremental_rendering_equals_rendering_at_once(layers, strokes):
    features = FeatureShapes(jaw=0.5)
    compositor = RetouchCompositor(layers)
    compositor.render_image(Retouching((Stroke("keep", ((128, 60),), 40),)))
    for index, stroke in enumerate(strokes):
        for count in range(1, len(stroke.points) + 1):
            drawn = (*strokes[:index], replace(stroke, points=stroke.points[:count]))
            image = compositor.render_image(Retouching(drawn, features))
    np.testing.assert_array_equal(
        image, apply_retouching(layers, Retouching(tuple(strokes), features))
    )


def test_region_matches_the_whole_image(layers):
    retouching = Retouching((Stroke("liquify", ((70, 170), (110, 190)), 40),))
    region = np.s_[150:260, 90:200]
    image = RetouchCompositor(layers, region).render_image(retouching)
    assert cv2.absdiff(image, apply_retouching(layers, retouching)[region]).max() <= 1


def test_image_and_stroke_coordinates_round_trip(layers):
    layers = layers.update_features(FeatureShapes(1, 1, 1, 1, 1, 1))
    points = np.random.default_rng(0).uniform(0, 300, (500, 2))
    np.testing.assert_allclose(layers.map_to_image(layers.map_to_strokes(points)), points, atol=0.3)


def test_liquify_carries_the_pixel_under_the_brush_and_no_distant_one(layers):
    start, end = np.array([[100.0, 140], [112, 134]])
    marked = np.zeros_like(layers.image)
    start_px = layers.map_to_image(start[None])[0].round()
    cv2.circle(marked, start_px.astype(int), 2, (255, 255, 255), -1)
    retouching = Retouching((Stroke("liquify", (tuple(start), tuple(end)), 30),))
    moved = apply_retouching(replace(layers, image=marked), retouching)
    expected = start_px + invert_affine(layers.to_frame)[:, :2] @ (end - start)
    np.testing.assert_allclose(np.argwhere(moved[..., 0] > 127).mean(0)[::-1], expected, atol=0.6)
    np.testing.assert_array_equal(apply_retouching(layers, retouching)[260:], layers.image[260:])


def test_erase_restores_the_unretouched_result(layers):
    strokes = tuple(Stroke(tool, ((90, 120), (100, 130)), 15) for tool in RESULT_TOOL_LABELS)
    assert (apply_retouching(layers, Retouching(strokes[:3])) != layers.image).any()
    erased = Retouching((*strokes[:3], replace(strokes[3], radius=60)))
    np.testing.assert_array_equal(apply_retouching(layers, erased), layers.image)


def test_weaken_reduces_the_aging_of_skin_in_proportion_and_keeps_gray_hair(layers):
    def measure_error(strength, frame_point):
        retouching = Retouching((Stroke("weaken", (frame_point,), 25, strength),))
        images = apply_retouching(layers, retouching), layers.brush_images["keep"]
        return abs(
            np.subtract(*(get_patch(each, layers, frame_point, 8) for each in images))
        ).mean()

    aged, half, full = (measure_error(strength, (160, 135)) for strength in (0.01, 0.5, 1))
    assert aged > 3
    assert half == pytest.approx(aged / 2, rel=0.25)
    assert full < aged / 5
    assert measure_error(1, (128, 30)) > 10


@pytest.mark.parametrize("age", [20, 70])
def test_kept_mole_and_background_show_through_beard_and_backdrop(pipeline, subject, age):
    mole, background = (146, 208), (262, 10)
    photo = subject.photo.copy()
    to_photo = invert_affine(subject.face.to_frame)
    for center in transform_points(to_photo, np.array([mole, background])).round().astype(int):
        cv2.circle(photo, center, 4, (200, 0, 0), -1)
    marked = Subject(photo, subject.face)
    parameters = RenderParameters(
        40,
        age,
        "male",
        body_weight=1,
        attributes=AttributeControls(beard=1),
        studio=Studio(backdrop="blue"),
        retouching=Retouching(tuple(Stroke("keep", (point,), 7) for point in (mole, background))),
    )
    layers = pipeline.render_layers(
        marked, parameters, create_framed_canvas(marked, "portrait", 380)
    )
    image = apply_retouching(layers, parameters.retouching)
    for point in (mole, background):
        assert abs(get_patch(layers.image, layers, point, 1) - (200, 0, 0)).max() > 30
        assert abs(get_patch(image, layers, point, 1) - (200, 0, 0)).max() < 15


@pytest.mark.parametrize(
    ("name", "landmark_index", "direction"),
    [
        ("jaw", 6, (1, 0)),
        ("chin", indices.CHIN, (0, 1)),
        ("nose", 64, (1, 0)),
        ("lips", 27, (0, 1)),
        ("brows", 50, (0, -1)),
        ("ears", None, (1, 0)),
    ],
)
@pytest.mark.parametrize("value", [-1, 1])
def test_feature_moves_its_landmark_without_folding_or_moving_the_eyes(
    layers, name, landmark_index, direction, value
):
    landmarks = layers.geometry.aged_face.dense_landmarks
    ear = landmarks[indices.RIGHT_CHEEK] + (12, 0)
    point = landmarks[landmark_index] if landmark_index else ear
    points = np.array([point, *landmarks[[indices.LEFT_IRIS, indices.RIGHT_IRIS]]])
    features = FeatureShapes(**{name: value})
    offsets = layers.update_features(features).geometry.map_to_result_frame(points)
    offsets -= layers.geometry.map_to_result_frame(points)
    assert value * offsets[0] @ direction > 1
    assert abs(offsets[1:]).max() < 0.4
    flow = compute_feature_flow(landmarks, features)
    (dx_dy, dx_dx), (dy_dy, dy_dx) = np.gradient(flow[..., 0]), np.gradient(flow[..., 1])
    assert ((1 + dx_dx) * (1 + dy_dy) - dx_dy * dy_dx).min() > 0.3


def test_features_do_not_move_a_neighbor(layers):
    distance = np.tile((230 - np.arange(352.0)).clip(min=0), (352, 1))  # From frame x = 182.
    aged_face = replace(layers.geometry.aged_face, neighbor_distance=distance)
    maps = FaceGeometry(aged_face, FeatureShapes(jaw=1, ears=1)).feature_maps
    assert maps.any()
    assert not maps[96:448, 182 - GRID_ORIGIN[0] : 303 - GRID_ORIGIN[0]].any()


@pytest.mark.parametrize(
    ("create_value", "message"),
    [
        (lambda: Stroke("keep", (), 5), "0 points"),
        (lambda: Stroke("keep", ((0, float("nan")),), 5), "coordinate"),
        (lambda: Stroke("keep", ((0, 0),), 5, 1.5), "strength 1.5"),
        (lambda: Retouching((Stroke("heal", ((0, 0),), 5),)), "tool is heal"),
        (lambda: Retouching((Stroke("keep", ((0, 0),), 500),)), "radius 500"),
        (lambda: Retouching((Stroke("keep", ((0, 0), (9e4, 0)), 2),)), "length"),
        (lambda: Retouching((Stroke("keep", ((0, 0),), 5),) * (MAX_STROKE_COUNT + 1)), "strokes"),
        (lambda: Retouching((Stroke("keep", ((0, 0),) * MAX_POINT_COUNT, 5),) * 2), "points"),
        (lambda: FeatureShapes(ears=1.01), "ears is 1.01"),
    ],
)
def test_values_past_a_limit_are_refused(create_value, message):
    with pytest.raises(UserError, match=message):
        create_value()


def test_description_names_what_is_used_and_distinguishes_strokes():
    stroke = Stroke("keep", ((1, 2),), 5)
    first, second = (
        Retouching((each,), FeatureShapes(jaw=-0.4)).describe_settings()
        for each in (stroke, replace(stroke, points=((1, 3),)))
    )
    assert list(first) == [FEATURE_LABELS["jaw"].title, "Keep original"]
    assert first["Jaw"] == "40% narrower"
    assert first["Keep original"].startswith("1 stroke ")
    assert first != second
