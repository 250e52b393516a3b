import cv2
import numpy as np
import pytest

from engine.errors import UserError
from engine.faces.alignment import transform_points
from engine.faces.pyramid import Pyramid, Tile, get_window_matrix

FACE_CENTER = np.array([224.0, 123.0])


def paste_print(page, portrait, center, scale=1.0, degrees=0):
    """Draw the head of `portrait` on `page` in place, with its face at `center`."""
    matrix = cv2.getRotationMatrix2D(FACE_CENTER.tolist(), degrees, scale)
    matrix[:, 2] += center - FACE_CENTER
    source = cv2.GaussianBlur(portrait, (0, 0), 0.3 / scale)
    mask = np.zeros(portrait.shape[:2], np.uint8)
    mask[10:230, 140:310] = 1
    is_print = cv2.warpAffine(mask, matrix, page.shape[1::-1]) > 0
    page[is_print] = cv2.warpAffine(source, matrix, page.shape[1::-1])[is_print]


def create_page(portrait, size=(520, 260)):
    page = np.full((*size[::-1], 3), 235, np.uint8)
    paste_print(page, portrait, (size[0] - 130, 130))
    return page


def assert_centers(faces, expected_centers, tolerance_px=8):
    np.testing.assert_allclose([face.center for face in faces], expected_centers, atol=tolerance_px)


@pytest.mark.parametrize("degrees", [90, 180, 45, 250])
def test_finds_rotated_print_beside_upright_one(detector, portrait, degrees):
    page = create_page(portrait)
    paste_print(page, portrait, (130, 130), 0.8, degrees)
    faces = detector.detect_faces(page)
    assert_centers(faces, [(130, 130), (390, 130)])
    assert abs((faces[0].roll_degrees + degrees + 180) % 360 - 180) < 10


def test_distant_face_is_found_and_numbered_last(detector, portrait):
    page = create_page(portrait, (1600, 300))
    paste_print(page, portrait, (300, 100), scale=0.22)
    faces = detector.detect_faces(page)
    assert_centers(faces, [(1470, 130), (300, 100)])
    (primary_face,) = detector.detect_primary_faces(page)
    assert np.array_equal(faces[0].landmarks, primary_face.landmarks)


@pytest.mark.parametrize(("quarter_turns", "is_mirrored"), [(0, False), (0, True), (1, False)])
def test_finds_half_face_at_border(detector, portrait, quarter_turns, is_mirrored):
    page = create_page(portrait, (400, 260))
    paste_print(page, portrait, (0, 130))
    page = np.rot90(page[:, ::-1] if is_mirrored else page, quarter_turns)
    assert len(detector.detect_faces(np.ascontiguousarray(page))) == 2


def test_reflection_of_a_face_near_the_border_is_not_a_face(detector, portrait):
    assert len(detector.detect_faces(portrait[20:220, 170:300])) == 1


def test_reference_photo_with_rotated_print_is_refused(detector, portrait):
    page = create_page(portrait)
    paste_print(page, portrait, (130, 130), 0.8, 90)
    with pytest.raises(UserError, match="2 faces"):
        detector.detect_reference_face(page, "a.jpg")


@pytest.mark.parametrize("seed", range(5))
def test_tiles_and_windows_map_to_image_coordinates(seed):
    generator = np.random.default_rng(seed)
    height, width = generator.integers(150, 300, 2)
    point = generator.uniform(50, 100, 2)
    degrees = int(generator.integers(360))
    y, x = np.mgrid[:height, :width]
    spot = 255 * np.exp(-((x - point[0]) ** 2 + (y - point[1]) ** 2) / 200)
    pyramid = Pyramid(np.dstack([spot.astype(np.uint8)] * 3))
    window = np.array([*(point + 10), 60, degrees])
    views = [(tile.pixels, tile.to_image) for tile in pyramid.create_tiles(degrees, 12, 40)]
    views.append((pyramid.crop_window(window, 24), get_window_matrix(window, 24)))
    for pixels, to_image in views:
        centroid = np.argwhere(pixels[..., 0] > 160).mean(axis=0)[::-1]
        np.testing.assert_allclose(transform_points(to_image, centroid), point, atol=1.5)


@pytest.mark.parametrize("width", [12, 13, 40, 41, 42, 71, 100])
def test_split_tile_holds_each_window_once(width):
    tile = Tile(np.zeros((12, width, 3), np.uint8), np.eye(2, 3), degrees=0)
    lefts = [
        part.to_image[0, 2] + left
        for part in tile.split_columns(40)
        for left in range(0, part.pixels.shape[1] - 11, 2)
    ]
    assert lefts == list(range(0, width - 11, 2))
