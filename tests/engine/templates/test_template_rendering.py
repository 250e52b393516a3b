"""The sample photo is both the subject and the template, each with distinct synthetic changes."""

import gc
import weakref
from dataclasses import replace

import cv2
import numpy as np
import pytest

from engine.attributes import AttributeControls, AttributeValues, create_null_change
from engine.faces.alignment import FRAME_PX, get_affine_scale, invert_affine, transform_points
from engine.faces.face import Face, get_landmark_points
from engine.faces.reference import FaceReference
from engine.faces.subject import Subject
from engine.io.hashing import hash_bytes
from engine.pipeline.adjustments import account_for_template_hair
from engine.render_parameters import RenderParameters
from engine.rendering.framing import create_canvas, render_original
from engine.templates.parameters import Template

# Rows and columns of the frame.
CHEEKS = np.s_[135:150, 88:168]
NECK = np.s_[226:234, 112:144]
HAIR = np.s_[15:45, 100:160]
LEFT_BACKGROUND, RIGHT_BACKGROUND = np.s_[195:205, 15:25], np.s_[195:205, 231:241]
SUBJECT_MOLE, TEMPLATE_MOLE = (90, 145), (165, 145)
BLUE = (20, 60, 230)


def draw_spot(photo, face, frame_point, radius_px, color):
    center = transform_points(invert_affine(face.to_frame), np.array(frame_point, float))
    radius = round(radius_px / get_affine_scale(face.to_frame))
    return cv2.circle(photo.copy(), center.round().astype(int).tolist(), radius, color, -1)


def attach_template(subject, photo, face, other_faces=()):
    """Return the subject with the template's file, and parameters that change no age."""
    content = cv2.imencode(".png", photo[..., ::-1])[1].tobytes()
    reference = FaceReference(
        hash_bytes(content),
        "template.png",
        photo.shape[1::-1],
        get_landmark_points(face),
        tuple(map(get_landmark_points, other_faces)),
    )
    parameters = RenderParameters(40, 40, "female", template=Template(reference))
    return replace(subject, files={reference.file_digest: content}), parameters


def create_frame_canvas(subject):
    return create_canvas(subject, subject.face.to_frame, (FRAME_PX, FRAME_PX))


def render_frame(pipeline, subject, parameters):
    return pipeline.render_image(subject, parameters, create_frame_canvas(subject)).astype(float)


def measure_color(image, region):
    return image[region].mean(axis=(0, 1))


def measure_spot_depth(image, point):
    x, y = point
    return np.median(image[y - 7 : y + 8, x - 7 : x + 8]) - np.median(
        image[y - 1 : y + 2, x - 1 : x + 2]
    )


@pytest.fixture(scope="module")
def template_photo(subject):
    """It has a mole, and a blue disc in the background on the left."""
    photo = draw_spot(subject.photo, subject.face, TEMPLATE_MOLE, 3, (40, 20, 20))
    return draw_spot(photo, subject.face, (20, 200), 16, BLUE)


@pytest.fixture(scope="module")
def dark_job(subject, template_photo):
    """The subject has darker skin and hair than the template, and a mole on the other cheek."""
    photo = (255 * (subject.photo / 255) ** 2 * (0.75, 0.68, 0.62)).astype(np.uint8)
    photo = draw_spot(photo, subject.face, SUBJECT_MOLE, 3, (20, 10, 10))
    return attach_template(Subject(photo, subject.face), template_photo, subject.face)


@pytest.fixture(scope="module")
def dark_result(pipeline, dark_job):
    return render_frame(pipeline, *dark_job)


def test_face_is_the_subjects_and_background_is_the_templates(dark_job, dark_result):
    original = render_original(create_frame_canvas(dark_job[0]))
    assert np.abs(dark_result - original)[CHEEKS].mean() < 1.5
    assert measure_spot_depth(dark_result, SUBJECT_MOLE) > 30
    assert measure_spot_depth(dark_result, TEMPLATE_MOLE) < 12
    red, _, blue = measure_color(dark_result, LEFT_BACKGROUND)
    assert blue > red + 50


@pytest.mark.parametrize("region", [NECK, HAIR])
def test_neck_and_hair_take_the_subjects_color(subject, dark_job, dark_result, region):
    expected = measure_color(dark_job[0].frame.pixels, region)
    difference_before = np.linalg.norm(measure_color(subject.frame.pixels, region) - expected)
    assert np.linalg.norm(measure_color(dark_result, region) - expected) < 0.4 * difference_before


def test_attribute_controls_act_on_the_composite(pipeline, dark_job, dark_result):
    subject, parameters = dark_job
    controls = AttributeControls(gray=1, glasses=True)
    result = render_frame(pipeline, subject, replace(parameters, attributes=controls))
    assert result[HAIR].mean() > dark_result[HAIR].mean() + 15
    assert (dark_result - result)[100:135, 75:180].max() > 40


