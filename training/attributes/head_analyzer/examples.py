"""Augmented examples for the head analyzer, with the frozen face analyzer's features."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import FRAME_PX, create_translation_matrix
from engine.models.attributes.head import Crop
from engine.models.attributes.head_analyzer import INPUT_PX, FeaturePyramid
from engine.models.face_analyzer import FaceAnalyzer
from engine.rendering.tensor_ops import (
    downsample_2x,
    mask_invalid_pixels,
    to_image_batch,
    upsample_2x,
)
from training.data.degradation import degrade_image

_SOURCE_PX = FRAME_PX // 2
_OUTPUT_PX = INPUT_PX // 2
_NEIGHBOR_PROBABILITY = 0.25
_DEGRADATION_PROBABILITY = 0.22


class LabeledFrame(NamedTuple):
    pixels: ImageArray
    """RGB, the valid mask, and the probabilities of skin and hair, as (128, 128, 6) uint8."""

    @classmethod
    def from_labels(cls, frame: Crop, probabilities: Tensor) -> "LabeledFrame":
        maps = [downsample_2x(torch.cat(frame, dim=1)), upsample_2x(probabilities[None, 1:])]
        return cls(torch.cat(maps, dim=1)[0].permute(1, 2, 0).mul(255).round().byte().numpy())


class Example(NamedTuple):
    image: Tensor
    """(1, 3, 160, 160)."""
    features: FeaturePyramid
    targets: Tensor
    """The probabilities of the classes, (1, 3, 80, 80). They sum to 0 where they are unknown."""


@torch.no_grad()
def create_example(
    frame: LabeledFrame,
    neighbor: LabeledFrame,
    face_analyzer: FaceAnalyzer,
    rng: np.random.Generator,
) -> Example:
    """Return `frame` jittered and degraded, and sometimes with `neighbor` behind it, as float16."""
    center = (_SOURCE_PX - 1) / 2
    zoom = rng.uniform(0.92, 1.12 if rng.random() < 0.75 else 1.3)  # Reaches into the margin.
    matrix = np.asarray(cv2.getRotationMatrix2D((center, center), rng.normal(0, 4), zoom), float)
    matrix[:, 2] += (_OUTPUT_PX - _SOURCE_PX) / 2 + rng.normal(0, 2.5, 2)
    pixels = frame.pixels[:, :: rng.choice([-1, 1])]
    image, valid_mask, masks = _warp_frame(pixels, matrix)
    known_mask = valid_mask
    if rng.random() < 0.6 and valid_mask.mean() > 0.45:
        # The datasets' crops are tight. Padding fills the margin, and is unknown near the head.
        near_head = cv2.dilate((masks * valid_mask).sum(axis=2), np.ones((31, 31)))
        known_mask = np.maximum(valid_mask, near_head[..., None] < 0.5)
        masks *= valid_mask > 0
        valid_mask = np.ones_like(valid_mask)
    if rng.random() < _NEIGHBOR_PROBABILITY:
        offset = rng.choice([-1, 1]) * rng.uniform(55, 90), rng.uniform(-35, 30)
        matrix = create_translation_matrix(*np.add(offset, (_OUTPUT_PX - _SOURCE_PX) / 2))
        other_image, other_valid_mask, other_masks = _warp_frame(neighbor.pixels, matrix)
        own_alpha, other_alpha = (
            (2.5 * maps.sum(axis=2, keepdims=True) - 0.75).clip(0, 1)
            for maps in (masks * known_mask, other_masks * other_valid_mask)
        )
        image += (other_image - image) * other_alpha * (1 - own_alpha)
    levels = degrade_image((255 * image + 0.5).astype(np.uint8), rng, _DEGRADATION_PROBABILITY)
    targets = known_mask * np.dstack([(1 - masks.sum(axis=2)).clip(min=0), masks])
    maps = torch.from_numpy(np.dstack([valid_mask, targets])).permute(2, 0, 1)[None]
    images = mask_invalid_pixels(to_image_batch([levels], maps.device), maps[:, :1])
    fine, middle, coarse = (features.half() for features in face_analyzer(images).features)
    return Example(images.half(), (fine, middle, coarse), downsample_2x(maps[:, 1:]).half())


def stack_examples(examples: list[Example]) -> Example:
    """Return one float32 batch."""
    columns = zip(
        *((image, targets, *features) for image, features, targets in examples), strict=True
    )
    images, targets, fine, middle, coarse = (torch.cat(column).float() for column in columns)
    return Example(images, (fine, middle, coarse), targets)


def _warp_frame(pixels: ImageArray, matrix: FloatArray) -> list[FloatArray]:
    """Return the image, the valid mask and the class masks. The valid mask is zero-padded."""
    size = _OUTPUT_PX, _OUTPUT_PX
    image, valid_mask, masks = np.split(pixels / np.float32(255), [3, 4], axis=2)
    return [
        np.atleast_3d(cv2.warpAffine(maps, matrix, size, borderMode=border_mode))
        for maps, border_mode in (
            (image, cv2.BORDER_REFLECT),
            (valid_mask, cv2.BORDER_CONSTANT),
            (masks, cv2.BORDER_REFLECT),
        )
    ]
