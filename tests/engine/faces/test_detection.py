import cv2
import numpy as np
import pytest
import torch

from engine.errors import UserError
from engine.faces.alignment import create_resize_matrix, transform_points
from engine.faces.detection import FaceDetector
from engine.faces.face import select_face

PORTRAIT_EYES = np.array([[204, 101], [247, 103.5]])


def assert_single_face(faces, expected_eyes):
    assert len(faces) == 1
    tolerance = 0.1 * np.hypot(*(expected_eyes[1] - expected_eyes[0]))
    np.testing.assert_allclose(faces[0].landmarks[:2], expected_eyes, atol=tolerance)


def test_detector_loads_shipped_weights_without_torch_load(portrait, monkeypatch):
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("torch.load was called."))
    assert_single_face(FaceDetector().detect_faces(portrait), PORTRAIT_EYES)


@pytest.mark.parametrize("degrees", [0, 25, -45, 90, 180, 270])
def test_detects_face_in_rotated_photo(detector, portrait, degrees):
    rotation = cv2.getRotationMatrix2D((255.5, 255.5), degrees, 1)
    faces = detector.detect_faces(cv2.warpAffine(portrait, rotation, (512, 512)))
    assert_single_face(faces, transform_points(rotation, PORTRAIT_EYES))


def test_detects_face_in_high_resolution_photo(detector, portrait):
    faces = detector.detect_faces(cv2.resize(portrait, None, fx=7, fy=7))
    assert_single_face(faces, transform_points(create_resize_matrix(7, 7), PORTRAIT_EYES))


def test_detects_small_face_on_large_page(detector, portrait):
    page = np.full((5000, 3500, 3), 250, np.uint8)
    page[3000:3512, 700:1212] = portrait
    assert_single_face(detector.detect_faces(page), PORTRAIT_EYES + np.array([700, 3000]))


def test_detects_face_cropped_by_image_border(detector, portrait):
    faces = detector.detect_faces(portrait[80:170, 185:270])
    assert_single_face(faces, PORTRAIT_EYES - [185, 80])


def test_detects_face_in_underexposed_photo(detector, portrait):
    assert_single_face(detector.detect_faces(portrait // 7), PORTRAIT_EYES)


def test_faces_are_sorted_by_x_coordinate(detector, portrait):
    faces = detector.detect_faces(np.tile(portrait[20:220, 140:310], (3, 10, 1)))
    x_coordinates = [face.center[0] for face in faces]
    assert len(faces) == 30
    assert x_coordinates == sorted(x_coordinates)


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (300, 300)])
def test_uniform_image_has_no_detections(detector, size):
    assert detector.detect_faces(np.full((*size, 3), 90, np.uint8)) == []


def test_select_face_requires_valid_number_for_multiple_faces(detector, two_face_photo):
    faces = detector.detect_faces(two_face_photo)
    assert select_face(faces, 2, "a.jpg") is faces[1]
    for number in (None, 0, 3, -1):
        with pytest.raises(UserError, match=r"(?s)2 faces.*face 1:.*face 2:"):
            select_face(faces, number, "a.jpg")
