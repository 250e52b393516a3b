import cv2
import numpy as np
import pytest

from engine.faces.face import get_landmark_points
from engine.faces.reference import FaceReference
from engine.images.encoding import encode_png
from engine.io.hashing import hash_bytes


@pytest.fixture(scope="session")
def relative_photo(portrait, detector):
    """A reference and its files. The face is the sample's, widened by 15% and without red."""
    pixels = cv2.resize(portrait[:300, 90:350], None, fx=1.15, fy=1)
    [face] = detector.detect_faces(pixels)
    content = encode_png((pixels * np.array([0.6, 1, 1])).astype(np.uint8))
    reference = FaceReference(
        hash_bytes(content), "mother.png", pixels.shape[1::-1], get_landmark_points(face)
    )
    return reference, {reference.file_digest: content}
