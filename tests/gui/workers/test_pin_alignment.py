import numpy as np
import pytest

from engine.images.portrait_alignment import FaceImage
from gui.workers.pin_alignment import align_by_eyes


def draw_eyes(size, eyes):
    """Return a black image with the left eye as a red disk, and the right as a green one."""
    y, x = np.indices(size[::-1])
    radius = np.linalg.norm(eyes[1] - eyes[0]) / 8
    disks = [np.hypot(x - eye_x, y - eye_y) < radius for eye_x, eye_y in eyes]
    mouth = eyes + np.array([0, 8 * radius])
    landmarks = np.vstack([eyes, (eyes + mouth).mean(axis=0) / 2, mouth])
    return FaceImage(np.dstack([*disks, np.zeros_like(x)]).astype(np.uint8) * 255, landmarks)


@pytest.mark.parametrize("seed", range(8))
def test_eyes_coincide_on_canvases_of_one_size(seed):
    generator = np.random.default_rng(seed)
    spread = 0.01 if seed % 2 else 0.2  # Similar crops are trimmed, and others are padded.
    images = []
    for width in generator.integers(200, 500, 3):
        x, y, distance = (
            width * np.array([0.35, 0.5, 0.3]) * (1 + spread * generator.uniform(-1, 1, 3))
        )
        eyes = np.array([[x, y], [x + distance, y]])
        images.append(draw_eyes((width, width * 5 // 4), eyes))
    arrays = align_by_eyes(images)
    assert len({array.shape for array in arrays}) == 1
    centers = [
        [np.argwhere(array[..., channel] > 128).mean(axis=0) for channel in (0, 1)]
        for array in arrays
    ]
    assert np.ptp(centers, axis=0).max() < 1.5
