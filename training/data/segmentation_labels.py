"""Skin and hair pseudo-labels for the face analyzer's segmentation head.

The datasets have no segmentation masks. Landmark geometry and color give sparse seed labels, and
a linear probe on DINOv2 patch features, trained on the seeds, labels the remaining patches.
"""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from tqdm import tqdm

from engine.ages import SEXES
from engine.arrays import FloatArray, ImageArray
from engine.devices import Device
from engine.faces import landmarks
from engine.faces.alignment import FRAME_PX, AlignedFrame, create_valid_mask
from engine.models.face_analyzer import HAIR_CLASS, OTHER_CLASS, SEGMENTATION_PX, SKIN_CLASS
from engine.rendering.tensor_ops import to_image_batch
from training.data.cache import AlignedFaces
from training.pretrained.dinov2 import PATCH_PX, extract_hidden_states, load_dinov2

_UNLABELED = 255
_CLASS_COUNT = 3
_GRID_SIZE = 20  # Patches per side.
_ENCODER_BATCH_SIZE = 16
_MAX_PROBE_SAMPLES = 120_000
_PROBE_BATCH_SIZE = 1024
_PROBE_EPOCHS = 6


def create_segmentation_labels(
    faces: AlignedFaces, indices: list[int], device: Device
) -> ImageArray:
    """Return the probabilities of other, skin and hair, scaled to 255, shape (N, 64, 64, 3)."""
    features = _extract_patch_features(faces, indices, device).flatten(0, 1)  # (N × patches, C)
    seed_grids = np.stack([_create_seed_labels(faces, index) for index in indices])
    seed_labels = torch.from_numpy(seed_grids).flatten()
    labeled_indices = torch.nonzero(seed_labels != _UNLABELED)[:, 0]
    permutation = torch.randperm(len(labeled_indices), generator=torch.Generator().manual_seed(0))
    sample_indices = labeled_indices[permutation[:_MAX_PROBE_SAMPLES]]
    probe = _fit_probe(features[sample_indices].float(), seed_labels[sample_indices].long())
    with torch.no_grad():
        logits = torch.cat([probe(chunk.float()) for chunk in features.split(50_000)])
    probabilities = logits.softmax(dim=1).view(len(indices), _GRID_SIZE, _GRID_SIZE, _CLASS_COUNT)
    return np.stack(
        [
            _refine_boundaries(patch_probabilities, faces.get_frame(index))
            for patch_probabilities, index in zip(probabilities.numpy(), indices, strict=True)
        ]
    )


def _resize_to_lab(image: ImageArray, size: tuple[int, int]) -> FloatArray:
    """Return `image` area-resized to `size`, in CIELAB."""
    resized = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.cvtColor(resized / np.float32(255), cv2.COLOR_RGB2LAB), np.float32)


def _refine_boundaries(patch_probabilities: FloatArray, frame: AlignedFrame) -> ImageArray:
    """Upsample `patch_probabilities`, weighting each class by similarity to its local color."""
    size = (SEGMENTATION_PX, SEGMENTATION_PX)
    prior = cv2.resize(patch_probabilities, size, interpolation=cv2.INTER_LINEAR) + 1e-4
    lab_image = _resize_to_lab(frame.pixels, size)
    probabilities = prior
    for _ in range(2):
        color_distances = []
        for weights in np.moveaxis(probabilities**3 + 1e-9, 2, 0):
            weighted_sum = cv2.GaussianBlur(lab_image * weights[..., None], (0, 0), 4)
            local_mean = weighted_sum / cv2.GaussianBlur(weights, (0, 0), 4)[..., None]
            color_distances.append(np.linalg.norm(lab_image - local_mean, axis=2))
        probabilities = prior**1.5 * np.exp(-np.stack(color_distances, axis=2) / 12)
        probabilities /= probabilities.sum(axis=2, keepdims=True)
    valid_mask = cv2.resize(create_valid_mask(frame.corners), size, interpolation=cv2.INTER_NEAREST)
    probabilities[valid_mask == 0] = np.eye(_CLASS_COUNT)[OTHER_CLASS]
    levels = np.round(probabilities * 255)
    return np.asarray(levels, np.uint8)


