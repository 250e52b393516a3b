import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.faces.alignment import (
    EYE_MIDPOINT,
    align_face,
    compute_frame_matrix,
    create_resize_matrix,
    create_valid_mask,
    transform_points,
    warp_image,
)
from engine.faces.landmarks import DENSE_LANDMARK_COUNT, MIRRORED_INDICES

UPRIGHT_LANDMARKS = np.array([[-28.5, 0], [28.5, 0], [0, 33], [-24, 62], [24, 62]])


@given(st.floats(-180, 180), st.floats(0.1, 30), st.floats(-5000, 5000), st.floats(-5000, 5000))
def test_aligned_landmarks_are_invariant_to_similarity_transform(degrees, scale, x, y):
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, scale)
    matrix[:, 2] = x, y
    landmarks = transform_points(matrix, UPRIGHT_LANDMARKS)
    aligned_landmarks = transform_points(compute_frame_matrix(landmarks), landmarks)
    np.testing.assert_allclose(aligned_landmarks, UPRIGHT_LANDMARKS + EYE_MIDPOINT, atol=1e-6)


@given(st.integers(0, 10_000))
def test_frame_matrix_has_positive_determinant(seed):
    landmarks = np.random.default_rng(seed).uniform(0, 500, (5, 2))
    assert np.linalg.det(compute_frame_matrix(landmarks)[:, :2]) > 0


@pytest.mark.parametrize("scale", [0.6, 1, 3, 7.3])
def test_warped_marker_centroid_matches_transformed_point(scale):
    landmarks = UPRIGHT_LANDMARKS * scale + 150 * scale
    side_px = round(330 * scale)
    photo = np.zeros((side_px, side_px, 3), np.uint8)
    marker = np.round(landmarks[2])
    cv2.circle(photo, marker.astype(int).tolist(), round(5 * scale), (255, 255, 255), -1)
    to_frame = compute_frame_matrix(landmarks)
    moments = cv2.moments(align_face(photo, to_frame).pixels[..., 0])
    centroid = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    np.testing.assert_allclose(centroid, transform_points(to_frame, marker), atol=0.1)


def test_downscaling_warp_does_not_alias():
    stripes = np.tile(np.array([0, 255], np.uint8)[None, :, None], (1000, 500, 3))
    assert np.ptp(warp_image(stripes, create_resize_matrix(0.11, 0.11), (100, 100))) < 40


def test_valid_mask_area_equals_photo_area():
    photo = np.zeros((100, 120, 3), np.uint8)
    frame = align_face(photo, compute_frame_matrix(UPRIGHT_LANDMARKS + 50))
    assert int(create_valid_mask(frame.corners).sum()) == pytest.approx(100 * 120, rel=0.03)


def test_mirror_permutation_is_its_own_inverse():
    mirrored_twice = [MIRRORED_INDICES[index] for index in MIRRORED_INDICES]
    assert mirrored_twice == list(range(DENSE_LANDMARK_COUNT))
