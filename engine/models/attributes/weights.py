"""The shipped tensors of the head analyzer and the attribute layers: one file per component."""

from functools import cache

import torch
from torch import Tensor

from engine.models.serialization import read_weights
from engine.paths import ATTRIBUTE_WEIGHTS_DIRECTORY


@cache
def load_tables(component_name: str, device: torch.device) -> dict[str, Tensor]:
    """Return the float32 tensors of one component. Callers must not modify them."""
    _, tensors = read_weights(ATTRIBUTE_WEIGHTS_DIRECTORY / f"{component_name}.safetensors")
    with torch.inference_mode(False):  # The cached tensors must also be usable under autograd.
        return {name: tensor.to(device, torch.float32) for name, tensor in tensors.items()}
