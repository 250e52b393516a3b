import cv2
import numpy as np
import pytest

from engine.faces.alignment import get_affine_scale
from engine.faces.blur import estimate_blur
from engine.faces.face import Face
from engine.faces.subject import Subject

FACE = Face(np.array([[99, 115], [156, 115], [128, 148], [104, 177], [151, 177]]) * 3.0)


@pytest.mark.parametrize("grain_levels", [0, 5])
@pytest.mark.parametrize("sigma_px", [0.35, 0.7, 1.2])
def test_estimate_is_near_applied_blur_despite_grain(sigma_px, grain_levels):
    photo = np.full((768, 768, 3), 190, np.float32)
    cv2.ellipse(photo, (384, 430), (100, 60), 0, 0, 360, (50, 50, 50), cv2.FILLED)
    photo = cv2.GaussianBlur(photo, (0, 0), sigma_px / get_affine_scale(FACE.to_frame))
    photo += np.random.default_rng(0).normal(0, grain_levels, (768, 768, 1))
    estimate = estimate_blur(Subject(photo.astype(np.uint8), FACE))
    assert estimate == pytest.approx(sigma_px, rel=0.25)


def test_blank_photo_is_very_blurred():
    assert 2 < estimate_blur(Subject(np.zeros((768, 768, 3), np.uint8), FACE)) < 5
