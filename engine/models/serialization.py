"""Reading and writing model files: safetensors with a JSON header."""

from collections.abc import Collection, Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from engine.errors import UserError
from engine.io.atomic_write import open_atomic
from engine.models.header import HEADER_KEY, ModelHeader, create_damaged_model_error, read_header
from engine.models.shared_tensors import SHARED_PREFIXES, read_with_shared_tensors
from engine.models.tensor_names import from_stored_names, get_stored_name, to_stored_names

_MAX_LISTED_NAMES = 3


def write_weights(path: Path, header: ModelHeader, tensors: Mapping[str, Tensor]) -> None:
    """Write `tensors` atomically, under their stored names and with floats as float16."""
    stored_tensors = {
        name: (tensor.half() if tensor.is_floating_point() else tensor).cpu().contiguous()
        for name, tensor in to_stored_names(tensors).items()
    }
    with open_atomic(path) as file:
        file.write(save(stored_tensors, {HEADER_KEY: header.model_dump_json()}))


def read_weights(path: Path) -> tuple[ModelHeader, dict[str, Tensor]]:
    """Return the header and the tensors by stored name, including omitted shared tensors."""
    header = read_header(path)
    return header, read_with_shared_tensors(path, header, _read_tensors)


def load_weights(
    module: nn.Module, tensors: Mapping[str, Tensor], path: Path, prefix: str = ""
) -> None:
    """Assign float32 copies of the `tensors` whose stored names start with `prefix` to `module`.

    `path` is the file that they were read from, and appears only in error messages.
    """
    expected_shapes = {
        prefix + get_stored_name(name): tensor.shape for name, tensor in module.state_dict().items()
    }
    selected = {
        name: tensor.to(torch.float32 if tensor.is_floating_point() else None, copy=True)
        for name, tensor in tensors.items()
        # An architecture need not use every shared module.
        if name in expected_shapes
        or (name.startswith(prefix) and not name.removeprefix(prefix).startswith(SHARED_PREFIXES))
    }
    _validate_tensors(selected, expected_shapes, path)
    state = {name.removeprefix(prefix): tensor for name, tensor in selected.items()}
    try:
        module.load_state_dict(from_stored_names(state, module.state_dict()), assign=True)
    except RuntimeError as error:  # For example, an integer tensor for a trainable parameter.
        raise create_damaged_model_error(path) from error


def _read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (OSError, SafetensorError, RuntimeError) as error:
        raise create_damaged_model_error(path) from error


def _validate_tensors(
    tensors: Mapping[str, Tensor], expected_shapes: Mapping[str, torch.Size], path: Path
) -> None:
    common_names = tensors.keys() & expected_shapes.keys()
    names_by_problem = {
        "missing tensors": expected_shapes.keys() - common_names,
        "unexpected tensors": tensors.keys() - common_names,
        "wrong shapes in": {
            name for name in common_names if tensors[name].shape != expected_shapes[name]
        },
        "non-finite values in": {
            name for name in common_names if not torch.isfinite(tensors[name].sum())
        },
    }
    problems = [
        f"{problem} {_format_names(names)}" for problem, names in names_by_problem.items() if names
    ]
    if problems:
        raise UserError(
            f"{path.name} does not hold the weights that the model needs: {'; '.join(problems)}. "
            "Replace the file."
        )


def _format_names(names: Collection[str]) -> str:
    listed = ", ".join(sorted(names)[:_MAX_LISTED_NAMES])
    remaining_count = len(names) - _MAX_LISTED_NAMES
    return f"{listed} and {remaining_count} more" if remaining_count > 0 else listed