@torch.no_grad()
def _extract_patch_features(faces: AlignedFaces, indices: list[int], device: Device) -> Tensor:
    """Return the final-layer patch tokens as float16 on the CPU, shape (N, patches, C)."""
    encoder = load_dinov2(device)
    side_px = _GRID_SIZE * PATCH_PX
    batch_starts = range(0, len(indices), _ENCODER_BATCH_SIZE)
    batches = []
    for start in tqdm(batch_starts, "Labelling hair and skin", disable=None):
        images = [
            cv2.resize(faces.get_frame(index).create_masked_image(), (side_px, side_px))
            for index in indices[start : start + _ENCODER_BATCH_SIZE]
        ]
        hidden_states = extract_hidden_states(encoder, to_image_batch(images, device.torch_device))
        tokens = encoder.get_submodule("layernorm")(hidden_states[-1])
        batches.append(tokens[:, 1:].cpu().half())  # Token 0 is the class token.
    return torch.cat(batches)


def _create_seed_labels(faces: AlignedFaces, index: int) -> ImageArray:
    """Return each patch's class by geometry and color, or _UNLABELED, shape (20, 20)."""
    frame = faces.get_frame(index)
    dense_landmarks = faces.dense_landmarks[index]
    grid_shape = (_GRID_SIZE, _GRID_SIZE)
    lab_image = _resize_to_lab(frame.pixels, grid_shape)
    y, x = (np.mgrid[:_GRID_SIZE, :_GRID_SIZE] + 0.5) * FRAME_PX / _GRID_SIZE
    outline = dense_landmarks[landmarks.OUTLINE]
    # The signed distance from the face outline in frame pixels, positive outside.
    distance_px = -np.vectorize(lambda *point: cv2.pointPolygonTest(outline, point, True))(x, y)
    valid_mask = create_valid_mask(frame.corners) * 255
    valid_coverage = cv2.resize(valid_mask, grid_shape, interpolation=cv2.INTER_AREA)
    brow_y = dense_landmarks[landmarks.BROWS, 1].min()
    chin_x, chin_y = dense_landmarks[landmarks.CHIN]

    def compute_color_distance(region_mask: np.ndarray) -> FloatArray:
        """Return each patch's CIELAB distance from the median color within `region_mask`."""
        if not region_mask.any():
            return np.full(grid_shape, np.nan)
        median_color = np.median(lab_image[region_mask], axis=0)
        return np.asarray(np.linalg.norm(lab_image - median_color, axis=2))

    is_face = (distance_px < -5) & (y > brow_y)
    skin_distance = compute_color_distance(is_face)
    is_forehead_or_neck = (distance_px < 2) | ((abs(x - chin_x) < 36) & (distance_px < 22))
    is_scalp = (distance_px > 10) & (distance_px < 30) & (y < brow_y - 10) & (skin_distance > 22)
    is_scalp &= valid_coverage > 250
    hair_distance = compute_color_distance(is_scalp)  # NaN if no scalp patch was found.
    is_distant_background = (distance_px > 62) & ~(hair_distance < 12)
    has_other_color = (distance_px > 14) & (skin_distance > 25) & (hair_distance > 32)
    is_beside_jaw = (y > brow_y + 45) & (y < chin_y + 10) & (distance_px > 10) & (distance_px < 42)
    has_hair_background_contrast = (
        is_scalp.any() and compute_color_distance(distance_px > 75)[is_scalp].mean() > 20
    )

    labels = np.full(grid_shape, _UNLABELED, np.uint8)
    labels[is_distant_background | has_other_color] = OTHER_CLASS
    if SEXES[faces.sexes[index]] == "male":  # Prior: male hair rarely extends beside the jaw.
        labels[(is_beside_jaw & (skin_distance > 20)) | (distance_px > 62)] = OTHER_CLASS
    elif has_hair_background_contrast:
        labels[is_beside_jaw & (hair_distance < 12) & (skin_distance > 14)] = HAIR_CLASS
    labels[is_scalp & (hair_distance < 18)] = HAIR_CLASS
    labels[is_face | (is_forehead_or_neck & (skin_distance < 16))] = SKIN_CLASS
    labels[valid_coverage < 250] = _UNLABELED
    return labels


def _fit_probe(features: Tensor, labels: Tensor) -> nn.Linear:
    probe = nn.Linear(features.shape[1], _CLASS_COUNT)
    nn.init.zeros_(probe.weight)
    nn.init.zeros_(probe.bias)
    optimizer = torch.optim.AdamW(probe.parameters(), lr=2e-3, weight_decay=0.5)
    class_weights = torch.bincount(labels, minlength=_CLASS_COUNT).clamp(min=1).float().rsqrt()
    batches = list(
        zip(features.split(_PROBE_BATCH_SIZE), labels.split(_PROBE_BATCH_SIZE), strict=True)
    )
    for _ in range(_PROBE_EPOCHS):
        for batch_features, batch_labels in batches:
            optimizer.zero_grad()
            F.cross_entropy(probe(batch_features), batch_labels, class_weights).backward()
            optimizer.step()
    return probe
