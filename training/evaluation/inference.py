"""Generator inference on one face of a dataset."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from engine.devices import Device
from engine.models.aging import AgeCondition, AgingGenerator
from engine.models.base import Generator
from engine.models.munit.base import SexTranslator
from engine.render_parameters import create_seeded_style
from engine.rendering.tensor_ops import mask_invalid_pixels
from training.data.batches import load_cpu_batch
from training.data.cache import AlignedFaces
from training.losses.editing import apply_edit


@torch.no_grad()
def render_targets(
    generator: Generator[Any],
    faces: AlignedFaces,
    index: int,
    targets: Sequence[float],
    device: Device,
) -> Tensor:
    """Return the source frame and one output per target, shape (1 + len(targets), 3, 256, 256).

    `targets` are ages for an AgingGenerator, and style seeds for a SexTranslator.
    """
    cpu_batch = load_cpu_batch(faces, np.array([index]), np.random.default_rng(0))
    source = cpu_batch.to_device(device.torch_device)
    age = float(faces.ages[index])
    sex_index = int(faces.sexes[index])
    frames = [mask_invalid_pixels(source.frames, source.valid_mask)]
    with device.autocast():
        latent = generator.encode(source.frames, source.valid_mask)
        if isinstance(generator, SexTranslator):
            content = generator.extract_content(latent, sex_index)
        for target in targets:
            if isinstance(generator, SexTranslator):
                style = source.frames.new_tensor([create_seeded_style(int(target))])
                edit = generator.translate_content(latent, content, sex_index, age, style)
            else:
                assert isinstance(generator, AgingGenerator)
                edit = generator.decode(latent, AgeCondition([age], [target], [sex_index]))
            frames.append(apply_edit(source, edit))
    return torch.cat(frames)
