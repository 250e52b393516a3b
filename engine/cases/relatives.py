"""The stored record of a relative, and the controls that depend on it."""

from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator

from engine.ages import MIN_SOURCE_AGE, Sex
from engine.cases.ages import parse_age
from engine.cases.controls import DEFAULT_CONTROLS, ControlValues
from engine.cases.descriptions import LANDMARKS_LABEL, describe_landmarks
from engine.cases.record import Digest, Record, ShortText
from engine.errors import UserError
from engine.faces.reference import FaceReference
from engine.relatives.parameters import Feature, Resemblance
from engine.templates.parameters import Template


class Relative(Record):
    """Formats 1 and 2 stored only the first three fields."""

    file_digest: Digest
    name: str = Field(max_length=255)
    preview_digest: Digest
    relationship: ShortText = ""
    age: ShortText = ""
    """The age in the photo, as entered."""
    sex: Sex | None = None
    reference: FaceReference | None = None
    """The selected face."""

    @model_validator(mode="after")
    def _validate_reference(self) -> Self:
        if self.reference and self.reference.file_digest != self.file_digest:
            raise ValueError("reference.file_digest differs from the relative's file_digest")
        return self

    @property
    def title(self) -> str:
        return self.relationship.strip() or self.name

    def parse_age(self) -> float | None:
        """Return `age` in years, or None if it is blank. Raise UserError if it is invalid."""
        return parse_age(self.age, "The relative's age", MIN_SOURCE_AGE)

    def get_valid_age(self) -> float | None:
        """Return `age` in years, or None if it is blank or invalid."""
        try:
            return self.parse_age()
        except UserError:
            return None

    def has_face(self, reference: FaceReference) -> bool:
        """Return whether `reference` selects this relative, even with adjusted landmarks."""
        own = self.reference
        is_same_file = self.file_digest == reference.file_digest
        return own is not None and is_same_file and own.face.overlaps(reference.face)

    def create_resemblance(
        self, features: tuple[Feature, ...], amount: float
    ) -> Resemblance | None:
        """Return None if `features` is empty, or if the face, the age or the sex is missing."""
        age = self.get_valid_age()
        if not (features and self.reference and self.sex) or age is None:
            return None
        return Resemblance(self.reference, age, self.sex, features, amount)

    def describe_settings(self) -> dict[str, str]:
        return {
            "Relationship": self.relationship,
            "Age in photo": self.age,
            "Sex": self.sex or "",
            LANDMARKS_LABEL: describe_landmarks(self.reference.landmarks if self.reference else ()),
        }


def replace_template(controls: ControlValues, template: Template | None) -> ControlValues:
    """Return `controls` with `template`. If it is None, a mouth taken from it is reset too."""
    studio = controls.studio
    if template is None and studio.mouth == "template":
        studio = replace(studio, mouth=DEFAULT_CONTROLS.studio.mouth)
    return replace(controls, template=template, studio=studio)


def update_dependent_controls(
    controls: ControlValues, old: Relative, new: Relative | None
) -> ControlValues:
    """Return `controls` with each use of `old` updated to `new`, or cleared if `new` is None."""
    if (template := controls.template) and template.reference == old.reference:
        reference = new.reference if new else None
        template = replace(template, reference=reference) if reference else None
        controls = replace_template(controls, template)
    if (resemblance := controls.resemblance) and resemblance.reference == old.reference:
        features, amount = resemblance.features, resemblance.amount
        # An age that is being retyped is briefly blank, so the last valid one remains in use.
        if new and new.get_valid_age() is None:
            new = new.copy_with(age=f"{resemblance.age:g}")
        resemblance = new.create_resemblance(features, amount) if new else None
        controls = replace(controls, resemblance=resemblance)
    return controls
