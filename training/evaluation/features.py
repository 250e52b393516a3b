"""Extraction of age, sex and identity features, face verification, and the Frechet distance."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from engine.ages import from_log_age
from engine.arrays import FloatArray
from engine.devices import Device
from engine.models.face_analyzer import FaceAnalyzer, FaceAttributes
from engine.models.layers import move_to_device
from engine.models.registry import load_face_analyzer
from engine.rendering.tensor_ops import downsample_2x
from training.pretrained.facenet import load_facenet

FALSE_MATCH_RATE = 0.001
_FACENET_CROP = slice(26, 106), slice(24, 104)  # MTCNN's bounding box in a 128 px frame.
_FACENET_INPUT_PX = 160


@dataclass(frozen=True)
class FaceFeatures:
    age: float
    is_male: bool
    identity_embedding: FloatArray
    """L2-normalized."""
    pooled_features: FloatArray
    """The face analyzer's last stage, averaged over the face, for the Frechet distance."""


class FeatureExtractor:
    def __init__(
        self, device: Device, face_analyzer: FaceAnalyzer | None, facenet_path: Path | None
    ) -> None:
        """`face_analyzer` defaults to the shipped one. It embeds identity if FaceNet is absent."""
        self.device = device
        self.face_analyzer = face_analyzer or load_face_analyzer()
        self._facenet = load_facenet(facenet_path).to(device.torch_device) if facenet_path else None
        move_to_device(self.face_analyzer, device.torch_device)

    def embed_identity(self, frames: Tensor, attributes: FaceAttributes | None = None) -> Tensor:
        """Return L2-normalized embeddings of `frames`, shape (N, 3, 128, 128).

        Pass the face analyzer's `attributes` of `frames` to avoid a second forward pass.
        """
        if self._facenet is not None:
            crops = F.interpolate(frames[:, :, *_FACENET_CROP], _FACENET_INPUT_PX, mode="bilinear")
            return F.normalize(self._facenet(crops * 2 - 1).float())
        feature_maps = (attributes or self.face_analyzer(frames)).features[1]
        return F.normalize(F.avg_pool2d(feature_maps[:, :, 4:14, 4:12], 2).flatten(1).float())

    @torch.no_grad()
    def extract_features(self, frames: Tensor) -> list[FaceFeatures]:
        """Return the features of each of `frames`, shape (N, 3, 256, 256)."""
        with self.device.autocast():
            downsampled_frames = downsample_2x(frames)
            attributes = self.face_analyzer(downsampled_frames)
            embeddings = self.embed_identity(downsampled_frames, attributes)
        pooled_features = attributes.features[2][:, :, 1:7, 2:6].float().mean(dim=(2, 3))
        columns = (
            from_log_age(attributes.log_age.cpu()).tolist(),
            (attributes.male_logit > 0).tolist(),
            embeddings.cpu().numpy(),
            pooled_features.cpu().numpy(),
        )
        return [FaceFeatures(*values) for values in zip(*columns, strict=True)]


class IdentityMatcher:
    """Cosine similarity of identity embeddings, with a threshold at FALSE_MATCH_RATE."""

    def __init__(self, real_features: list[FaceFeatures], person_ids: np.ndarray) -> None:
        embeddings = np.stack([features.identity_embedding for features in real_features])
        # The mean embedding is common to all faces and carries no identity information.
        self._mean_embedding = embeddings.mean(axis=0)
        normalized = self._center_and_normalize(embeddings)
        impostor_scores = (normalized @ normalized.T)[person_ids[:, None] != person_ids]
        self.threshold = 1.0
        if len(impostor_scores):
            self.threshold = float(np.quantile(impostor_scores, 1 - FALSE_MATCH_RATE))

    def compute_similarity(self, first: FaceFeatures, second: FaceFeatures) -> float:
        embeddings = np.stack([first.identity_embedding, second.identity_embedding])
        normalized = self._center_and_normalize(embeddings)
        return float(normalized[0] @ normalized[1])

    def _center_and_normalize(self, embeddings: FloatArray) -> FloatArray:
        centered = embeddings - self._mean_embedding
        return np.asarray(centered / (np.linalg.norm(centered, axis=1, keepdims=True) + 1e-9))


def compute_frechet_distance(first: FloatArray, second: FloatArray) -> float:
    """Return the MUNIT paper's equation 9 for two feature matrices of shape (samples, features)."""
    # Centered and scaled so that factor.T @ factor is the sample covariance.
    first_factor, second_factor = (
        (rows - rows.mean(axis=0)) / np.sqrt(max(1, len(rows) - 1)) for rows in (first, second)
    )
    # The trace of the square root of the covariances' product equals this nuclear norm.
    cross_trace = np.linalg.norm(first_factor @ second_factor.T, "nuc")
    covariance_traces = np.square(first_factor).sum() + np.square(second_factor).sum()
    squared_mean_distance = np.square(first.mean(axis=0) - second.mean(axis=0)).sum()
    return float(squared_mean_distance + covariance_traces - 2 * cross_trace)
