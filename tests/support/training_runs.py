"""Helpers that create recipes and read run directories."""

from dataclasses import replace

import numpy as np
import torch

from engine.devices import get_cpu_device
from tests.support.transfer_counting import count_transfers
from training.config import RunConfig
from training.data.cache import AlignedFaces
from training.recipes.base import TrainingContext
from training.recipes.registry import get_recipe_class
from training.run_directory import RunDirectory

# The counter cannot tell that these functions' tensors stay on the host in a CUDA run, or are
# pinned before their upload.
_HOST_ONLY_FUNCTIONS = {
    "batches.py:stack_frames",
    "dinov2.py:add_samples",
    "tuned.py:_sample_noise",
}


def create_recipe(dataset, family, preset="tuned", *, has_dinov2_losses=False, **hyperparameters):
    config = RunConfig(
        family=family,
        preset=preset,
        dataset_paths=[dataset],
        has_dinov2_losses=has_dinov2_losses,
        hyperparameters={"batch_size": 2} | hyperparameters,
    )
    faces = AlignedFaces([dataset]).select_ages(*config.hyperparameters.default_age_range)
    torch.manual_seed(0)
    # The tests' thresholds must not depend on whether the processor has bfloat16.
    device = replace(get_cpu_device(), dtype=torch.float32)
    context = TrainingContext(config, faces, faces, device)
    recipe = get_recipe_class(config.architecture)(context)
    recipe.prepare_training()
    return recipe


def train_on_fixed_batch(recipe):
    """Repeat one step at the peak learning rate, with the same batch and noise on every call."""
    torch.manual_seed(0)
    losses = recipe.train_step(100, 0.5, np.random.default_rng(0))
    return {name: loss.item() for name, loss in losses.items()}


def find_synchronizations(recipe):
    """Return the functions that would wait for a GPU in a step, once a first step fills caches."""
    train_on_fixed_batch(recipe)
    with count_transfers() as counts:
        recipe.train_step(101, 0.5, np.random.default_rng(1))
    return set(counts.downloads + counts.blocking_uploads) - _HOST_ONLY_FUNCTIONS


def read_loss_records(run_path):
    records, _ = RunDirectory(run_path).read_stats()
    return [record for record in records if "critic" in record]


def read_status(run_path):
    return RunDirectory(run_path).read_state().status
