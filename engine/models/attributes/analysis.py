"""The analysis of a subject's head."""

from dataclasses import replace
from functools import cache

import torch
import torch.nn.functional as F

from engine.attributes import AttributeValues
from engine.faces.alignment import MARGIN_PX
from engine.faces.subject import Subject
from engine.models.attributes.head import Head, extract_crop
from engine.models.attributes.head_analyzer import (
    INPUT_BOX,
    INPUT_MARGIN_PX,
    MASK_STRIDE_PX,
    HeadAnalyzer,
    compute_descriptors,
)
from engine.models.attributes.weights import load_tables
from engine.models.face_analyzer import FaceAnalyzer
from engine.models.layers import move_to_device
from engine.rendering.tensor_ops import downsample_2x, downsample_4x, mask_invalid_pixels


@torch.no_grad()
def analyze_head(subject: Subject, face_analyzer: FaceAnalyzer) -> Head:
    device = face_analyzer.mean_shape.device
    head_analyzer = _load_head_analyzer(device)
    image, valid_mask = extract_crop(subject, INPUT_BOX, 1, device)
    image = downsample_2x(mask_invalid_pixels(image, valid_mask))
    face = face_analyzer(image)
    fine, middle, coarse = face.features
    frame_features = fine[..., 4:-4, 4:-4], middle[..., 2:-2, 2:-2], coarse[..., 1:-1, 1:-1]
    layout = face_analyzer.predict_layout(replace(face, features=frame_features))

    features = fine.float(), middle.float(), coarse.float()
    segmentation = head_analyzer(image, features).softmax(dim=1)
    descriptors = compute_descriptors(image, features, segmentation)
    attributes = AttributeValues(*head_analyzer.attribute_probe(descriptors)[0].sigmoid().tolist())
    masks = segmentation[:, 1:].contiguous() * downsample_4x(valid_mask)
    masks = F.pad(masks, 4 * [(MARGIN_PX - INPUT_MARGIN_PX) // MASK_STRIDE_PX], mode="replicate")
    return Head(subject, layout.dense_landmarks[0], masks[:, :1], masks[:, 1:], attributes)


@cache
def _load_head_analyzer(device: torch.device) -> HeadAnalyzer:
    with torch.inference_mode(False), torch.random.fork_rng([]):
        head_analyzer = HeadAnalyzer().requires_grad_(False)
        head_analyzer.load_state_dict(load_tables("head_analyzer", device))
        move_to_device(head_analyzer, device)
    return head_analyzer
