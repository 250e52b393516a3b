import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.faces.face import Face, get_landmark_points
from engine.faces.reference import FaceReference
from engine.templates.parameters import Template
from engine.templates.warnings import (
    get_pose_difference_degrees,
    get_template_warnings,
    is_closer_when_mirrored,
)

FRONTAL_LANDMARKS = np.array([[99, 115], [156, 115], [127.5, 148], [104, 177], [151, 177]])


def create_face(nose_offset=(0, 0), scale=2.0, origin=(100, 100)):
    landmarks = FRONTAL_LANDMARKS.copy()
    landmarks[2] += nose_offset
    return Face(landmarks * scale + origin)


def create_template(face, size=(900, 900), is_mirrored=False):
    return Template(FaceReference("0" * 64, "a.jpg", size, get_landmark_points(face)), is_mirrored)


SUBJECT_FACE = create_face(origin=(0, 0))


def test_suitable_template_has_no_warnings():
    assert get_template_warnings(SUBJECT_FACE, create_template(create_face())) == []
    assert get_template_warnings(SUBJECT_FACE, None) == []


@pytest.mark.parametrize(
    ("template", "expected_text"),
    [
        (create_template(create_face((15, 0))), "turned the same way"),
        (create_template(create_face((0, 16))), "differ by about 20 degrees"),
        (create_template(create_face(scale=0.6)), "small: 34 pixels"),
        (create_template(create_face(origin=(100, -60))), "cuts the top of the head."),
        (create_template(create_face(), (500, 560)), "cuts the side of the head and the neck."),
        (create_template(SUBJECT_FACE), "the face that is being aged"),
    ],
)
def test_warning_names_the_problem(template, expected_text):
    [warning] = get_template_warnings(SUBJECT_FACE, template)
    assert expected_text in warning


def test_opposite_yaw_suggests_mirroring():
    face, template_face = create_face((8, 0)), create_face((-8, 0))
    [warning] = get_template_warnings(face, create_template(template_face))
    assert "Mirror the template" in warning
    assert get_template_warnings(face, create_template(template_face, is_mirrored=True)) == []


@given(st.floats(-20, 20), st.floats(-20, 20))
def test_mirroring_negates_yaw_and_is_never_suggested_both_ways(face_offset, template_offset):
    face = create_face((face_offset, 0))
    plain = create_template(create_face((template_offset, 0)))
    mirrored = create_template(create_face((template_offset, 0)), is_mirrored=True)
    reflection = create_template(create_face((-template_offset, 0)))
    assert get_pose_difference_degrees(face, mirrored) == pytest.approx(
        get_pose_difference_degrees(face, reflection), abs=1e-6
    )
    assert not (is_closer_when_mirrored(face, plain) and is_closer_when_mirrored(face, mirrored))
