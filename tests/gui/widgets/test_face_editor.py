import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

from engine.faces.face import Face, get_landmark_points
from engine.images.preprocessing import Preprocessing
from gui.widgets.face_editor import FaceEditor
from gui.workers.photo_loading import LoadedPhoto, PhotoSource

LEFT_BUTTON = Qt.MouseButton.LeftButton
LANDMARKS = np.array([[180, 220], [280, 220], [230, 280], [190, 330], [270, 330]], np.float64)
FACES = (Face(LANDMARKS), Face(LANDMARKS + np.array([350, 0])))


@pytest.fixture
def create_photo(create_image):
    def create_loaded_photo(faces=FACES, width=800, height=600):
        pixels = np.broadcast_to(np.uint8(0), (height, width, 3))
        preview = create_image(width // 4, height // 4)
        source = PhotoSource(pixels, faces, pixels)
        return LoadedPhoto(("digest", Preprocessing()), pixels, 1, faces, preview, source)

    return create_loaded_photo


@pytest.fixture
def editor(show_widget, create_photo):
    """A 400x300 editor on an 800x600 photo, so one viewport pixel is two photo pixels."""
    editor = show_widget(FaceEditor())
    editor.landmarks_committed.connect(
        lambda landmarks: editor.show_photo(editor.loaded_photo, landmarks)
    )
    editor.show_photo(create_photo(), get_landmark_points(FACES[0]))
    return editor


@pytest.fixture
def commits(editor):
    commits = []
    editor.landmarks_committed.connect(commits.append)
    return commits


def get_view_position(editor, point):
    return editor.map_to_view(np.array([point]))[0].toPoint()


def click_points(qtbot, editor, points):
    for point in points:
        qtbot.mouseClick(editor.viewport(), LEFT_BUTTON, pos=get_view_position(editor, point))


def test_view_and_photo_coordinates_match_reference_formula_and_round_trip(editor, create_photo):
    generator = np.random.default_rng(0)
    for _ in range(100):
        photo_size = 4 * generator.integers(10, 500, 2)
        view_size = generator.integers(160, 900, 2)
        editor.show_photo(create_photo((), *photo_size.tolist()), None)
        editor.resize(*view_size.tolist())
        editor.zoom_state.set_zoom(40 ** generator.uniform(), QPointF(*generator.uniform(size=2)))
        points = generator.uniform(size=(5, 2)) * photo_size

        scale = (view_size / photo_size).min() * editor.zoom_state.zoom
        center = np.array(editor.zoom_state.center.toTuple()) * photo_size
        expected = (points + 0.5 - center) * scale + view_size / 2
        positions = editor.map_to_view(points)
        np.testing.assert_allclose([point.toTuple() for point in positions], expected, atol=1e-6)
        np.testing.assert_allclose(list(map(editor.map_to_photo, positions)), points, atol=0.0051)


@pytest.mark.parametrize("zoom", [1, 4])
def test_drag_moves_one_landmark_and_commits_once_without_panning(
    editor, commits, drag_mouse, zoom
):
    editor.zoom_state.set_zoom(zoom, QPointF(0.3, 0.4))
    bounds = editor.get_image_rect()
    start = get_view_position(editor, LANDMARKS[1]) + QPoint(3, 3)
    drag_mouse(editor.viewport(), start, start + QPoint(12, -6))
    expected = LANDMARKS.copy()
    expected[1] += np.array([24, -12]) / zoom
    np.testing.assert_allclose(commits, [expected], atol=0.01)
    assert editor.get_image_rect() == bounds


@pytest.mark.parametrize("index", range(5))
def test_press_grabs_nearest_landmark_when_hit_areas_overlap(editor, drag_mouse, index):
    landmarks = LANDMARKS / 8 + 200
    editor.show_photo(editor.loaded_photo, get_landmark_points(Face(landmarks)))
    start = get_view_position(editor, landmarks[index])
    drag_mouse(editor.viewport(), start, start + QPoint(1, 0))
    assert np.flatnonzero((editor.landmarks - landmarks)[:, 0] > 1).tolist() == [index]


def test_invalid_drag_reports_error_and_reverts(editor, commits, drag_mouse, qtbot):
    start = get_view_position(editor, LANDMARKS[0])
    with qtbot.waitSignal(editor.error_occurred, timeout=0):
        drag_mouse(editor.viewport(), start, start + QPoint(120, 0))
    assert commits == []
    np.testing.assert_array_equal(editor.landmarks, LANDMARKS)


def test_digit_selects_landmark_and_arrows_move_it_two_viewport_pixels(editor, commits, qtbot):
    qtbot.keyClicks(editor, "3")
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Escape, Qt.Key.Key_Right):
        qtbot.keyClick(editor, key)
    expected = LANDMARKS.copy()
    expected[2] += (4, -4)
    assert len(commits) == 2
    np.testing.assert_array_equal(editor.landmarks, expected)


def test_click_selects_face_but_drag_does_not(editor, commits, drag_mouse, qtbot):
    position = get_view_position(editor, FACES[1].center)
    drag_mouse(editor.viewport(), position + QPoint(15, 0), position)
    click_points(qtbot, editor, [(20, 20)])
    assert commits == []
    click_points(qtbot, editor, [FACES[1].center])
    assert commits == [get_landmark_points(FACES[1])]
    assert editor.get_face_options() == ({"0": "Face 1", "1": "Face 2"}, "1")


def test_photo_without_faces_is_marked_with_five_clicks(editor, commits, create_photo, qtbot):
    editor.show_photo(create_photo(faces=()), None)
    assert editor.get_instruction().startswith("No face was found")
    click_points(qtbot, editor, LANDMARKS[:2])
    assert editor.get_instruction().endswith("Click the tip of the nose.")
    click_points(qtbot, editor, LANDMARKS[2:])
    np.testing.assert_allclose(commits, [LANDMARKS], atol=1)
    assert not editor.is_marking


def test_marking_in_wrong_order_reports_error_and_restarts(editor, commits, create_photo, qtbot):
    editor.show_photo(create_photo(faces=()), None)
    with qtbot.waitSignal(editor.error_occurred, timeout=0):
        click_points(qtbot, editor, LANDMARKS[[1, 0, 2, 3, 4]])
    assert (commits, editor.landmarks, editor.is_marking) == ([], [], True)


def test_marking_click_next_to_existing_landmark_adds_a_landmark(editor, qtbot):
    editor.start_manual_marking()
    click_points(qtbot, editor, [(200, 200), (208, 200)])
    assert len(editor.landmarks) == 2


def test_escape_cancels_manual_marking(editor, qtbot):
    editor.start_manual_marking()
    click_points(qtbot, editor, [(400, 100)])
    qtbot.keyClick(editor, Qt.Key.Key_Escape)
    assert not editor.is_marking
    np.testing.assert_array_equal(editor.landmarks, LANDMARKS)


def test_digit_places_default_landmarks_when_there_are_none(editor, create_photo, qtbot):
    editor.show_photo(create_photo(faces=()), None)
    qtbot.keyClicks(editor, "1")
    np.testing.assert_allclose(editor.get_face().center, (400, 300), atol=10)
