"""The head analyzer's masks and estimates on the sample photo."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from engine.faces import landmarks
from engine.faces.alignment import MARGIN_PX, invert_affine, transform_points
from engine.models.attributes.analysis import analyze_head
from engine.models.attributes.head import EXTENDED_BOX, resample_maps
from engine.models.registry import load_face_analyzer


@pytest.fixture(scope="module")
def face_analyzer():
    return load_face_analyzer()


def get_probabilities(head, x, y):
    """Return the probabilities of skin and hair at frame coordinates."""
    masks = resample_maps(torch.cat([head.skin_mask, head.hair_mask], dim=1), EXTENDED_BOX)
    return masks[0, :, y + MARGIN_PX, x + MARGIN_PX].tolist()


@pytest.mark.parametrize("is_grayscale", [False, True])
def test_masks_and_estimates(subject, face_analyzer, is_grayscale):
    if is_grayscale:
        luma = cv2.cvtColor(subject.photo, cv2.COLOR_RGB2GRAY)
        subject = replace(subject, photo=np.dstack([luma] * 3))
    head = analyze_head(subject, face_analyzer)
    assert get_probabilities(head, 128, 140) == pytest.approx([1, 0], abs=0.1)  # The nose.
    assert get_probabilities(head, 128, 35) == pytest.approx([0, 1], abs=0.2)  # The crown.
    assert get_probabilities(head, -20, 40) == pytest.approx([0, 0], abs=0.1)  # The background.
    assert get_probabilities(head, 60, 260) == pytest.approx([0, 0], abs=0.2)  # The dark collar.
    assert max(vars(head.attributes).values()) < 0.25
    irises = head.dense_landmarks[[landmarks.LEFT_IRIS, landmarks.RIGHT_IRIS]].numpy()
    expected = transform_points(subject.face.to_frame, subject.face.landmarks[:2])
    assert irises == pytest.approx(expected, abs=3)


def test_masks_exclude_a_neighbor(subject, face_analyzer):
    to_photo = invert_affine(subject.face.to_frame)
    seam_x = round(transform_points(to_photo, np.array([[215, 110]]))[0, 0])
    photo = np.hstack([subject.photo[:, :seam_x], subject.photo[:, seam_x::-1]])
    head = analyze_head(replace(subject, photo=photo), face_analyzer)
    assert get_probabilities(head, 280, 140) == pytest.approx([0, 0], abs=0.2)
    assert get_probabilities(head, 280, 40) == pytest.approx([0, 0], abs=0.3)


def test_masks_are_zero_outside_the_photo(subject, face_analyzer):
    chin_y = round(subject.face.landmarks[3:, 1].max())
    head = analyze_head(replace(subject, photo=subject.photo[:chin_y]), face_analyzer)
    assert get_probabilities(head, 128, 215) == [0, 0]
