"""Benchmark a CAIN training step against the same step in float32 with channels-first tensors."""

import dataclasses
import itertools
import os
from collections.abc import Iterator
from unittest import mock

import numpy as np
import torch
from torch import nn

from engine.benchmark.timing import BenchmarkContext, Measurement, Workload, measure_interleaved
from engine.devices import Device
from training.config import RunConfig
from training.data.cache import AlignedFaces
from training.recipes.base import Recipe, TrainingContext
from training.recipes.cain import TunedCainRecipe


def measure_training(context: BenchmarkContext) -> Iterator[Measurement]:
    faces = _create_faces(context)
    workload = _create_workload(_create_recipe(faces, context.device))
    baseline_recipe = _create_recipe(
        faces, dataclasses.replace(context.device, dtype=torch.float32)
    )
    _convert_to_channels_first(baseline_recipe.modules)
    baseline = _create_workload(baseline_recipe)
    yield measure_interleaved(
        "A CAIN training step", workload, "the same in plain float32", baseline, 5, 1
    )


def _create_faces(context: BenchmarkContext) -> AlignedFaces:
    dataset_directory = context.directory / "faces"
    dataset_directory.mkdir()
    rows = (f"../{context.create_photo(0.3).name},{age},F\n" for age in range(5, 85, 10))
    (dataset_directory / "labels.csv").write_text("".join(["photo,age,sex\n", *rows]))
    with mock.patch.dict(os.environ, LIKENESS_HOME=str(context.directory)):
        return AlignedFaces([dataset_directory])


def _create_recipe(faces: AlignedFaces, device: Device) -> Recipe:
    config = RunConfig(family="cain", dataset_paths=[])
    return TunedCainRecipe(TrainingContext(config, faces, faces, device))


def _convert_to_channels_first(module: nn.Module) -> None:
    """Use torch's default memory format. Only the first layers' inputs need a copy."""
    for parameter in module.parameters():
        parameter.data = parameter.data.contiguous()
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d):
            layer.register_forward_pre_hook(lambda _, inputs: inputs[0].contiguous())


def _create_workload(recipe: Recipe) -> Workload:
    steps = itertools.count()
    # `item` waits for the GPU to finish the step.
    return lambda: recipe.train_step(next(steps), 0.5, np.random.default_rng(0))["critic"].item()
