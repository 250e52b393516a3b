"""The training loop, which all recipes share."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from tqdm import tqdm

from training import distributed
from training.checkpoint import load_checkpoint
from training.progress import TrainingProgress
from training.recipes.base import Recipe
from training.run_directory import RunDirectory, RunStatus
from training.run_writer import RunWriter

_LOG_INTERVAL_STEPS = 10
# The interval is half the elapsed time within these bounds, because early samples change fastest.
_SAVE_INTERVAL_BOUNDS_SECONDS = (20, 180)


def run_training_loop(recipe: Recipe, run_directory: RunDirectory) -> RunStatus:
    """Train until the run is complete or its stop file exists. Return the final status."""
    progress = TrainingProgress()
    if recipe.is_resumed:
        progress = load_checkpoint(run_directory.checkpoint_file, recipe)
    distributed.broadcast_module(recipe.modules)
    recipe.prepare_training()
    writer = RunWriter(recipe, run_directory, progress) if distributed.get_rank() == 0 else None
    if writer:
        writer.start_run()
    last_save_seconds = progress.seconds
    progress_bar = tqdm(
        total=1,
        initial=progress.compute_fraction(recipe.run_config),
        bar_format="{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
        disable=None if writer else True,
    )
    with progress_bar, _stop_on_signals(run_directory):
        while True:
            start_time = time.monotonic()
            # Clocks differ between ranks, and all must stop at the same step.
            fraction, is_stop_requested = distributed.broadcast_values(
                progress.compute_fraction(recipe.run_config), run_directory.stop_file.exists()
            )
            progress_bar.update(fraction - progress_bar.n)
            if fraction >= 1 or is_stop_requested:
                break
            rng = _seed_step(recipe.run_config.seed, progress.step)
            losses = recipe.train_step(progress.step, fraction, rng)
            progress.step += 1
            progress.sample_count += recipe.config.batch_size * distributed.get_world_size()
            progress.seconds += time.monotonic() - start_time
            progress_bar.set_postfix_str(f"step {progress.step}", refresh=False)
            if writer is None:
                continue
            writer.stats_logger.add_losses(losses)
            if progress.step % _LOG_INTERVAL_STEPS == 0:
                writer.stats_logger.flush_losses()
            save_interval = np.clip(last_save_seconds / 2, *_SAVE_INTERVAL_BOUNDS_SECONDS)
            if progress.seconds - last_save_seconds > save_interval:
                writer.save_snapshot()
                last_save_seconds = progress.seconds
        if writer and progress.seconds > last_save_seconds:
            writer.save_snapshot()
    return "finished" if fraction >= 1 else "stopped"


def _seed_step(seed: int, step: int) -> np.random.Generator:
    """Seed torch's global RNG, and return a NumPy RNG, from (`seed`, `step`, rank)."""
    rng = np.random.default_rng([seed, step, distributed.get_rank()])
    torch.manual_seed(int(rng.integers(2**62)))
    return rng


@contextmanager
def _stop_on_signals(run_directory: RunDirectory) -> Iterator[None]:
    """Make SIGINT and SIGTERM create the stop file, so that the loop saves before it exits."""
    previous_handlers = {
        signal_number: signal.signal(signal_number, lambda *_: run_directory.stop_file.touch())
        for signal_number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)
