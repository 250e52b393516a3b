"""Training of the head analyzer: pseudo-labels, then the decoder, then the attribute probe."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from engine.devices import get_cpu_device
from engine.errors import UserError
from engine.models.attributes.head import FRAME_BOX, Crop, extract_crop
from engine.models.attributes.head_analyzer import HeadAnalyzer, compute_descriptors
from engine.models.face_analyzer import FaceAnalyzer
from engine.models.layers import move_to_device
from engine.models.registry import load_face_analyzer
from training.attributes.head_analyzer import labels
from training.attributes.head_analyzer.examples import (
    Example,
    LabeledFrame,
    create_example,
    stack_examples,
)
from training.attributes.samples import ATTRIBUTE_COLUMNS, Sample
from training.pretrained.dinov2 import load_dinov2

_CPU = torch.device("cpu")
_MIN_SAMPLE_COUNT = 200
_TARGET_COLUMNS = ATTRIBUTE_COLUMNS[:4]  # In the order of `AttributeValues`.
_OVERSAMPLING = {"headwear": 4, "gray_hair": 4, "baldness": 3, "beard": 1.5}
_UNLABELED_WEIGHT = 0.2
_PROBE_SAMPLE_COUNT = 1000
_BATCH_SIZE = 8
_ATTRIBUTE_PENALTY = 0.02


def fit_head_analyzer(
    samples: Sequence[Sample], mask_count: int = 2600, step_count: int = 2400
) -> dict[str, Tensor]:
    """Return the weights of a `HeadAnalyzer`, whose decoder is trained on `mask_count` samples."""
    labeled_samples = [sample for sample in samples if sample.attributes]
    if len(labeled_samples) < _MIN_SAMPLE_COUNT:
        raise UserError(
            f"The head analyser needs {_MIN_SAMPLE_COUNT} faces with attribute columns, "
            f"but the datasets have {len(labeled_samples)}."
        )
    face_analyzer = load_face_analyzer()
    move_to_device(face_analyzer, _CPU)
    selected = select_samples(samples, mask_count)
    encoder = load_dinov2(get_cpu_device()).float()
    tokens = [
        labels.extract_tokens(encoder, load_frame(sample))
        for sample in tqdm(selected, "Labelling hair and skin", disable=None)
    ]
    frames = label_frames(selected, tokens, face_analyzer)
    head_analyzer = train_decoder(create_examples(frames, face_analyzer), step_count)
    descriptors = describe_samples(labeled_samples, head_analyzer, face_analyzer)
    fit_attribute_probe(head_analyzer, descriptors, labeled_samples)
    return head_analyzer.state_dict()


def select_samples(samples: Sequence[Sample], count: int) -> list[Sample]:
    """Return at most `count` samples in random order, with the rare attributes oversampled."""
    weights = np.array(
        [
            1 + sum(_OVERSAMPLING.get(name, 0) * value for name, value in sample.attributes.items())
            if sample.attributes
            else _UNLABELED_WEIGHT
            for sample in samples
        ]
    )
    keys = np.random.RandomState(0).exponential(1 / weights)
    return [samples[index] for index in keys.argsort()[:count]]


def load_frame(sample: Sample) -> Crop:
    return extract_crop(sample.load_subject(), FRAME_BOX, 1, _CPU)


def label_frames(
    samples: Sequence[Sample], tokens: Sequence[Tensor], face_analyzer: FaceAnalyzer
) -> list[LabeledFrame]:
    seed_labels = [
        labels.create_seed_labels(sample, load_frame(sample), face_analyzer)
        for sample in samples[:_PROBE_SAMPLE_COUNT]
    ]
    probe = labels.fit_probe(tokens[:_PROBE_SAMPLE_COUNT], seed_labels)
    return [
        LabeledFrame.from_labels(frame, labels.predict_labels(probe, frame_tokens, frame))
        for frame, frame_tokens in zip(map(load_frame, samples), tokens, strict=True)
    ]


def create_examples(frames: Sequence[LabeledFrame], face_analyzer: FaceAnalyzer) -> list[Example]:
    rng = np.random.default_rng(0)
    return [
        create_example(frame, frames[int(rng.integers(len(frames)))], face_analyzer, rng)
        for frame in tqdm(frames, "Augmenting", disable=None)
    ]


def train_decoder(examples: Sequence[Example], step_count: int) -> HeadAnalyzer:
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        head_analyzer = HeadAnalyzer()
    move_to_device(head_analyzer, _CPU)
    optimizer = torch.optim.AdamW(head_analyzer.parameters(), weight_decay=0.1, fused=True)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2.5e-3, step_count, pct_start=0.08)
    batches = np.random.RandomState(0).randint(len(examples), size=(step_count, _BATCH_SIZE))
    for indices in tqdm(batches, "Training the head analyser", disable=None):
        images, (fine, middle, coarse), targets = stack_examples([examples[i] for i in indices])
        features = fine, F.dropout2d(middle, 0.05), F.dropout2d(coarse, 0.1)
        loss = F.cross_entropy(head_analyzer(images, features).contiguous(), targets)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(head_analyzer.parameters(), 1)
        optimizer.step()
        scheduler.step()
    return head_analyzer.requires_grad_(False)


def describe_samples(
    samples: Sequence[Sample], head_analyzer: HeadAnalyzer, face_analyzer: FaceAnalyzer
) -> Tensor:
    """Return the descriptor of one augmented example of each sample, (N, DESCRIPTOR_SIZE)."""
    rng = np.random.default_rng(1)
    descriptors = []
    for sample in tqdm(samples, "Describing heads", disable=None):
        # Without masks, the neighbor is transparent.
        frame = LabeledFrame.from_labels(load_frame(sample), torch.zeros(3, 64, 64))
        images, features, _ = stack_examples([create_example(frame, frame, face_analyzer, rng)])
        segmentation = head_analyzer(images, features).softmax(dim=1)
        descriptors.append(compute_descriptors(images, features, segmentation))
    return torch.cat(descriptors)


def fit_attribute_probe(
    head_analyzer: HeadAnalyzer, descriptors: Tensor, samples: Sequence[Sample]
) -> None:
    """Set `attribute_probe` to a logistic regression, whose output is the expected label."""
    targets = torch.tensor(
        [[sample.attributes.get(name, torch.nan) for name in _TARGET_COLUMNS] for sample in samples]
    )
    is_known = ~targets.isnan()
    mean, std = descriptors.mean(dim=0), descriptors.std(dim=0) + 0.01
    standardized = (descriptors - mean) / std
    weight = torch.zeros(len(_TARGET_COLUMNS), len(mean), requires_grad=True)
    bias = torch.zeros(len(_TARGET_COLUMNS), requires_grad=True)
    optimizer = torch.optim.LBFGS([weight, bias], max_iter=100, line_search_fn="strong_wolfe")

    def compute_loss() -> Tensor:
        optimizer.zero_grad()
        logits = F.linear(standardized, weight, bias)
        loss = F.binary_cross_entropy_with_logits(logits, targets.nan_to_num(), is_known.float())
        loss = loss + _ATTRIBUTE_PENALTY * weight.square().sum(dim=1).mean()
        loss.backward()
        return loss

    optimizer.step(compute_loss)
    state = {"weight": weight / std, "bias": bias - weight @ (mean / std)}
    head_analyzer.attribute_probe.load_state_dict(state)
