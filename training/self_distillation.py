"""Self-distillation of a tuned CAIN generator, which removes its artifacts.

An adversarially trained generator adds scratches and blotches whose positions depend on its noise
input and on the pixel grid, whereas the signs of age follow the face. Its mean edit over mirrored
and shifted views keeps only the latter. A copy that is fitted to that mean gives it in one pass.
"""

import copy
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from engine.models.aging import AgeCondition
from engine.models.cain.tuned import TunedCain
from engine.rendering.edit import Edit
from engine.rendering.tensor_ops import mask_invalid_pixels
from training.data.batches import FrameBatch, load_cpu_batch
from training.data.cache import AlignedFaces
from training.data.samplers import AgePairSampler
from training.recipes.base import get_trainable_parameters

_BATCH_SIZE = 2  # Faces. Each has two views.
_LEARNING_RATE = 3e-4
_WARMUP_STEPS = 20
_OLDER_TARGET_PROBABILITY = 0.8
_DEGRADATION_PROBABILITY = 0.2
_MAX_SHIFT = 3  # In units of 2 frame pixels, the cell size of `Edit.tones`.
_TONE_WEIGHTS = (1.0, 0.3, 1.0, 1.0, 1.0)  # Log gain, log saturation and the RGB offset.
# The target is a weighted sum of the mean edit and the prior edit. The weights exceed 1 in total,
# because averaging also attenuates wrinkles.
_MEAN_EDIT_WEIGHT = 1.05
_PRIOR_EDIT_WEIGHT = 0.15


def distill_generator(
    student: TunedCain, faces: AlignedFaces, step_count: int, seed: int = 0
) -> Iterator[float]:
    """Train `student` in place against a frozen copy of itself. Yield each step's loss."""
    teacher = copy.deepcopy(student).requires_grad_(False).train()  # `train` randomizes its noise.
    device = student.noise.device
    optimizer = torch.optim.Adam(get_trainable_parameters(student.eval()), betas=(0.9, 0.99))
    sampler = AgePairSampler(faces, _OLDER_TARGET_PROBABILITY)
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    for step in range(step_count):
        source_indices, target_indices = sampler.sample_indices(_BATCH_SIZE, rng)
        batch = load_cpu_batch(faces, source_indices, rng, _DEGRADATION_PROBABILITY)
        condition = AgeCondition(
            from_age=np.tile(faces.ages[source_indices], 2),
            to_age=np.tile(faces.ages[target_indices], 2),
            sex=np.tile(faces.sexes[source_indices], 2),
        )
        shift = int(rng.integers(-_MAX_SHIFT, _MAX_SHIFT + 1))
        loss = _compute_loss(student, teacher, batch.to_device(device), condition, shift)
        rate_factor = min((step + 1) / _WARMUP_STEPS, 1 - step / step_count)
        optimizer.param_groups[0]["lr"] = rate_factor * _LEARNING_RATE
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        yield loss.item()


def _compute_loss(
    student: TunedCain,
    teacher: TunedCain,
    batch: FrameBatch,
    condition: AgeCondition,
    shift: int,
) -> Tensor:
    frames, valid_mask = (
        torch.cat([maps, _reflect_maps(maps, 2 * shift)])
        for maps in (mask_invalid_pixels(batch.frames, batch.valid_mask), batch.valid_mask)
    )
    analysis = teacher.analyze_frames(frames, valid_mask)
    latent = teacher.encode_features(frames, valid_mask, analysis)
    prior_edit, teacher_edit = teacher.decode_with_prior(latent, condition)
    student_latent = student.encode_features(frames, valid_mask, analysis)
    _, edit = student.decode_with_prior(student_latent, condition)
    mean_edit = Edit(
        tones=_average_views(teacher_edit.tones, shift),
        detail_gain=_average_views(teacher_edit.detail_gain, 2 * shift),
        flow=teacher_edit.flow,
    )
    error = edit + mean_edit.scale(-_MEAN_EDIT_WEIGHT) + prior_edit.scale(-_PRIOR_EDIT_WEIGHT)
    tone_error = error.tones * error.tones.new_tensor(_TONE_WEIGHTS)[:, None, None]
    squared_error = tone_error.square().sum(1).mean((1, 2))
    squared_error = squared_error + error.detail_gain.square().mean((1, 2, 3))
    # The root gives small age gaps, whose edits are faint, as much weight as large ones.
    return (squared_error + 1e-6).sqrt().mean()


def _reflect_maps(maps: Tensor, shift: int) -> Tensor:
    """Return `maps` mirrored about an axis `shift` / 2 right of center. It is its own inverse."""
    return maps.flip(3).roll(shift, dims=3)


def _average_views(maps: Tensor, shift: int) -> Tensor:
    """Return each sample's mean with its other view. The second half of `maps` is reflected."""
    return (maps + _reflect_maps(maps.roll(len(maps) // 2, dims=0), shift)) / 2
