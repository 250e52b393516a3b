from pathlib import Path

import cv2
import numpy as np
import pytest

from engine.cases.case import Photo
from engine.cases.format_2_framing import create_format_2_canvas, pad_outside_photo
from engine.cases.pin_geometry import locate_pin_landmarks
from engine.cases.pins import create_pin, decode_pin_images
from engine.cases.verification import verify_pin
from engine.faces.face import get_landmark_points
from engine.images.encoding import encode_png, encode_result
from engine.io.hashing import hash_bytes
from engine.render_parameters import RenderParameters
from engine.rendering.framing import render_original

PARAMETERS = RenderParameters(6, 30, "male")


@pytest.fixture(scope="module")
def tilted_subject(portrait, detect_subject):
    rotated = cv2.warpAffine(portrait, cv2.getRotationMatrix2D((225, 120), 20, 1), (512, 512))
    return detect_subject(rotated[40:185, 165:290].copy())


@pytest.fixture(scope="module")
def new_pin(pipeline, tilted_subject):
    content = encode_png(tilted_subject.photo)
    landmarks = get_landmark_points(tilted_subject.face)
    photo = Photo(file_digest=hash_bytes(content), name="a.png", landmarks=landmarks)
    pin, files = create_pin(pipeline, photo, tilted_subject, PARAMETERS, [])
    return pin, {**files, photo.file_digest: content}


@pytest.fixture(scope="module")
def format_2_pin(pipeline, tilted_subject, new_pin):
    pin, files = new_pin
    canvas = create_format_2_canvas(tilted_subject)
    result = pad_outside_photo(pipeline.render_image(tilted_subject, PARAMETERS, canvas), canvas)
    result_png = encode_result(result, "Label", Path("pin.png"))
    original_png = encode_png(pad_outside_photo(render_original(canvas), canvas))
    pin = pin.copy_with(
        format=2,
        result_digest=hash_bytes(result_png),
        original_digest=hash_bytes(original_png),
        original_landmarks=None,
        result_landmarks=None,
    )
    return pin, {**files, pin.result_digest: result_png, pin.original_digest: original_png}


@pytest.mark.parametrize("pin_name", ["new_pin", "format_2_pin"])
def test_landmarks_match_the_eyes_in_both_images(request, detector, pin_name):
    pin, files = request.getfixturevalue(pin_name)
    landmarks = locate_pin_landmarks(pin, files)
    for points, image in zip(landmarks, decode_pin_images(pin, files), strict=True):
        face = detector.detect_faces(image)[0]
        np.testing.assert_allclose(points[:2], face.landmarks[:2], atol=0.06 * face.eye_distance_px)
    original_distance, result_distance = (np.hypot(*(each[1] - each[0])) for each in landmarks)
    assert result_distance < original_distance  # A child's eyes are relatively far apart.


def test_only_format_2_pin_has_gray_corners_and_both_verify(pipeline, new_pin, format_2_pin):
    for (pin, files), is_padded in ((new_pin, False), (format_2_pin, True)):
        _, result = decode_pin_images(pin, files)
        assert ((result == 64).all(axis=2).mean() > 0.01) == is_padded
        assert verify_pin(pipeline, pin, files).outcome == "identical"
