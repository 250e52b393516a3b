"""Save and load a run's modules, optimizer state and progress as one safetensors file.

The keys are `state/NAME`, `OPTIMIZER/PARAMETER_INDEX/NAME` and `position/NAME`. The order of each
optimizer's parameters is therefore part of the format.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import astuple
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from engine.errors import UserError
from engine.io.atomic_write import open_atomic
from engine.models.tensor_names import get_stored_name, to_stored_names
from training.progress import TrainingProgress
from training.recipes.base import Recipe

_PROGRESS_KEYS = ("step", "faces", "seconds")


def save_checkpoint(path: Path, recipe: Recipe, progress: TrainingProgress) -> None:
    tensors = to_stored_names(recipe.modules.state_dict())
    tensors = {f"state/{name}": tensor for name, tensor in tensors.items()}
    for module_name, optimizer in recipe.optimizers.items():
        section = get_stored_name(module_name)
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{section}/{index}/{name}": tensor for name, tensor in state.items()}
    for name, value in zip(_PROGRESS_KEYS, astuple(progress), strict=True):
        tensors[f"position/{name}"] = torch.tensor(value, dtype=torch.float64)
    with open_atomic(path) as file:
        file.write(save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}))


def load_checkpoint(path: Path, recipe: Recipe) -> TrainingProgress:
    """Restore the modules and optimizers of `recipe` in place, and return the stored progress."""
    sections: dict[str, dict[str, Tensor]] = defaultdict(dict)
    try:
        for key, tensor in load(path.read_bytes()).items():
            section, name = key.split("/", 1)
            sections[section][name] = tensor
        recipe.restore_modules(sections["state"])
        for module_name, optimizer in recipe.optimizers.items():
            _restore_optimizer(optimizer, sections[get_stored_name(module_name)])
        step, sample_count, seconds = (float(sections["position"][key]) for key in _PROGRESS_KEYS)
    except (SafetensorError, RuntimeError, LookupError, ValueError) as error:
        raise UserError(
            f"{path} is damaged, or is not a checkpoint of architecture "
            f"{recipe.run_config.architecture}. Start a new run."
        ) from error
    return TrainingProgress(int(step), int(sample_count), seconds)


def _restore_optimizer(optimizer: torch.optim.Optimizer, tensors: Mapping[str, Tensor]) -> None:
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    for key, tensor in tensors.items():
        index, name = key.split("/")
        parameter = parameters[int(index)]
        # Fused Adam ignores strides, so each moment must have its parameter's memory format.
        value = torch.empty_like(parameter).copy_(tensor) if tensor.ndim else tensor
        optimizer.state[parameter][name] = value.to(parameter.device)
