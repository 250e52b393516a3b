"""Training of the remover on synthetic frames, then the fit of the lens shape to real frames."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from tqdm import tqdm

from engine.errors import UserError
from engine.models.attributes.analysis import analyze_head
from engine.models.attributes.glasses.geometry import GLASSES_BOX, compute_plane_coordinates
from engine.models.attributes.glasses.networks import GlassesRemover, create_hole_mask, fill_holes
from engine.models.attributes.glasses.sunglasses import has_clear_lenses
from engine.models.attributes.head import Head
from engine.models.layers import move_to_device
from engine.models.registry import load_face_analyzer
from training.attributes.glasses.examples import Example, create_examples, sample_batch
from training.attributes.glasses.lens_fitting import fit_lens_shape
from training.attributes.samples import Sample

_CPU = torch.device("cpu")
_BATCH_SIZE = 8
_LEARNING_RATE = 4e-3
_EXAMPLES_PER_FACE = 3
_MIN_AGE = 12
_MIN_SAMPLE_COUNT = 50


def fit_glasses(
    samples: Sequence[Sample], face_count: int = 500, step_count: int = 2500
) -> dict[str, Tensor]:
    """Return `lens_shape`, and a `GlassesRemover` trained on `face_count` faces without glasses."""
    positives = [sample for sample in samples if sample.attributes.get("glasses", 0) > 0.5]
    negatives = [
        sample
        for sample in samples
        if sample.attributes.get("glasses") == 0 and sample.age > _MIN_AGE
    ]
    if min(len(positives), len(negatives)) < _MIN_SAMPLE_COUNT:
        raise UserError(
            f"The glasses layer needs {_MIN_SAMPLE_COUNT} faces with glasses and "
            f"{_MIN_SAMPLE_COUNT} over age {_MIN_AGE} without, by the glasses column, "
            f"but the datasets have {len(positives)} and {len(negatives)}."
        )
    face_analyzer = load_face_analyzer()
    move_to_device(face_analyzer, _CPU)

    def analyze_samples(selected: Sequence[Sample]) -> Iterator[Head]:
        for sample in tqdm(selected, "Analysing heads", disable=None):
            yield analyze_head(sample.load_subject(), face_analyzer)

    rng = np.random.RandomState(0)
    examples = [
        example
        for head in analyze_samples(negatives[:face_count])
        for example in create_examples(head, _EXAMPLES_PER_FACE, rng)
    ]
    remover = create_remover()
    train_segmenter(remover, examples, step_count)
    train_inpainter(remover, examples, math.ceil(0.72 * step_count))
    fine_tune_segmenter(remover, examples, math.ceil(0.28 * step_count))
    lens_shape = fit_lens_shape(*segment_clear_glasses(remover, analyze_samples(positives)))
    return {**remover.state_dict(), "lens_shape": lens_shape}


@torch.no_grad()
def segment_clear_glasses(remover: GlassesRemover, heads: Iterable[Head]) -> tuple[Tensor, Tensor]:
    """Return the frame masks and the landmarks of the `heads` that have no sunglasses."""
    masks, landmarks = [], []
    for head in heads:
        if has_clear_lenses(head):
            image = head.extract_crop(GLASSES_BOX).image
            coordinates = compute_plane_coordinates(head.dense_landmarks)
            masks.append(remover.segment_frame(image, coordinates).sigmoid())
            landmarks.append(head.dense_landmarks)
    if not masks:
        raise UserError("The glasses layer needs clear lenses, but the datasets have none.")
    return torch.cat(masks), torch.stack(landmarks)


def create_remover() -> GlassesRemover:
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        remover = GlassesRemover()
    move_to_device(remover, _CPU)
    return remover


def train_segmenter(
    remover: GlassesRemover,
    examples: Sequence[Example],
    step_count: int,
    learning_rate: float = _LEARNING_RATE,
) -> None:
    rng = np.random.RandomState(0)

    def compute_loss() -> Tensor:
        batch = sample_batch(examples, _BATCH_SIZE, rng)
        logits = remover.segment_frame(batch.image, batch.coordinates)
        return F.binary_cross_entropy_with_logits(logits, batch.mask)

    _minimize_loss(remover.segmenter, compute_loss, step_count, learning_rate)


def fine_tune_segmenter(
    remover: GlassesRemover, examples: Sequence[Example], step_count: int
) -> None:
    """Also train on faces without glasses, so that brows and creases are not segmented as rims."""
    negatives = [
        example._replace(image=example.clean_image, mask=torch.zeros_like(example.mask))
        for example in examples[::_EXAMPLES_PER_FACE]
    ]
    train_segmenter(remover, [*examples, *negatives], step_count, 0.4 * _LEARNING_RATE)


def train_inpainter(remover: GlassesRemover, examples: Sequence[Example], step_count: int) -> None:
    """Train on the segmenter's own holes, so that the inpainter also removes what they miss."""
    rng = np.random.RandomState(1)
    filled_examples = []
    with torch.no_grad():
        for example in examples:
            image, coordinates = example.image.float(), example.coordinates.float()
            holes = create_hole_mask(remover.segment_frame(image, coordinates), coordinates)
            filled = fill_holes(image, holes)
            filled_examples.append(example._replace(image=filled.half(), mask=holes.half()))

    def compute_loss() -> Tensor:
        batch = sample_batch(filled_examples, _BATCH_SIZE, rng)
        restored = remover.restore_face(batch.image, batch.mask, batch.coordinates)
        errors = (restored - batch.clean_image) / (batch.image.mean((1, 2, 3), True) + 0.15)
        return 10 * ((errors.square() + 0.03**2).sqrt() * (1 + batch.mask)).mean()

    _minimize_loss(remover.inpainter, compute_loss, step_count, _LEARNING_RATE)


def _minimize_loss(
    network: nn.Module, compute_loss: Callable[[], Tensor], step_count: int, learning_rate: float
) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), fused=True)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, learning_rate, step_count, pct_start=0.08
    )
    for _ in tqdm(range(step_count), "Training the glasses remover", disable=None):
        optimizer.zero_grad()
        compute_loss().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        scheduler.step()
