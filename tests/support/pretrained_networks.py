"""Mocks of the pretrained networks that training downloads."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torchvision
from torch import nn

from training.data import segmentation_labels
from training.pretrained.dinov2 import CHANNELS, PATCH_PX
from training.recipes import cain, face_analyzer


class MockDinov2(nn.Conv2d):
    """DINOv2's patch embedding alone, with random weights."""

    def __init__(self):
        super().__init__(3, CHANNELS, PATCH_PX, PATCH_PX)
        self.requires_grad_(False)

    def forward(self, images, output_hidden_states):
        tokens = super().forward(images).flatten(2).mT
        return SimpleNamespace(hidden_states=[torch.cat([tokens[:, :1], tokens], dim=1)] * 13)


def compute_color_features(faces, indices, device):
    frames = torch.tensor(np.stack([faces.get_frame(index).pixels for index in indices]))
    pooled = nn.functional.adaptive_avg_pool2d(frames.permute(0, 3, 1, 2) / 16 - 8, 20)
    return pooled.flatten(2).mT


@pytest.fixture
def mock_pretrained_networks(monkeypatch):
    monkeypatch.setattr(face_analyzer, "load_imagenet_resnet", torchvision.models.resnet18)
    monkeypatch.setattr(segmentation_labels, "_extract_patch_features", compute_color_features)
    monkeypatch.setattr(cain, "load_dinov2", lambda _: MockDinov2())
