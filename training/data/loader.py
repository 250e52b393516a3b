"""A DataLoader whose batches depend only on (seed, step, rank), so that resuming is exact."""

import mmap
import os
import signal
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.reduction import ForkingPickler
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from training.data.samplers import PairSampler

_CUDA_WORKER_COUNT = 3


@dataclass(frozen=True)
class StepDataset[Batch](Dataset[Batch]):
    """Item `step` is that step's whole batch, on the CPU."""

    sampler: PairSampler[Batch]
    batch_size: int
    degradation_probability: float
    seed: int
    rank: int

    def __getitem__(self, step: int) -> Batch:
        # The final 1 makes this stream independent of the training loop's RNG.
        rng = np.random.default_rng([self.seed, step, self.rank, 1])
        return self.sampler.sample_batch(self.batch_size, rng, self.degradation_probability)


class StepLoader[Batch]:
    def __init__(
        self, dataset: StepDataset[Batch], device: torch.device, worker_count: int | None = None
    ) -> None:
        """`worker_count` defaults to 0 on the CPU, where the step already uses every core."""
        self._dataset = dataset
        self._is_cuda = device.type == "cuda"
        default_worker_count = _CUDA_WORKER_COUNT if self._is_cuda else 0
        self._worker_count = default_worker_count if worker_count is None else worker_count
        self._batches: Iterator[Batch] = iter(())
        self._next_step: int | None = None

    def get_batch(self, step: int) -> Batch:
        """Return the batch of `step`. A step that is not consecutive restarts the workers."""
        if step != self._next_step:
            self._batches = iter(self._create_data_loader(step))
        self._next_step = step + 1
        return next(self._batches)

    def _create_data_loader(self, first_step: int) -> DataLoader[Batch]:
        return DataLoader(
            self._dataset,
            batch_size=None,
            sampler=range(first_step, sys.maxsize),
            num_workers=self._worker_count,
            pin_memory=self._is_cuda,
            worker_init_fn=_detach_worker_from_signals,
            # Windows has only spawn, and a forked worker would inherit the run directory's lock.
            multiprocessing_context="spawn" if self._worker_count else None,
            # Otherwise the iterator draws from the global RNG, and changes the first step.
            generator=torch.Generator(),
        )


def _detach_worker_from_signals(_worker_id: int) -> None:
    """Survive signals to the trainer's process group, because it finishes its step and saves."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.setpgrp()  # SIGTERM cannot be ignored: the DataLoader terminates its workers with it.


def _reduce_memmap(array: np.memmap[Any, Any]) -> tuple[Any, ...]:
    """Pickle a read-only mapped file by its path. By default pickle copies the whole content."""
    if isinstance(array.base, mmap.mmap) and array.mode == "r":
        return np.memmap, (array.filename, array.dtype, "r", array.offset, array.shape)
    return np.asarray, (np.asarray(array),)


ForkingPickler.register(np.memmap, _reduce_memmap)
