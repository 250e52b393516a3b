"""Average the losses between log points, and append records to stats.jsonl."""

import math
from collections import defaultdict
from collections.abc import Mapping

import torch
from torch import Tensor

from engine.devices import Device
from engine.errors import UserError
from training.config import RunConfig
from training.progress import TrainingProgress
from training.run_directory import VALIDATION_PREFIX, RunDirectory


class DivergenceError(UserError):
    def __init__(self, quantity: str, step: int) -> None:
        super().__init__(
            f"Training diverged: {quantity} is not finite at step {step}. The last good model is "
            "kept. Resume with a lower learning rate (--set rate)."
        )


class StatsLogger:
    def __init__(
        self,
        run_directory: RunDirectory,
        config: RunConfig,
        device: Device,
        progress: TrainingProgress,
    ) -> None:
        """Each record has the current values of `progress`, which the loop updates in place."""
        self._run_directory = run_directory
        self._config = config
        self._device = device
        self._progress = progress
        self._pending_losses: dict[str, list[Tensor]] = defaultdict(list)

    def add_losses(self, losses: Mapping[str, Tensor]) -> None:
        for name, loss in losses.items():
            self._pending_losses[name].append(loss.detach())  # `item` would synchronize the GPU.

    def flush_losses(self) -> None:
        """Write the mean of each pending loss. Raise DivergenceError if one is not finite."""
        means = {
            name: torch.stack(values).mean().item() for name, values in self._pending_losses.items()
        }
        self._pending_losses.clear()
        for name, mean in means.items():
            if not math.isfinite(mean):
                raise DivergenceError(f"the {name} loss", self._progress.step)
        self._write_record(means)

    def write_validation_metrics(self, metrics: Mapping[str, float]) -> None:
        self._write_record({VALIDATION_PREFIX + name: value for name, value in metrics.items()})

    def _write_record(self, values: Mapping[str, float]) -> None:
        if not values:
            return
        record = {
            "step": self._progress.step,
            "seconds": round(self._progress.seconds, 2),
            "progress": round(self._progress.compute_fraction(self._config), 5),
            "faces": self._progress.sample_count,
            "memory_mb": round(self._device.get_used_megabytes()),
        }
        record |= {name: float(f"{value:.4g}") for name, value in values.items()}
        self._run_directory.append_stats(record)
