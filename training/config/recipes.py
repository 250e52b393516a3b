"""One config class per recipe: its hyperparameters, their defaults and the options it supports."""

from collections.abc import Mapping
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from engine.errors import UserError
from training.config import hyperparameters as hp

ABLATIONS = {
    "cain": ("cain-layer", "slope"),
    "aem": ("editing-module", "decoupler"),
    "munit": ("din", "cbam"),
}


class RecipeConfig(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        validate_by_name=True,
        serialize_by_alias=True,
    )

    default_steps: ClassVar[int]
    default_age_range: ClassVar[tuple[float, float]] = (0, 120)
    supports_age_groups: ClassVar[bool] = False
    """Whether the sampler balances the age groups of `--groups`."""
    supports_dinov2: ClassVar[bool] = False
    """Whether the recipe has the DINOv2 losses of `--onlooker`."""

    batch_size: hp.BatchSize
    learning_rate: hp.LearningRate

    @classmethod
    def create_default(cls) -> Self:
        return cls.model_validate({})

    @classmethod
    def get_titles(cls) -> dict[str, str]:
        """Return each hyperparameter's title, keyed by its stored name."""
        return {str(field.alias): str(field.title) for field in cls.model_fields.values()}

    def to_stored_values(self) -> dict[str, float]:
        """Return each hyperparameter's value, keyed by its stored name."""
        return self.model_dump()

    def copy_with_overrides(self, overrides: Mapping[str, float]) -> Self:
        """Return a validated copy. The keys of `overrides` are stored names or field names."""
        values = self.to_stored_values()
        aliases = {name: field.alias for name, field in type(self).model_fields.items()}
        for name, value in overrides.items():
            stored_name = aliases.get(name) or name
            if stored_name not in values:
                raise UserError(f"--set: there is no option {name}. Use {', '.join(values)}.")
            values[stored_name] = value
        try:
            return self.model_validate(values)
        except ValidationError as error:
            detail = error.errors()[0]
            raise UserError(
                f"--set {detail['loc'][0]}={detail['input']:g} is invalid. {detail['msg']}."
            ) from error


class AdversarialConfig(RecipeConfig):
    discriminator_learning_rate: hp.DiscriminatorLearningRate
    ema_steps: hp.EmaSteps = 400
    warmup_steps: hp.WarmupSteps = 300
    fine_tuning_learning_rate_factor: hp.FineTuningLearningRateFactor = 0.04


class TunedConfig(AdversarialConfig):
    batch_size: hp.BatchSize = 6
    learning_rate: hp.LearningRate = 5e-4
    discriminator_learning_rate: hp.DiscriminatorLearningRate = 1e-3
    final_learning_rate_factor: hp.FinalLearningRateFactor = 0.1
    degradation_probability: hp.DegradationProbability = 0.12


class TunedCainConfig(TunedConfig):
    default_steps = 20_000
    supports_age_groups = True
    supports_dinov2 = True

    ema_steps: hp.EmaSteps = 800
    older_target_probability: hp.OlderTargetProbability = 0.8
    age_loss_factor_at_70: hp.AgeLossFactorAt70 = 0.4
    age_overshoot: hp.AgeOvershoot = 0.2
    adversarial_weight: hp.AdversarialWeight = 1
    texture_weight: hp.TextureWeight = 3
    age_weight: hp.AgeWeight = 0.11
    sex_weight: hp.SexWeight = 0.12
    skin_edit_weight: hp.SkinEditWeight = 1
    ridge_weight: hp.RidgeWeight = 70
    chroma_weight: hp.ChromaWeight = 8
    skin_tone_weight: hp.SkinToneWeight = 7
    eyes_and_lips_weight: hp.EyesAndLipsWeight = 1.5
    background_weight: hp.BackgroundWeight = 6
    hair_weight: hp.HairWeight = 4
    asymmetry_weight: hp.AsymmetryWeight = 60
    landmark_offset_weight: hp.LandmarkOffsetWeight = 0.04
    dino_adversarial_weight: hp.DinoAdversarialWeight = 1
    dino_age_weight: hp.DinoAgeWeight = 0.35


class PaperCainConfig(AdversarialConfig):
    default_steps = 10_000
    default_age_range = (14, 120)

    batch_size: hp.BatchSize = 8
    learning_rate: hp.LearningRate = 1e-4
    discriminator_learning_rate: hp.DiscriminatorLearningRate = 1e-4
    final_learning_rate_factor: hp.FinalLearningRateFactor = 0.1
    adversarial_weight: hp.AdversarialWeight = 200
    cycle_weight: hp.CycleWeight = 2.5