@pytest.mark.parametrize(("keeps_hair_color", "expected_gray"), [(True, 0), (False, 0.8)])
def test_template_hair_of_a_child_starts_from_its_own_state(
    dark_job, keeps_hair_color, expected_gray
):
    estimates = AttributeValues(gray=0.8, hairline=0.6, beard=0, glasses=0)
    template = replace(dark_job[1].template, keeps_hair_color=keeps_hair_color)
    change = account_for_template_hair(
        create_null_change(estimates, 6, 25, "male"), estimates, template
    )
    assert change.source == change.target == replace(estimates, gray=expected_gray)


def test_draft_matches_exact_image(pipeline, dark_job):
    subject, parameters = dark_job[0], replace(dark_job[1], to_age=61)
    draft = pipeline.render_layers(subject, parameters, create_frame_canvas(subject), is_draft=True)
    assert np.abs(draft.image - render_frame(pipeline, subject, parameters)).mean() < 1.5


def test_render_is_deterministic_and_frees_the_previous_subject(pipeline, dark_job, dark_result):
    subject, parameters = dark_job
    copy = replace(subject)
    np.testing.assert_array_equal(render_frame(pipeline, copy, parameters), dark_result)
    reference = weakref.ref(copy)
    del copy
    gc.disable()
    try:
        pipeline.run_on_subject(subject, lambda cache: None)
        assert reference() is None
    finally:
        gc.enable()


def test_mirroring_and_template_hair_color_leave_the_face(pipeline, dark_job, dark_result):
    subject, parameters = dark_job
    template = replace(parameters.template, is_mirrored=True, keeps_hair_color=False)
    result = render_frame(pipeline, subject, replace(parameters, template=template))
    red, _, blue = measure_color(result, RIGHT_BACKGROUND)
    assert blue > red + 50
    assert measure_spot_depth(result, SUBJECT_MOLE) > 30
    assert result[HAIR].mean() > dark_result[HAIR].mean() + 10


def test_monochrome_subject_gives_monochrome_result(pipeline, subject, template_photo):
    photo = cv2.cvtColor(cv2.cvtColor(subject.photo, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    job = attach_template(Subject(photo, subject.face), template_photo, subject.face)
    assert np.ptp(render_frame(pipeline, *job), axis=2).max() <= 2


def test_monochrome_template_fills_a_cropped_chin_in_skin_color(pipeline, subject):
    bottom = round(subject.face.landmarks[3:, 1].max()) + 8
    template_photo = np.repeat(subject.photo[..., 1:2], 3, axis=2)
    job = attach_template(
        Subject(subject.photo[:bottom], subject.face), template_photo, subject.face
    )
    result = render_frame(pipeline, *job)
    red, _, blue = measure_color(result, np.s_[198:208, 116:140])
    assert red > blue + 25
    assert measure_color(result, np.s_[252:, 112:144]).mean() < 70  # The template's black collar.


def test_other_face_in_template_is_blurred(pipeline, subject):
    crop = subject.photo[:300, 168:282]
    face = Face(subject.face.landmarks - (168, 0))
    other_face = Face(face.landmarks + np.array([114, 0]))
    job_subject, parameters = attach_template(subject, np.hstack([crop, crop]), face, [other_face])
    to_canvas = face.to_frame @ [[1, 0, -168], [0, 1, 0], [0, 0, 1]]
    canvas = create_canvas(job_subject, to_canvas, (300, FRAME_PX))
    result = pipeline.render_image(job_subject, parameters, canvas)
    x, y = transform_points(face.to_frame, other_face.landmarks[0]).round().astype(int)
    assert x + 8 < 300
    other_eye, own_eye = result[y - 8 : y + 8, x - 8 : x + 8, 1], result[107:123, 91:107, 1]
    assert other_eye.std() < 0.25 * own_eye.std()


@pytest.mark.parametrize("value", [0, 255])
def test_blank_photos_render_without_invalid_values(pipeline, subject, value):
    photo = np.full((300, 400, 3), value, np.uint8)
    job = attach_template(Subject(photo, subject.face), photo, subject.face)
    with np.errstate(divide="raise", invalid="raise"):
        assert np.ptp(render_frame(pipeline, *job)) < 128


def test_faces_outside_their_photos_render(pipeline, subject):
    photo = subject.photo[:40, :40]
    job = attach_template(Subject(photo, subject.face), photo, subject.face)
    with np.errstate(divide="raise", invalid="raise"):
        assert render_frame(pipeline, *job).shape == (FRAME_PX, FRAME_PX, 3)
