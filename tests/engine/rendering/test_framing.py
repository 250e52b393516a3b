import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.faces.alignment import (
    create_valid_mask,
    get_corners,
    invert_affine,
    transform_points,
)
from engine.faces.face import Face, get_landmark_points
from engine.faces.reference import FaceReference
from engine.faces.subject import Subject
from engine.rendering.framing import create_framed_canvas, render_original
from engine.rendering.outpainting import outpaint_image
from engine.rendering.portrait_box import select_portrait_box
from engine.templates.parameters import Template

FRAME_LANDMARKS = np.array([[99, 115.5], [156, 115.5], [128, 148], [104, 177.5], [151, 177.5]])


def create_tilted_subject(photo, degrees):
    """Return a subject whose frame has the photo's scale and center."""
    matrix = cv2.getRotationMatrix2D((127.5, 115.5), degrees, 1)
    matrix[:, 2] += np.array(photo.shape[1::-1]) / 2 - (127.5, 115.5)
    return Subject(photo, Face(transform_points(matrix, FRAME_LANDMARKS)))


def render_portrait(subject):
    return render_original(create_framed_canvas(subject, "portrait"))


def test_portrait_is_upright(detector, portrait, detect_subject):
    rotated_photo = cv2.warpAffine(portrait, cv2.getRotationMatrix2D((225, 120), 30, 1), (512, 512))
    image = render_portrait(detect_subject(rotated_photo[50:200, 160:290]))
    left_eye, right_eye = detector.detect_faces(image)[0].landmarks[:2]
    dx, dy = right_eye - left_eye
    assert abs(np.degrees(np.arctan2(dy, dx))) < 4


def test_portrait_blurs_other_faces_beyond_detection(detector, portrait, detect_subject):
    subject = detect_subject(np.tile(portrait[:300, 176:276], (1, 2, 1)))
    subject_without_other_faces = Subject(subject.photo, subject.face)
    assert len(detector.detect_faces(render_portrait(subject_without_other_faces))) == 2
    assert len(detector.detect_faces(render_portrait(subject))) == 1


@given(st.floats(-180, 180), st.integers(150, 500), st.integers(200, 500))
def test_portrait_of_uniform_photo_is_uniform_and_includes_adult_chin(degrees, width, height):
    subject = create_tilted_subject(np.full((height, width, 3), (200, 150, 90), np.uint8), degrees)
    canvas = create_framed_canvas(subject, "portrait", 160)
    assert np.abs(render_original(canvas) - np.array([200, 150, 90])).max() <= 1
    face_points = np.array([[62, 115], [193, 115], [128, 60], [128, 220]])
    points = transform_points(invert_affine(canvas.to_frame), face_points)
    assert ((points > 0) & (points < canvas.size)).all()


def test_portrait_of_large_photo_shows_head_and_shoulders():
    assert select_portrait_box(get_corners(2000, 2000) - 800).tolist() == [-24, -36, 280, 344]


def test_portrait_of_tight_photo_keeps_its_hair_and_extends_only_below_the_chin():
    box = select_portrait_box(get_corners(190, 210) + np.array([32.5, 0.5]))
    np.testing.assert_allclose(box, [32, 0, 222, 240], atol=2)


def test_portrait_of_slightly_tilted_photo_lies_inside_it():
    subject = create_tilted_subject(np.zeros((360, 280, 3), np.uint8), 6)
    left, top, right, bottom = select_portrait_box(subject.frame.corners).astype(int) + 100
    is_valid = create_valid_mask(subject.frame.corners + 100, (500, 500))
    assert is_valid[top:bottom, left:right].mean() > 0.98
    assert right - left > 230


def test_outpainting_keeps_the_interior_and_copies_no_contour():
    image = np.full((120, 120, 3), 180, np.uint8)
    for y in (48, 71):  # A dark feature, and its reflection about the border at row 60.
        cv2.circle(image, (60, y), 3, (20, 20, 20), cv2.FILLED)
    is_valid = np.indices((120, 120))[0] < 60
    result = outpaint_image(image.copy(), is_valid, 1)
    assert np.array_equal(result[:53], image[:53])
    assert np.abs(result[60:].astype(int) - 180).max() < 12


def test_tight_photo_is_letterboxed_in_the_crop_of_a_template():
    subject = create_tilted_subject(np.full((240, 190, 3), 200, np.uint8), 8)
    landmarks = get_landmark_points(Face(FRAME_LANDMARKS + 200))
    template = Template(FaceReference("0" * 64, "a.png", (700, 700), landmarks))
    image = render_original(create_framed_canvas(subject, "photo", template=template))[..., 0]
    is_photo = image > 190
    assert image.shape == (750, 600)
    assert np.array_equal(is_photo, np.outer(is_photo.any(axis=1), is_photo.any(axis=0)))
    assert 0.3 < is_photo.mean() < 0.45
    assert (image[~is_photo] == 24).all()
