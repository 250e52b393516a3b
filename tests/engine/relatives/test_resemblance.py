from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import UserError
from engine.faces import landmarks
from engine.faces.alignment import transform_points
from engine.pipeline.comparison import render_aligned_portrait
from engine.pipeline.resemblance_stage import apply_resemblance, get_dense_landmarks
from engine.relatives.alignment import UNIT_EYES, compute_eye_matrix
from engine.relatives.parameters import FEATURE_LABELS, Resemblance
from engine.relatives.shape_model import (
    FEATURE_SLICES,
    MeasuredFace,
    compute_displacements,
    locate_eye_centers,
)
from engine.render_parameters import RenderParameters
from engine.rendering.framing import create_framed_canvas

ALL_FEATURES = tuple(FEATURE_LABELS)


@pytest.fixture(scope="module")
def person(subject, relative_photo):
    return replace(subject, files=relative_photo[1])


@pytest.fixture(scope="module")
def face(pipeline, person):
    return MeasuredFace(pipeline.run_on_subject(person, get_dense_landmarks), 40, "female")


@pytest.fixture(scope="module")
def resemblance(relative_photo):
    return Resemblance(relative_photo[0], 40, "female", ALL_FEATURES, 0.5)


@given(st.floats(-0.5, 0.5), st.floats(0.7, 1.4), st.floats(-30, 30), st.booleans())
def test_displacements_are_invariant_to_similarity_and_mirroring(
    face, angle, scale, offset, is_mirrored
):
    points = face.dense_landmarks
    if is_mirrored:
        points = points[landmarks.MIRRORED_INDICES] * (-1, 1)
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    relative = replace(face, dense_landmarks=scale * points @ rotation + offset)
    assert np.abs(compute_displacements(face, relative, ALL_FEATURES)).max() < 1e-6


@given(st.integers(0, 1000), st.sampled_from(ALL_FEATURES))
def test_displacements_are_symmetric_and_bounded_for_landmark_errors(face, seed, feature):
    noise = np.random.default_rng(seed).normal(0, 6, face.dense_landmarks.shape)
    relative = replace(face, dense_landmarks=face.dense_landmarks + noise)
    displacements = compute_displacements(face, relative, (feature,))
    mirrored = displacements[landmarks.MIRRORED_INDICES] * (-1, 1)
    assert np.allclose(displacements, mirrored, atol=1e-3)
    assert 0 < np.abs(displacements).max() < 20
    for other_feature in set(ALL_FEATURES) - {feature}:
        assert not displacements[FEATURE_SLICES[other_feature]].any()


def test_wider_nose_widens_the_nose(face):
    points = face.dense_landmarks.copy()
    points[[63, 65, 67], 0] -= 2
    points[[64, 66, 68], 0] += 2
    displacements = compute_displacements(face, replace(face, dense_landmarks=points), ("nose",))
    assert displacements[[65, 66], 0] == pytest.approx([-2, 2], abs=0.6)


def test_stage_moves_only_the_selected_feature_by_the_amount(pipeline, person, face, resemblance):
    def measure_offsets(age, amount):
        jaw_resemblance = replace(resemblance, features=("jaw",), amount=amount)
        parameters = RenderParameters(40, age, "female", resemblance=jaw_resemblance)

        def compare_edits(cache):
            edit = cache.get_aging_edits(parameters, [age])
            modified = apply_resemblance(edit, cache, parameters, age)
            assert torch.equal(modified.tones, edit.tones)
            assert torch.equal(modified.detail_gain, edit.detail_gain)
            points = face.dense_landmarks
            return modified.warp_points(points) - edit.warp_points(points)

        return pipeline.run_on_subject(person, compare_edits)

    offsets = measure_offsets(60, 0.5)
    assert offsets[landmarks.RIGHT_CHEEK, 0] > 0.3
    assert offsets[landmarks.LEFT_CHEEK, 0] < -0.3
    assert np.abs(offsets[landmarks.LEFT_EYE.start :]).max() < 0.15
    assert measure_offsets(60, 0.25) == pytest.approx(offsets / 2, abs=0.1)
    assert measure_offsets(45, 0.5) == pytest.approx(offsets / 2, abs=0.15)
    assert not measure_offsets(40, 0.5).any()


def test_result_changes_shape_but_not_color(pipeline, person, resemblance):
    canvas = create_framed_canvas(person, "portrait", 240)
    parameters = RenderParameters(40, 60, "female")
    baseline, result = (
        pipeline.render_image(person, replace(parameters, resemblance=value), canvas)
        for value in (None, resemblance)
    )
    assert np.abs(result.astype(int) - baseline).max() > 10
    assert result.mean(axis=(0, 1)) == pytest.approx(baseline.mean(axis=(0, 1)), abs=0.5)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"amount": 0.51}, "from 0 to 0.5"),
        ({"amount": float("nan")}, "from 0 to 0.5"),
        ({"age": 91}, "from 0 to 90"),
        ({"features": ()}, "one or more"),
        ({"features": ("nose", "nose")}, "at most once"),
        ({"features": ("ears",)}, "one or more"),
    ],
)
def test_invalid_resemblance_is_rejected(resemblance, changes, message):
    with pytest.raises(UserError, match=message):
        replace(resemblance, **changes)


@given(st.floats(-500, 500), st.floats(1, 300), st.floats(-np.pi, np.pi))
def test_eye_matrix_maps_both_eyes_without_reflection(offset, distance, angle):
    eyes = offset + distance * np.array([[0, 0], [np.cos(angle), np.sin(angle)]])
    matrix = compute_eye_matrix(eyes, np.array(UNIT_EYES))
    assert transform_points(matrix, eyes) == pytest.approx(np.array(UNIT_EYES))
    assert np.linalg.det(matrix[:, :2]) > 0


@pytest.mark.parametrize("parameters", [None, RenderParameters(40, 6, "female")])
def test_aligned_portrait_has_the_eyes_at_the_fixed_points(
    pipeline, person, detect_subject, parameters
):
    portrait = detect_subject(render_aligned_portrait(pipeline, person, parameters, 60))
    frame_eyes = locate_eye_centers(pipeline.run_on_subject(portrait, get_dense_landmarks))
    expected_eyes = transform_points(portrait.face.to_frame, 60 * np.array(UNIT_EYES) - 0.5)
    assert frame_eyes == pytest.approx(expected_eyes, abs=1)
