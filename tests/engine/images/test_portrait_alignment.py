import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.faces.alignment import transform_points
from engine.images.portrait_alignment import FaceImage, compute_crop_range, render_crop

LANDMARKS = np.array([[-28.5, 0], [28.5, 0], [0, 35], [-24, 62], [24, 62]])
CHIN = np.array([[0, 112.0]])


@st.composite
def create_face_images(draw):
    """Return a black image with a red and a green eye, and a blue chin."""
    scale = draw(st.floats(1, 2))
    left, top, right = (draw(st.integers(60, 170)) for _ in range(3))
    bottom = draw(st.integers(125, 220))
    matrix = cv2.getRotationMatrix2D((0, 0), draw(st.floats(-3, 3)), scale)
    matrix[:, 2] = left * scale, top * scale
    pixels = np.zeros((int((top + bottom) * scale), int((left + right) * scale), 3), np.uint8)
    points = transform_points(matrix, np.r_[LANDMARKS[:2], CHIN])
    for point, color in zip(points, 255 * np.eye(3), strict=True):
        cv2.circle(pixels, point.round().astype(int), round(4 * scale), color.tolist(), -1)
    return FaceImage(pixels, transform_points(matrix, LANDMARKS))


def locate_markers(pixels):
    is_marker = (pixels > 128) & (pixels.min(axis=2, keepdims=True) < 128)
    assert is_marker.any(axis=(0, 1)).all()
    return np.array([np.argwhere(is_marker[..., channel]).mean(axis=0) for channel in range(3)])


@settings(max_examples=30, derandomize=True)
@given(
    images=st.lists(create_face_images(), min_size=1, max_size=4),
    max_size=st.tuples(st.integers(150, 300), st.integers(150, 400)),
)
def test_crops_have_level_eyes_at_one_position_and_the_chin(images, max_size):
    crop_range = compute_crop_range(images)
    width, height, scale = crop_range.fit_size(*max_size)
    assert width <= max_size[0] and height <= max_size[1]
    box = crop_range.select_box(width, height)
    size = round(width), round(height)
    expected = ((np.r_[LANDMARKS[:2], CHIN] - box[:2]) * scale - 0.5)[:, ::-1]
    for image in images:
        assert abs(locate_markers(render_crop(image, box, size)) - expected).max() < 2


def test_narrow_gap_above_the_image_has_no_streaks():
    stripes = np.tile(np.arange(200, dtype=np.uint8)[:, None] // 2 % 2 * 200, (240, 1, 3))
    image = FaceImage(stripes, LANDMARKS + 100)
    pixels = render_crop(image, np.array([-90, -112, 90, 100]), (180, 212))
    assert pixels[:8].std() < 10
    assert pixels[20:].std() > 80
