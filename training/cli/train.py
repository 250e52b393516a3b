"""`likeness train`: resolve the config, lock the run directory and run the training loop."""

import sys
from argparse import Namespace
from contextlib import suppress

import torch

from engine.devices import Device, is_out_of_memory, select_device
from engine.errors import UserError
from engine.io.locks import lock_directory
from training import distributed
from training.cli.run_config import resolve_run_config
from training.config import RunConfig
from training.data.cache import AlignedFaces
from training.loop import run_training_loop
from training.recipes.base import Recipe, TrainingContext
from training.recipes.registry import get_recipe_class
from training.run_directory import RunDirectory, RunState, RunStatus


def run_train_command(arguments: Namespace) -> int:
    run_directory = RunDirectory(arguments.out)
    device = select_device(arguments.device)
    if distributed.get_rank() > 0:
        with distributed.join_process_group(device):
            config = resolve_run_config(arguments, run_directory, device.torch_device)
            run_training_loop(_create_recipe(config, run_directory, device), run_directory)
        return 0
    with lock_directory(run_directory.path), distributed.join_process_group(device):
        config = resolve_run_config(arguments, run_directory, device.torch_device)
        status = _train_on_rank_zero(config, run_directory, device)
    if status == "finished":
        print(f"Saved {run_directory.model_file}")
    else:
        print("Stopped. Add --resume to continue.")
    if config.frozen_step_count and run_directory.read_saved_step() <= config.frozen_step_count:
        print(
            f"The model is unchanged: the first {config.frozen_step_count} steps of fine-tuning "
            "train only the discriminator. Resume with a longer run."
        )
    return 0


def _train_on_rank_zero(
    config: RunConfig, run_directory: RunDirectory, device: Device
) -> RunStatus:
    """Run the training loop, and record its outcome in state.json."""
    run_directory.stop_file.unlink(missing_ok=True)
    state = RunState(
        status="running", device=str(device), device_gigabytes=device.get_total_gigabytes()
    )
    run_directory.write_state(state)
    try:
        recipe = _create_recipe(config, run_directory, device)
        _print_dataset_summary(recipe)
        run_directory.write_config(config)
        state.status = run_training_loop(recipe, run_directory)
    except Exception as error:
        state.status = "failed"
        state.message = _format_error(error, config)
        with suppress(UserError):  # The disk may be full.
            run_directory.write_state(state)
        if is_out_of_memory(error):
            raise UserError(state.message) from error
        raise
    run_directory.write_state(state)
    return state.status


def _create_recipe(config: RunConfig, run_directory: RunDirectory, device: Device) -> Recipe:
    recipe_class = get_recipe_class(config.architecture)
    faces = AlignedFaces(config.dataset_paths, label_rules=config.label_rules)
    training_faces, validation_faces = faces.select_ages(*config.resolved_age_range).split()
    is_resumed = run_directory.checkpoint_file.exists()
    torch.manual_seed(config.seed)
    recipe = recipe_class(
        TrainingContext(config, training_faces, validation_faces, device, is_resumed=is_resumed)
    )
    # Every rank must have read the run directory before rank 0 writes settings.json into it.
    distributed.wait_for_all_ranks()
    return recipe


def _print_dataset_summary(recipe: Recipe) -> None:
    for report in recipe.training_faces.reports:
        for photo_name, reason in report.skipped:
            print(f"Skipped {photo_name}: {reason}", file=sys.stderr)
    for note in recipe.training_faces.label_notes:
        print(note)
    print(
        f"Training on {len(recipe.training_faces):,} faces, in batches of "
        f"{recipe.config.batch_size}. Device: {recipe.device}",
        flush=True,
    )


def _format_error(error: Exception, config: RunConfig) -> str:
    if is_out_of_memory(error):
        return (
            f"There is not enough memory for a batch of {config.hyperparameters.batch_size}. "
            "The last good model is kept. Close other programs, or resume with a smaller batch "
            "(--set batch)."
        )
    return str(error)