class TunedAemConfig(TunedConfig):
    default_steps = 10_000
    supports_age_groups = True

    discriminator_learning_rate: hp.DiscriminatorLearningRate = 5e-4
    older_target_probability: hp.OlderTargetProbability = 0.8
    adversarial_weight: hp.AdversarialWeight = 0.002
    group_weight: hp.GroupWeight = 0.004
    reconstruction_weight: hp.ReconstructionWeight = 0.3
    identity_weight: hp.IdentityWeight = 0.02
    confusion_weight: hp.ConfusionWeight = 0.003
    age_weight: hp.AgeWeight = 0.3
    sex_weight: hp.SexWeight = 0.08
    skin_edit_weight: hp.SkinEditWeight = 0.6
    ridge_weight: hp.RidgeWeight = 25
    chroma_weight: hp.ChromaWeight = 8
    skin_tone_weight: hp.SkinToneWeight = 4
    eyes_and_lips_weight: hp.EyesAndLipsWeight = 1.5


class PaperAemConfig(AdversarialConfig):
    default_steps = 400_000
    default_age_range = (21, 62.99)

    batch_size: hp.BatchSize = 16
    learning_rate: hp.LearningRate = 5e-4
    discriminator_learning_rate: hp.DiscriminatorLearningRate = 5e-4
    adversarial_weight: hp.AdversarialWeight = 1
    discriminator_group_weight: hp.DiscriminatorGroupWeight = 10
    group_weight: hp.GroupWeight = 10
    reconstruction_weight: hp.ReconstructionWeight = 100
    identity_weight: hp.IdentityWeight = 10  # Not the paper's 5e-5; see docs/models.md.
    confusion_weight: hp.ConfusionWeight = 10


class TunedMunitConfig(TunedConfig):
    default_steps = 10_000
    default_age_range = (16, 60)

    degradation_probability: hp.DegradationProbability = 0.1
    adversarial_weight: hp.AdversarialWeight = 0.3
    reconstruction_weight: hp.ReconstructionWeight = 1
    content_weight: hp.ContentWeight = 0.03
    style_weight: hp.StyleWeight = 0.02
    style_encoder_weight: hp.StyleEncoderWeight = 0.1
    style_decoder_weight: hp.StyleDecoderWeight = 0.4
    sex_weight: hp.SexWeight = 0.25
    age_weight: hp.AgeWeight = 0.15
    skin_edit_weight: hp.SkinEditWeight = 0.5
    ridge_weight: hp.RidgeWeight = 4
    chroma_weight: hp.ChromaWeight = 4
    skin_tone_weight: hp.SkinToneWeight = 3


class PaperMunitConfig(AdversarialConfig):
    default_steps = 1_000_000
    default_age_range = (18, 40)

    batch_size: hp.BatchSize = 2  # One face per sex.
    learning_rate: hp.LearningRate = 1e-4
    discriminator_learning_rate: hp.DiscriminatorLearningRate = 1e-4
    adversarial_weight: hp.AdversarialWeight = 1
    reconstruction_weight: hp.ReconstructionWeight = 10
    content_weight: hp.ContentWeight = 10
    style_weight: hp.StyleWeight = 10


class FaceAnalyzerConfig(RecipeConfig):
    default_steps = 2000
    supports_age_groups = True

    batch_size: hp.BatchSize = 48
    learning_rate: hp.LearningRate = 1.5e-3
    perturbation_rms: hp.PerturbationRms = 0.5


RECIPE_CONFIGS: dict[tuple[str, str], type[RecipeConfig]] = {
    ("cain", "tuned"): TunedCainConfig,
    ("cain", "paper"): PaperCainConfig,
    ("aem", "tuned"): TunedAemConfig,
    ("aem", "paper"): PaperAemConfig,
    ("munit", "tuned"): TunedMunitConfig,
    ("munit", "paper"): PaperMunitConfig,
    ("guide", "tuned"): FaceAnalyzerConfig,
}


def get_recipe_config_class(family: str, preset: str) -> type[RecipeConfig]:
    """Return the config class of a recipe. Its `create_default()` holds the defaults."""
    if (family, preset) not in RECIPE_CONFIGS:
        supported = ", ".join("{} ({})".format(*key) for key in RECIPE_CONFIGS)
        raise UserError(
            f"This version cannot train family {family} with preset {preset}. Use {supported}."
        )
    return RECIPE_CONFIGS[family, preset]
