import multiprocessing
import os
import signal
import sys
from dataclasses import replace
from multiprocessing.reduction import ForkingPickler

import pytest
import torch

from training.data.cache import AlignedFaces
from training.data.loader import StepDataset, StepLoader
from training.data.samplers import AgePairSampler

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def step_dataset(dataset):
    sampler = AgePairSampler(AlignedFaces([dataset]), older_target_probability=0.8)
    return StepDataset(sampler, batch_size=4, degradation_probability=0.5, seed=0, rank=0)


def test_batch_depends_only_on_seed_step_and_rank(step_dataset):
    loader = StepLoader(step_dataset, CPU)
    batches = [loader.get_batch(step).source.pixels for step in (0, 1, 2, 1)]
    assert torch.equal(batches[1], batches[3])
    assert not torch.equal(batches[1], batches[2])
    for change in ({"seed": 1}, {"rank": 1}):
        assert not torch.equal(replace(step_dataset, **change)[0].source.pixels, batches[0])


def test_loading_does_not_advance_global_rng(step_dataset):
    expected = torch.get_rng_state()
    StepLoader(step_dataset, CPU).get_batch(0)
    assert torch.equal(torch.get_rng_state(), expected)


def test_pickled_dataset_does_not_contain_frames(step_dataset):
    frame_bytes = step_dataset[0].source.pixels[0].nbytes
    assert len(ForkingPickler.dumps(step_dataset)) < frame_bytes


def test_spawned_worker_loads_same_batches_and_ignores_sigint(step_dataset):
    other_processes = set(multiprocessing.active_children())
    loader = StepLoader(step_dataset, CPU, worker_count=1)
    for step in range(5, 12):
        torch.testing.assert_close(loader.get_batch(step)[:2], step_dataset[step][:2])
        (worker,) = set(multiprocessing.active_children()) - other_processes
        if sys.platform != "win32":
            assert os.getpgid(worker.pid) != os.getpgrp()
            os.kill(worker.pid, signal.SIGINT)


@pytest.mark.cuda
def test_batches_for_cuda_are_pinned(step_dataset):
    assert StepLoader(step_dataset, torch.device("cuda")).get_batch(0).source.pixels.is_pinned()
