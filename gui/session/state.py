"""The immutable state that undo restores, and the render parameters derived from it."""

from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Self

from engine.age_estimates import Age
from engine.ages import MAX_AGE
from engine.attributes import get_control_warnings
from engine.cases.ages import ResolvedAges, parse_age, resolve_ages
from engine.cases.case import Case, Photo
from engine.cases.controls import DEFAULT_CONTROLS, ControlValues
from engine.errors import UserError
from engine.faces.quality import get_age_warnings
from engine.render_parameters import (
    RenderParameters,
)


@dataclass(frozen=True)
class ResolvedParameters:
    """The parsed input fields. A value whose inputs are missing is None, never a default."""

    ages: ResolvedAges = field(default_factory=ResolvedAges)
    base_parameters: RenderParameters | None = None
    """`parameters` with a placeholder `to_age`. It is available before the target age is."""
    parameters: RenderParameters | None = None
    error_message: str = ""

    @property
    def warnings(self) -> list[str]:
        warnings = self.ages.warnings
        if self.parameters:
            warnings += get_age_warnings(self.parameters.from_age, self.parameters.to_age)
            warnings += get_control_warnings(self.parameters.attributes, self.parameters.to_age)
        return warnings


@dataclass(frozen=True)
class SessionState:
    case: Case = field(default_factory=Case)
    """Its `log`, `photo_index` and `controls` are unset. `CaseLog` holds the log, beyond undo."""
    photo_index: int = 0
    controls: ControlValues = DEFAULT_CONTROLS

    @property
    def photo(self) -> Photo | None:
        return self.case.photos[self.photo_index] if self.case.photos else None

    def replace_photo(self, photo: Photo) -> Self:
        """Return a copy with `photo` at `photo_index`."""
        photos = list(self.case.photos)
        photos[self.photo_index] = photo
        return replace(self, case=self.case.copy_with(photos=photos))

    @cached_property
    def resolved(self) -> ResolvedParameters:
        """The values that precede the first invalid field, and that field's error message."""
        ages = ResolvedAges()
        base_parameters = None
        try:
            if photo := self.photo:
                birth_date = self.case.person.birth_date
                ages = resolve_ages(birth_date, photo.date_taken, photo.age, date.today())
            base_parameters = self._create_base_parameters(ages)
            to_age = self._resolve_target_age(ages)
            parameters = None
            if base_parameters and to_age:
                parameters = base_parameters.replace_target_age(to_age)
        except UserError as error:
            return ResolvedParameters(ages, base_parameters, error_message=str(error))
        return ResolvedParameters(ages, base_parameters, parameters)

    def _create_base_parameters(self, ages: ResolvedAges) -> RenderParameters | None:
        if self.photo is None or ages.age_in_photo is None or self.case.person.sex is None:
            return None
        return RenderParameters(
            from_age=ages.age_in_photo.years,
            to_age=MAX_AGE,
            sex=self.case.person.sex,
            model=self.controls.model,
            body_weight=self.controls.body_weight,
            aging_strength=self.controls.aging_strength,
            presentation=self.controls.create_presentation(),
            attributes=self.controls.attributes,
            template=self.controls.template,
            studio=self.controls.studio,
            resemblance=self.controls.resemblance,
            retouching=self.photo.retouching,
        )

    def _resolve_target_age(self, ages: ResolvedAges) -> Age | None:
        to_age = parse_age(self.controls.to_age, "The age to show")
        return ages.default_target_age if to_age is None else Age(to_age)
