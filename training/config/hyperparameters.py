"""The type, bounds, title, description and stored name of each hyperparameter.

The alias is the stored name, which `--set` and settings.json use. The alias of a loss weight is
also the name of that loss in stats.jsonl.
"""

import math
from typing import Annotated, Any

from pydantic import BeforeValidator, Field


def _create_field(alias: str, title: str, description: str, *, ge: int = 0, **bounds: Any) -> Any:
    return Field(alias=alias, title=title, description=description, ge=ge, **bounds)


def _clamp_to_one(value: object) -> object:
    """Accept a probability above 1, which format 1 runs may store. It acts as 1."""
    return min(value, 1) if isinstance(value, int | float) else value


def _round_up(value: object) -> object:
    """Accept a fractional step count, which format 1 runs may store. It acts as its ceiling."""
    return math.ceil(value) if isinstance(value, float) and math.isfinite(value) else value


# Optimization.
BatchSize = Annotated[
    int,
    _create_field(
        "batch",
        "Faces per step",
        "Faces per step and process; even. If unchanged, a GPU may raise a tuned preset's",
        ge=2,
        multiple_of=2,
    ),
]
LearningRate = Annotated[
    float, _create_field("rate", "Learning rate", "Peak learning rate of the model")
]
DiscriminatorLearningRate = Annotated[
    float,
    _create_field(
        "critic_rate", "Discriminator's learning rate", "Peak learning rate of the discriminator"
    ),
]
FinalLearningRateFactor = Annotated[
    float,
    _create_field(
        "final_rate_share",
        "Final learning rate",
        "Learning rate at the last step, relative to the peak",
    ),
]
EmaSteps = Annotated[
    float,
    _create_field(
        "average_steps",
        "Averaging steps",
        "The saved weights are a moving average over this many steps",
        ge=1,
    ),
]
WarmupSteps = Annotated[
    int,
    _create_field(
        "warm_up_steps",
        "Warm-up steps",
        "Steps at the start of fine-tuning with the generator frozen",
    ),
    BeforeValidator(_round_up),
]
FineTuningLearningRateFactor = Annotated[
    float,
    _create_field(
        "fine_tuning_share", "Fine-tuning rate", "Factor on the generator's rate when fine-tuning"
    ),
]

# Sampling, augmentation and targets.
OlderTargetProbability = Annotated[
    float,
    _create_field(
        "older_share",
        "Share of older targets",
        "Probability that the target is older than the source",
        le=1,
    ),
    BeforeValidator(_clamp_to_one),
]
DegradationProbability = Annotated[
    float,
    _create_field(
        "wear",
        "Simulated wear",
        "Probability of each image degradation, such as blur or noise",
        le=1,
    ),
    BeforeValidator(_clamp_to_one),
]
AgeLossFactorAt70 = Annotated[
    float,
    _create_field(
        "guide_at_70", "Target age from 70", "Factor on the age loss at target ages of 70 and above"
    ),
]
AgeOvershoot = Annotated[
    float,
    _create_field(
        "overshoot", "Age overshoot", "Maximum offset of the age target, in log-age units"
    ),
]
PerturbationRms = Annotated[
    float,
    _create_field(
        "attack_levels", "Perturbation", "RMS of the adversarial perturbation, in 8-bit levels"
    ),
]

# Weights of the adversarial and attribute losses.
AdversarialWeight = Annotated[
    float, _create_field("adversarial", "Realism", "Weight of the generator's adversarial loss")
]
TextureWeight = Annotated[
    float,
    _create_field(
        "texture", "Skin texture", "Weight of the adversarial loss on a full-resolution crop"
    ),
]
DinoAdversarialWeight = Annotated[
    float,
    _create_field(
        "onlooker", "Realism by DINOv2", "Weight of the adversarial loss on DINOv2 features"
    ),
]
DinoAgeWeight = Annotated[
    float,
    _create_field(
        "onlooker_age", "Target age by DINOv2", "Weight of the age loss on DINOv2 features"
    ),
]
AgeWeight = Annotated[
    float, _create_field("age", "Target age", "Weight of the face analyser's age loss")
]
SexWeight = Annotated[
    float, _create_field("sex", "Apparent sex", "Weight of the face analyser's sex loss")
]
GroupWeight = Annotated[
    float,
    _create_field("group", "Age group", "Weight of the generator's age-group classification loss"),
]
DiscriminatorGroupWeight = Annotated[
    float,
    _create_field(
        "critic_group", "Discriminator's age group", "Weight of the discriminator's age-group loss"
    ),
]
ConfusionWeight = Annotated[
    float,
    _create_field(
        "confusion", "Original age removal", "Weight of the loss that removes age from the latent"
    ),
]

# Weights of the consistency losses.
CycleWeight = Annotated[
    float, _create_field("cycle", "Round trip", "Weight of the cycle-consistency loss")
]
ReconstructionWeight = Annotated[
    float,
    _create_field("reconstruction", "Reconstruction", "Weight of the image reconstruction loss"),
]
IdentityWeight = Annotated[
    float, _create_field("identity", "Identity", "Weight of the loss on identity embeddings")
]
ContentWeight = Annotated[
    float, _create_field("content", "Face layout", "Weight of the content-code reconstruction loss")
]
StyleWeight = Annotated[
    float, _create_field("style", "Style recovery", "Weight of the style-code reconstruction loss")
]
StyleEncoderWeight = Annotated[
    float,
    _create_field(
        "style_read", "Style estimate", "Weight of the loss tying encoded styles to face attributes"
    ),
]
StyleDecoderWeight = Annotated[
    float,
    _create_field(
        "style_drawn", "Target style", "Weight of the loss tying decoded faces to their style"
    ),
]

# Weights of the regularization losses.
SkinEditWeight = Annotated[
    float,
    _create_field(
        "edit", "Skin change", "Weight of the L1 penalty on skin changes beyond the prior"
    ),
]
RidgeWeight = Annotated[
    float,
    _create_field(
        "ridges", "Streaks", "Weight of the penalty on broad, deep wrinkles and highlights"
    ),
]
AsymmetryWeight = Annotated[
    float,
    _create_field(
        "lopsided", "Uneven shading", "Weight of the penalty on left-right asymmetric shading"
    ),
]
ChromaWeight = Annotated[
    float, _create_field("tint", "Colour cast", "Weight of the penalty on changes of skin chroma")
]
SkinToneWeight = Annotated[
    float,
    _create_field("tone", "Skin tone", "Weight of the penalty on changes of mean skin colour"),
]
EyesAndLipsWeight = Annotated[
    float,
    _create_field(
        "features", "Eyes and lips", "Weight of the L1 penalty on changes to eyes and lips"
    ),
]
BackgroundWeight = Annotated[
    float,
    _create_field(
        "background", "Background", "Weight of the L1 penalty on changes to the background"
    ),
]
HairWeight = Annotated[
    float,
    _create_field("hair", "Hair", "Weight of the L1 penalty on hair changes beyond the prior"),
]
LandmarkOffsetWeight = Annotated[
    float,
    _create_field("reshaping", "Reshaping", "Weight of the L2 penalty on learned landmark offsets"),
]
