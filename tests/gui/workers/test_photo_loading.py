from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from engine.cases.case import Photo
from engine.errors import UserError
from engine.faces.face import Face
from engine.images.label_band import add_label_band
from engine.images.preprocessing import Preprocessing, apply_preprocessing
from engine.io.hashing import hash_bytes
from engine.retouching.source_parameters import SourceRetouching
from engine.retouching.strokes import Stroke
from gui.workers.photo_loading import load_photo, retouch_photo

LANDMARKS = np.array([[80, 90], [120, 90], [100, 110], [85, 130], [115, 130]], float)


def load_sample(portrait, save_image, preprocessing, faces):
    content = save_image(portrait).read_bytes()
    photo = Photo(file_digest=hash_bytes(content), name="a.png", preprocessing=preprocessing)
    context = SimpleNamespace(detector=Mock(**{"detect_faces.return_value": faces}))
    return context, load_photo(context, photo, content)


def test_incremental_retouching_and_its_undo_equal_preprocessing_at_once(portrait, save_image):
    preprocessing = Preprocessing(quarter_turns=3, correct_fading=True)
    context, loaded_photo = load_sample(portrait, save_image, preprocessing, [])
    strokes = tuple(
        Stroke(tool, ((200 + 5 * index, 100), (240, 120)), 4)
        for index, tool in enumerate(("heal", "blur", "heal"))
    )
    for count in (1, 2, 3, 1, 0):
        retouching = SourceRetouching((512, 512), strokes=strokes[:count])
        preprocessing = preprocessing.replace_retouching(retouching)
        loaded_photo = retouch_photo(context, loaded_photo, preprocessing)
        expected = apply_preprocessing(portrait, preprocessing)
        np.testing.assert_array_equal(loaded_photo.pixels, expected)
    context.detector.detect_faces.assert_called_once()


def test_photo_with_label_band_is_rejected(portrait, save_image):
    with pytest.raises(UserError, match="made by Likeness"):
        load_sample(add_label_band(portrait, "AGE 60"), save_image, Preprocessing(), [])


@pytest.mark.parametrize(
    ("shape", "expected_size"),
    [((40, 3000), (3000, 40)), ((6001, 40), (20, 3000)), ((1, 13_000), (3000, 1))],
)
def test_preview_is_downscaled_to_3000_px(save_image, shape, expected_size):
    pixels = np.zeros((*shape, 3), np.uint8)
    _, loaded_photo = load_sample(pixels, save_image, Preprocessing(), [])
    assert loaded_photo.preview.size().toTuple() == expected_size


def test_crop_keeps_a_cut_face_and_drops_one_outside(portrait, save_image):
    faces = [Face(LANDMARKS + np.array([offset, 0])) for offset in (0, 150, 350)]
    retouching = SourceRetouching((512, 512), (20, 10, 250, 300))
    _, loaded_photo = load_sample(portrait, save_image, Preprocessing(retouching=retouching), faces)
    np.testing.assert_allclose(
        [face.landmarks for face in loaded_photo.faces],
        [face.landmarks - (20, 10) for face in faces[:2]],
    )
