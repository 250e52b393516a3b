"""The networks and the upright cascade, against facenet-pytorch's."""

import numpy as np
import pytest
import torch

from engine.benchmark.stock_mtcnn import detect_stock_landmarks, load_stock_networks
from engine.faces.detection import FaceDetector
from engine.faces.mtcnn import Mtcnn, to_network_input
from engine.faces.upright_cascade import detect_upright_landmarks
from engine.threads import create_executor


@pytest.fixture(scope="module")
def stock_networks():
    return load_stock_networks()


@pytest.mark.parametrize("shape", [(12, 12), (13, 31), (30, 41), (211, 1000)])
def test_pnet_equals_stock_pnet(stock_networks, shape):
    image = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    offsets, probabilities = stock_networks.pnet(to_network_input(image[None]))
    proposals = Mtcnn().run_pnet(image, min_probability=-1)
    rows, columns = np.indices(probabilities.shape[2:]).reshape(2, -1)
    np.testing.assert_array_equal(proposals.corners, 2 * np.column_stack([columns, rows]))
    np.testing.assert_allclose(proposals.probabilities, probabilities[0, 1].ravel(), atol=1e-5)
    np.testing.assert_allclose(proposals.offsets, offsets[0].flatten(1).T, atol=1e-5)


def test_rnet_and_onet_equal_stock_networks(stock_networks):
    mtcnn = Mtcnn()
    crops = torch.randn(3, 3, 48, 48, generator=torch.Generator().manual_seed(0))
    offsets, landmarks, probabilities = stock_networks.onet(crops)
    expected = probabilities[:, 1], offsets, landmarks.view(-1, 2, 5).mT
    torch.testing.assert_close(mtcnn.run_onet(crops), expected)
    small_crops = crops[..., :24, :24]
    offsets, probabilities = stock_networks.rnet(small_crops)
    torch.testing.assert_close(mtcnn.run_rnet(small_crops), (probabilities[:, 1], offsets))


def test_cascade_equals_stock_cascade(stock_networks, portrait, two_face_photo):
    cut_face = portrait[60:201, 190:303].copy()
    for image, face_count in ((portrait, 1), (two_face_photo, 2), (cut_face, 1)):
        expected = detect_stock_landmarks(stock_networks, image)
        assert len(expected) >= face_count
        np.testing.assert_allclose(detect_upright_landmarks(Mtcnn(), image), expected, atol=0.01)


def test_landmarks_do_not_depend_on_thread_count(two_face_photo):
    def detect_landmarks(thread_count):
        faces = FaceDetector().detect_faces(two_face_photo)
        assert torch.get_num_threads() == thread_count
        return [face.landmarks for face in faces]

    landmarks = []
    for thread_count in (3, 1):
        with create_executor(1, "test", thread_count) as executor:
            landmarks.append(executor.submit(detect_landmarks, thread_count).result())
    np.testing.assert_array_equal(*landmarks)


@pytest.mark.parametrize("shape", [(1, 1), (19, 300), (20, 20), (64, 64)])
def test_cascade_finds_no_face_in_blank_image(shape):
    image = np.zeros((*shape, 3), np.uint8)
    assert detect_upright_landmarks(Mtcnn(), image).shape == (0, 5, 2)
