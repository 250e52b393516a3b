"""The table of generator architectures, and the functions that load modules from model files."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import nn

from engine.errors import UserError
from engine.models.aem.paper import PaperAem
from engine.models.aem.tuned import TunedAem
from engine.models.base import Ablations, Generator
from engine.models.cain.layered import LayeredCain
from engine.models.cain.paper import PaperCain
from engine.models.cain.tuned import TunedCain
from engine.models.face_analyzer import FaceAnalyzer
from engine.models.growth_prior import GrowthPrior
from engine.models.header import ModelHeader
from engine.models.library import get_model_path, validate_generator
from engine.models.munit.layered import LayeredMunit
from engine.models.munit.paper import PaperMunit
from engine.models.munit.tuned import TunedMunit
from engine.models.serialization import load_weights, read_weights
from engine.models.shared_tensors import (
    FACE_ANALYZER_PREFIX,
    GROWTH_PRIOR_PREFIX,
    SHARED_WEIGHTS_PATH,
)

GENERATORS: dict[str, Callable[[Ablations], Generator[Any]]] = {
    "cain_layered": LayeredCain,
    "cain_tuned": TunedCain,
    "cain_paper": PaperCain,
    "aem_tuned": TunedAem,
    "aem_paper": PaperAem,
    "munit_layered": LayeredMunit,
    "munit_tuned": TunedMunit,
    "munit_paper": PaperMunit,
}
"""Constructors by `ModelHeader.architecture`. Files store the keys, so never rename one."""


@dataclass(frozen=True)
class LoadedModel:
    path: Path
    header: ModelHeader
    generator: Generator[Any]


def load_model(name: str) -> LoadedModel:
    """Load a generator in eval mode. `name` is a shipped model's name or a file path."""
    path = get_model_path(name)
    header, tensors = read_weights(path)
    validate_generator(header, path)
    if header.architecture not in GENERATORS:
        raise UserError(
            f"{path.name} has the architecture {header.architecture}, which this version does "
            "not support. Update Likeness."
        )
    generator = GENERATORS[header.architecture](header.ablations)
    load_weights(generator, tensors, path)
    return LoadedModel(path, header, generator.eval())


def load_face_analyzer(path: Path | None = None) -> FaceAnalyzer:
    """Return the frozen face analyzer of the model file at `path`, by default the shipped one."""
    face_analyzer = FaceAnalyzer().requires_grad_(False)
    load_face_analyzer_weights(face_analyzer, path)
    return face_analyzer


def load_face_analyzer_weights(face_analyzer: FaceAnalyzer, path: Path | None = None) -> None:
    """Load `face_analyzer` in place from the file at `path`, by default the shipped one."""
    _load_shared_module(face_analyzer, path, FACE_ANALYZER_PREFIX)


def load_growth_prior_weights(growth_prior: GrowthPrior, path: Path | None = None) -> None:
    """Load `growth_prior` in place from the file at `path`, by default the shipped one."""
    _load_shared_module(growth_prior, path, GROWTH_PRIOR_PREFIX)


def _load_shared_module(module: nn.Module, path: Path | None, prefix: str) -> None:
    path = path or SHARED_WEIGHTS_PATH
    _, tensors = read_weights(path)
    load_weights(module, tensors, path, prefix)
