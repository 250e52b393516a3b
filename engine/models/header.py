"""The JSON header of a model file. This module imports no torch."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from safetensors import SafetensorError, safe_open

from engine.ages import MAX_AGE, MIN_SOURCE_AGE
from engine.errors import UserError

FORMAT_VERSION = 2
HEADER_KEY = "likeness"
GENERATOR_FAMILIES = ("cain", "aem", "munit")
"""The families that render images. The rest: "guide", "growth", "shared", "attributes"."""

LAYERED_ARCHITECTURES = {"cain": "cain_layered", "munit": "munit_layered"}
"""The architectures that use the attribute layers, by family. Their preset is `tuned`."""

_MAX_FILE_MEGABYTES = 1000


def get_format_1_architecture(family: str, preset: str) -> str:
    """Return the architecture implied by format 1, which had one per family and preset."""
    return f"{family}_{preset}"


class _FormatProbe(BaseModel):
    """Reads `format` alone, so that a newer file is not reported as damaged."""

    format: int = 1


class ModelHeader(BaseModel):
    """Identifies an architecture by name. It has no layer sizes, so cannot force an allocation."""

    model_config = ConfigDict(extra="forbid", validate_by_name=True, serialize_by_alias=True)

    format: int = FORMAT_VERSION
    family: str = Field(max_length=40)
    preset: str = Field(default="tuned", max_length=40)
    architecture: str = Field(default="", max_length=100)
    """A key of `registry.GENERATORS`, prefixed with the family. The default is format 1's."""
    ablations: tuple[str, ...] = Field(
        default=(), max_length=8, validation_alias="without", serialization_alias="without"
    )
    age_range: tuple[float, float] = Field(
        default=(MIN_SOURCE_AGE, MAX_AGE), validation_alias="ages", serialization_alias="ages"
    )
    """The minimum and maximum age in the training data, in years."""
    card: str = Field(default="", max_length=100_000)
    """The model card, in Markdown."""

    @model_validator(mode="after")
    def _migrate_and_validate(self) -> Self:
        self.format = FORMAT_VERSION
        self.architecture = self.architecture or get_format_1_architecture(self.family, self.preset)
        if not self.architecture.startswith(f"{self.family}_"):
            raise ValueError(f"architecture {self.architecture!r} is not in family {self.family!r}")
        return self

    @property
    def is_generator(self) -> bool:
        return self.family in GENERATOR_FAMILIES

    @property
    def uses_shared_tensors(self) -> bool:
        return self.is_generator and self.preset == "tuned"

    @property
    def is_layered(self) -> bool:
        """Whether the attribute layers always apply. Other models get only explicit controls."""
        return self.architecture in LAYERED_ARCHITECTURES.values()

    def covers_age(self, age: float) -> bool:
        return self.age_range[0] <= age <= self.age_range[1]


def read_header(path: Path) -> ModelHeader:
    """Return the header of the model file at `path`, migrated to the current format."""
    if not path.is_file():
        raise UserError(f"There is no model file at {path}. Check the path.")
    if path.stat().st_size > _MAX_FILE_MEGABYTES * 1e6:
        raise UserError(
            f"{path.name} exceeds the {_MAX_FILE_MEGABYTES} MB limit for a model file. "
            "Use the model.safetensors that `likeness train` writes."
        )
    try:
        with safe_open(path, "numpy") as file:
            header_json = (file.metadata() or {}).get(HEADER_KEY, "")
        format_version = _FormatProbe.model_validate_json(header_json).format
        if format_version > FORMAT_VERSION:
            raise UserError(
                f"{path.name} is from a newer Likeness (model format {format_version}; "
                f"this version reads up to {FORMAT_VERSION}). Update Likeness."
            )
        return ModelHeader.model_validate_json(header_json, by_name=False)
    except (OSError, SafetensorError, ValidationError) as error:
        raise create_damaged_model_error(path) from error


def create_damaged_model_error(path: Path) -> UserError:
    return UserError(
        f"{path.name} is damaged, or is not a Likeness model. "
        "Use the model.safetensors that `likeness train` writes."
    )
