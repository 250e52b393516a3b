"""The face analyzer and growth prior tensors, which ship once for all models.

This module imports no torch: loading applies it to tensors, and digests to tensor hashes.
"""

from collections.abc import Callable, Mapping
from pathlib import Path

from engine.models.header import ModelHeader
from engine.paths import WEIGHTS_DIRECTORY

SHARED_WEIGHTS_PATH = WEIGHTS_DIRECTORY / "shared.safetensors"
FACE_ANALYZER_PREFIX = "guide."
GROWTH_PRIOR_PREFIX = "growth."
SHARED_PREFIXES = (FACE_ANALYZER_PREFIX, GROWTH_PRIOR_PREFIX)


def select_shared_tensors[T](
    tensors: Mapping[str, T], prefixes: tuple[str, ...] = SHARED_PREFIXES
) -> dict[str, T]:
    return {name: tensor for name, tensor in tensors.items() if name.startswith(prefixes)}


def read_with_shared_tensors[T](
    path: Path, header: ModelHeader, read_tensors: Callable[[Path], Mapping[str, T]]
) -> dict[str, T]:
    """Return the tensors at `path`, plus each shipped shared module that the model omits.

    A partially stored module is not completed, because that would mix two sets of weights.
    """
    tensors = dict(read_tensors(path))
    omitted_prefixes = tuple(
        prefix for prefix in SHARED_PREFIXES if not any(name.startswith(prefix) for name in tensors)
    )
    if header.uses_shared_tensors and omitted_prefixes:
        tensors |= select_shared_tensors(read_tensors(SHARED_WEIGHTS_PATH), omitted_prefixes)
    return tensors
