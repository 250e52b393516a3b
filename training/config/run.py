"""The schema of a run's settings.json. Each alias is a stored key and a command-line option."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
    model_validator,
)

from engine.models.header import get_format_1_architecture
from training.config.label_rules import LabelRules
from training.config.recipes import AdversarialConfig, RecipeConfig, get_recipe_config_class

FORMAT_VERSION = 2
_FORMAT_1_RECIPES_WITH_AGE_GROUPS = (("cain", "tuned"), ("aem", "tuned"))


class RunConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", validate_by_name=True, serialize_by_alias=True)

    format_version: Annotated[int, Field(alias="format")] = FORMAT_VERSION
    family: str
    preset: Literal["tuned", "paper"] = "tuned"
    architecture: str = ""
    """Selects the recipe, and goes into the model header. The default is format 1's."""
    ablations: Annotated[tuple[str, ...], Field(alias="without")] = ()
    dataset_paths: Annotated[list[Path], Field(alias="data")]
    label_rules: LabelRules = "default"
    steps: int | None = Field(default=None, gt=0)
    minutes: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """The total duration of the run. It takes precedence over `steps`."""
    seed: int = Field(default=0, ge=0)
    age_range: Annotated[tuple[float, float] | None, Field(alias="ages")] = None
    """Inclusive bounds on the ages of the faces. None selects the recipe's default range."""
    age_group_starts: Annotated[tuple[int, ...], Field(alias="groups")] = ()
    """The minimum age of each group. The sampler oversamples small groups."""
    initial_model: Annotated[str | None, Field(alias="start_from")] = None
    """The model to fine-tune: a shipped model's name or a model file's path."""
    face_analyzer_path: Annotated[Path | None, Field(alias="guide")] = None
    growth_prior_path: Annotated[Path | None, Field(alias="growth")] = None
    facenet_path: Annotated[Path | None, Field(alias="facenet")] = None
    """The weights of the identity network. With None, the face analyzer embeds identity."""
    has_dinov2_losses: Annotated[bool, Field(alias="onlooker")] = False
    hyperparameters: Annotated[SerializeAsAny[RecipeConfig], Field(alias="options")] = Field(
        default=None, validate_default=True
    )
    """An instance of the config class of `family` and `preset`; its defaults if omitted."""

    @property
    def resolved_age_range(self) -> tuple[float, float]:
        return self.age_range or self.hyperparameters.default_age_range

    @property
    def frozen_step_count(self) -> int:
        """The number of first steps that train only the discriminator, and not the model."""
        if self.initial_model and isinstance(self.hyperparameters, AdversarialConfig):
            return self.hyperparameters.warmup_steps
        return 0

    @model_validator(mode="before")
    @classmethod
    def _migrate_format_1(cls, values: Any) -> Any:
        if not isinstance(values, dict) or values.get("format") != 1:
            return values
        migrated = values | {"format": FORMAT_VERSION}
        if (values.get("family"), values.get("preset")) not in _FORMAT_1_RECIPES_WITH_AGE_GROUPS:
            migrated["groups"] = ()  # Format 1 stored them for every recipe, even where unused.
        return migrated

    @model_validator(mode="before")
    @classmethod
    def _keep_legacy_labels(cls, values: Any) -> Any:
        """Give a stored run without `label_rules` the rules that labeled its data."""
        is_stored = isinstance(values, dict) and "format" in values
        return {"label_rules": "legacy"} | values if is_stored else values

    @model_validator(mode="after")
    def _set_default_architecture(self) -> Self:
        self.architecture = self.architecture or get_format_1_architecture(self.family, self.preset)
        return self

    @field_validator("hyperparameters", mode="before")
    @classmethod
    def _parse_hyperparameters(cls, value: Any, info: ValidationInfo) -> Any:
        if not {"family", "preset"} <= info.data.keys():
            return value  # pydantic reports the error in the earlier field.
        config_class = get_recipe_config_class(info.data["family"], info.data["preset"])
        return config_class.model_validate(value or {})
