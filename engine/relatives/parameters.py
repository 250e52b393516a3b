"""The parameters of a shift toward a relative's features. This module imports no torch."""

from dataclasses import dataclass
from typing import Literal

from engine.ages import MAX_AGE, MIN_SOURCE_AGE, Sex
from engine.errors import UserError
from engine.faces.reference import FaceReference

type Feature = Literal["eyes", "brows", "nose", "mouth", "jaw"]

FEATURE_LABELS: dict[Feature, str] = {
    "eyes": "Eyes",
    "brows": "Brows",
    "nose": "Nose",
    "mouth": "Mouth",
    "jaw": "Jaw and chin",
}
MAX_AMOUNT = 0.5
DEFAULT_AMOUNT = 0.3
FULL_AMOUNT_GAP_YEARS = 10


@dataclass(frozen=True)
class Resemblance:
    """It repeats the relative's facts, so that a pin can be rendered without the case's list."""

    reference: FaceReference
    age: float
    """The relative's age in the photo of `reference`."""
    sex: Sex
    features: tuple[Feature, ...]
    amount: float = DEFAULT_AMOUNT
    """The fraction of the shape difference that is applied."""

    def __post_init__(self) -> None:
        if not MIN_SOURCE_AGE <= self.age <= MAX_AGE:
            raise UserError(
                f"The relative's age is {self.age:g}. "
                f"Enter an age from {MIN_SOURCE_AGE} to {MAX_AGE}."
            )
        if not 0 <= self.amount <= MAX_AMOUNT:
            raise UserError(
                f"The amount is {self.amount:g}. Enter a value from 0 to {MAX_AMOUNT:g}."
            )
        if not 0 < len(self.features) == len(FEATURE_LABELS.keys() & self.features):
            raise UserError(
                "The list of features is invalid. "
                f"Select one or more of {', '.join(FEATURE_LABELS)}, each at most once."
            )

    def compute_amount(self, age_gap_years: float) -> float:
        """Return `amount`, ramped linearly from 0 at no gap to FULL_AMOUNT_GAP_YEARS."""
        return self.amount * min(abs(age_gap_years) / FULL_AMOUNT_GAP_YEARS, 1)

    def describe_features(self) -> str:
        return ", ".join(FEATURE_LABELS[feature].lower() for feature in self.features)

    def describe_settings(self) -> dict[str, str]:
        reference = self.reference
        x, y = reference.face.center
        return {
            "Relative": (
                f"{reference.name} (SHA-256 {reference.file_digest}), "
                f"face at {x:.0f}, {y:.0f} px, {self.sex}, aged {self.age:g}"
            ),
            "Features from the relative": self.describe_features(),
            "Amount from the relative": f"{self.amount:.0%}",
        }
