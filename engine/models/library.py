"""The installed models: shipped and user-imported. This module imports no torch."""

import contextlib
import shutil
from dataclasses import dataclass
from pathlib import Path

from engine.errors import UserError
from engine.io.atomic_write import open_atomic
from engine.io.file_names import find_unused_path
from engine.io.hashing import hash_file
from engine.models.digests import compute_format_1_digest, compute_model_digest
from engine.models.header import ModelHeader, read_header
from engine.paths import WEIGHTS_DIRECTORY, get_user_directory

DEFAULT_AGING_MODEL = "cain"
DEFAULT_SEX_TRANSLATOR = "munit"
RETIRED_MODELS = {"cain-v1": "cain", "munit-v1": "munit"}
"""The name under which each was released. They ship so that old pins verify, and are not listed."""
_RETIRED_MODEL_PAIR = ("cain-v1", "munit-v1")
SHIPPED_MODELS = {
    name: WEIGHTS_DIRECTORY / f"{name}.safetensors"
    for name in ("cain", "aem", "munit", *RETIRED_MODELS)
}
"""Paths by model name. The family comes from the header, so several models may share one."""


@dataclass(frozen=True)
class ModelInfo:
    name: str
    """A shipped model's name or a file path, as in `RenderParameters.model`."""
    header: ModelHeader

    @property
    def is_shipped(self) -> bool:
        return self.name in SHIPPED_MODELS

    @property
    def title(self) -> str:
        return get_model_title(self.name)

    @property
    def is_sex_translator(self) -> bool:
        return self.header.family == "munit"

    def supports_age(self, age: float) -> bool:
        return not self.is_sex_translator and self.header.covers_age(age)


def get_model_path(name: str) -> Path:
    return SHIPPED_MODELS.get(name, Path(name))


def get_model_title(name: str) -> str:
    """Return the display name. It omits the directory, which may identify the user."""
    return name.upper() if name in SHIPPED_MODELS else Path(name.replace("\\", "/")).stem


def read_model_info(name: str) -> ModelInfo:
    return ModelInfo(name, read_header(get_model_path(name)))


def resolve_model_pair(name: str) -> tuple[str, str]:
    """Return (aging model, sex translator), with `name` replacing the default of its kind.

    A retired model is paired with the one that it was released with, to reproduce its images.
    """
    aging_model, sex_translator = (
        _RETIRED_MODEL_PAIR
        if name in _RETIRED_MODEL_PAIR
        else (DEFAULT_AGING_MODEL, DEFAULT_SEX_TRANSLATOR)
    )
    if read_model_info(name).is_sex_translator:
        return aging_model, name
    return name, sex_translator


def validate_generator(header: ModelHeader, path: Path) -> None:
    if not header.is_generator:
        raise UserError(
            f"{path.name} holds {header.family} weights, which cannot render an image. "
            "Use a cain, aem or munit model."
        )


def list_models(*, include_retired: bool = False) -> list[ModelInfo]:
    """Return the shipped models, then the imported ones. Unreadable files are skipped."""
    imported_paths = sorted(get_user_directory("models").glob("*.safetensors"))
    models = []
    for name in (*SHIPPED_MODELS, *map(str, imported_paths)):
        if include_retired or name not in RETIRED_MODELS:
            with contextlib.suppress(UserError):
                models.append(read_model_info(name))
    return models


def find_model_by_digest(digest: str) -> str | None:
    """Return the name of the installed model with this model digest or format 1 file digest."""
    for model in list_models(include_retired=True):
        path = get_model_path(model.name)
        if digest == compute_model_digest(path) or digest == compute_format_1_digest(path):
            return model.name
    return None


def add_model(source_path: Path, title: str) -> str:
    """Copy a model file into the library, unless it is there already, and return its name.

    Only the header is validated here. The tensors are validated when the model is loaded.
    """
    validate_generator(read_header(source_path), source_path)
    file_digest = hash_file(source_path)
    for model in list_models():
        path = get_model_path(model.name)
        if file_digest in (hash_file(path), compute_format_1_digest(path)):
            return model.name
    destination_path = find_unused_path(get_user_directory("models"), title, ".safetensors")
    with source_path.open("rb") as source, open_atomic(destination_path) as destination:
        shutil.copyfileobj(source, destination)
    return str(destination_path)
