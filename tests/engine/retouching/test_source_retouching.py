from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.cases.photo_geometry import crop_photo, transfer_retouching
from engine.errors import UserError
from engine.faces.alignment import invert_affine, transform_points
from engine.faces.face import Face
from engine.images.preprocessing import Preprocessing, apply_preprocessing
from engine.retouching.blurring import blur_strokes
from engine.retouching.healing import heal_strokes
from engine.retouching.parameters import FeatureShapes, Retouching
from engine.retouching.source_parameters import SourceRetouching
from engine.retouching.strokes import Stroke

SAMPLE_SIZE = (512, 512)


@pytest.mark.parametrize("radius", [4, 14])
@pytest.mark.parametrize("scratch_level", [0, 255])
def test_heal_removes_a_scratch_keeps_the_grain_and_continues_an_edge(radius, scratch_level):
    y, x = np.mgrid[:240, :240]
    clean = np.where(y > 120, 150, 90) + x / 8
    grain = np.random.default_rng(0).normal(0, 4, clean.shape)
    photo = np.dstack(3 * [clean + grain]).astype(np.uint8)
    points = ((90, 30), (150, 210))
    scratched = cv2.line(photo.copy(), *points, (scratch_level,) * 3, radius // 2, cv2.LINE_AA)
    healed = heal_strokes(scratched, [Stroke("heal", points, radius)])
    is_scratch = (scratched != photo).any(axis=2)
    errors = (healed[..., 0] - clean)[is_scratch]
    assert abs(errors.mean()) < 1.5
    assert errors.std() == pytest.approx(4, rel=0.3)
    np.testing.assert_array_equal(healed[:, :60], photo[:, :60])


def test_heal_beside_the_mouth_copies_no_tooth(portrait):
    healed = heal_strokes(portrait, [Stroke("heal", ((200, 130), (200, 160)), 4.6)])
    assert cv2.absdiff(healed, portrait)[148:158, 197:204].max() < 45


@given(
    st.sampled_from(["heal", "blur"]),
    st.lists(st.tuples(st.floats(-30, 70), st.floats(-30, 70)), min_size=1, max_size=3),
    st.floats(2, 40),
    st.tuples(st.integers(1, 40), st.integers(1, 40)),
)
def test_stroke_at_any_position_keeps_a_flat_photo_flat(tool, points, radius, size):
    photo = np.full((*size[::-1], 3), 120, np.uint8)
    photo.flags.writeable = False
    retouching = SourceRetouching(size, strokes=(Stroke(tool, tuple(points), radius),))
    result = apply_preprocessing(photo, Preprocessing(retouching=retouching))
    assert cv2.absdiff(result, photo).max() <= 1


def test_face_painted_with_narrow_blur_strokes_is_hidden(portrait, detector):
    strokes = [Stroke("blur", ((175, y), (275, y)), 3) for y in range(60, 180, 5)]
    blurred = blur_strokes(portrait, strokes)
    face_luma = blurred[75:165, 185:265].mean(axis=2)
    assert abs(cv2.Laplacian(cv2.GaussianBlur(face_luma, (0, 0), 2), -1))[6:-6, 6:-6].max() < 0.5
    assert all(
        face.center[1] > 200 for face in detector.detect_primary_faces(blurred[:200, 120:330])
    )
    np.testing.assert_array_equal(blurred[200:], portrait[200:])


@given(st.integers(0, 3), st.integers(0, 20), st.integers(0, 10), st.integers(16, 30))
def test_output_matrix_locates_each_pixel_after_crop_and_rotation(turns, left, top, width):
    photo = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
    retouching = SourceRetouching((50, 40), (left, top, left + width, 35))
    preprocessing = Preprocessing(quarter_turns=turns, retouching=retouching)
    pixels = apply_preprocessing(photo, preprocessing)
    assert pixels.size == 3 * width * (35 - top)
    expected = cv2.warpAffine(
        photo, preprocessing.compute_output_matrix((50, 40)), pixels.shape[1::-1]
    )
    np.testing.assert_array_equal(pixels, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"crop": (0, 0, 600, 100)}, "inside the photo"),
        ({"crop": (50, 0, 55, 100)}, "at least 16"),
        ({"strokes": (Stroke("keep", ((0, 0),), 5),)}, "tool is keep"),
        ({"strokes": (Stroke("heal", ((0, 0), (9e4, 0)), 100),)}, "megapixels"),
    ],
)
def test_invalid_source_retouching_is_refused(options, message):
    with pytest.raises(UserError, match=message):
        SourceRetouching(SAMPLE_SIZE, **options)


def test_retouching_of_another_pixel_grid_is_refused(portrait):
    preprocessing = Preprocessing(retouching=SourceRetouching((600, 512), (0, 0, 100, 100)))
    with pytest.raises(UserError, match="retouched at 600"):
        apply_preprocessing(portrait, preprocessing)


def test_crop_that_cuts_the_chosen_face_is_refused(pinned_case):
    with pytest.raises(UserError, match="cuts off the chosen face"):
        crop_photo(pinned_case[0].photos[0], SAMPLE_SIZE, (225, 0, 512, 512))


@pytest.mark.parametrize(
    ("box", "stroke", "expected"),
    [
        ((60, 0, 400, 400), None, []),
        ((170, 40, 400, 400), None, ["crop"]),
        (None, Stroke("blur", ((450, 450),), 30), []),
        (None, Stroke("blur", ((310, 200),), 30), ["blur"]),
        (None, Stroke("heal", ((220, 120),), 5), []),
    ],
)
def test_pin_is_outdated_only_if_it_shows_what_was_hidden(pinned_case, box, stroke, expected):
    case, _ = pinned_case
    photo = crop_photo(case.photos[0], SAMPLE_SIZE, box)
    if stroke:
        retouching = SourceRetouching(SAMPLE_SIZE, strokes=(stroke,))
        photo = photo.copy_with(preprocessing=Preprocessing(retouching=retouching))
    case = case.copy_with(photos=[photo])
    assert case.list_changed_facts(case.pins[0]) == expected
    assert case.list_changed_facts(case.pins[0].copy_with(photo=photo)) == []


def test_result_strokes_stay_on_their_pixels_when_a_landmark_moves(pinned_case):
    photo = pinned_case[0].photos[0]
    retouching = Retouching((Stroke("keep", ((90, 150),), 5),), FeatureShapes(nose=1))
    landmarks = np.array(photo.landmarks)
    moved_landmarks = landmarks.copy()
    moved_landmarks[0] += (-5, 3)
    moved = crop_photo(
        photo.copy_with(landmarks=moved_landmarks.tolist()), SAMPLE_SIZE, (50, 20, 400, 400)
    )
    transferred = transfer_retouching(retouching, photo, moved)
    old_point, new_point = (
        transform_points(invert_affine(Face(points).to_frame), np.array(each.strokes[0].points))
        for points, each in ((landmarks, retouching), (moved_landmarks, transferred))
    )
    np.testing.assert_allclose(new_point, old_point, atol=0.02)
    assert replace(transferred, strokes=retouching.strokes) == retouching
    other_person = photo.copy_with(landmarks=(landmarks + 150).tolist())
    assert transfer_retouching(retouching, photo, other_person) == Retouching()
