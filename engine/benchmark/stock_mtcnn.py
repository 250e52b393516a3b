"""facenet-pytorch's MTCNN: the baseline for the speed and the results of face detection.

Its `MTCNN` class reads pre-1.6 checkpoints, which torch rejects under `weights_only`.
"""

import numpy as np
from facenet_pytorch import ONet, PNet, RNet
from facenet_pytorch.models.utils.detect_face import detect_face
from safetensors.torch import load_file
from torch import nn

from engine.arrays import FloatArray, ImageArray
from engine.paths import DETECTOR_WEIGHTS_PATH


def load_stock_networks() -> nn.ModuleDict:
    classes = {"pnet": PNet, "rnet": RNet, "onet": ONet}
    networks = nn.ModuleDict({name: create(pretrained=False) for name, create in classes.items()})
    networks.load_state_dict(load_file(DETECTOR_WEIGHTS_PATH))
    return networks.requires_grad_(False)


def detect_stock_landmarks(networks: nn.ModuleDict, image: ImageArray) -> FloatArray:
    """Return each face's landmarks with the package's default settings, (face_count, 5, 2)."""
    options = {"minsize": 20, "threshold": (0.6, 0.7, 0.7), "factor": 0.709, "device": "cpu"}
    _, landmarks = detect_face(image, **dict(networks.items()), **options)
    return np.asarray(landmarks[0], np.float64)
