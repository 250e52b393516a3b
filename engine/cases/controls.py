"""The values of the window's controls, which a case stores so that it reopens as it was."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from engine.attributes import AttributeControls
from engine.relatives.parameters import Resemblance
from engine.render_parameters import (
    DEFAULT_PRESENTATION_STRENGTH,
    Presentation,
    Style,
    blend_styles,
    create_seeded_style,
)
from engine.rendering.framing import Framing
from engine.studio.parameters import Studio
from engine.templates.parameters import Template

_DEFAULT_FIRST_STYLE = create_seeded_style(0)
_DEFAULT_SECOND_STYLE = create_seeded_style(1)


@dataclass(frozen=True)
class ControlValues:
    """The controls that do not belong to one photo."""

    to_age: str = ""
    """The unparsed text of the field. An empty string means the person's age today."""
    model: str = "cain"
    body_weight: float = 0.0
    aging_strength: float = 1.0
    attributes: AttributeControls = field(default_factory=AttributeControls)
    framing: Framing = "portrait"
    translate_sex: bool = False
    translator_model: str = "munit"
    first_style: Style = _DEFAULT_FIRST_STYLE
    second_style: Style = _DEFAULT_SECOND_STYLE
    blend_fraction: float = 0.0
    """0 selects `first_style`, and 1 selects `second_style`."""
    presentation_strength: float = DEFAULT_PRESENTATION_STRENGTH
    template: Template | None = None
    studio: Studio = field(default_factory=Studio)
    resemblance: Resemblance | None = None

    def __post_init__(self) -> None:
        for style in (self.first_style, self.second_style):
            Presentation(style)  # Validates the style.

    def replace_models(self, new_names: Mapping[str, str]) -> Self:
        """Return a copy with each model name that is a key of `new_names` replaced."""
        return replace(
            self,
            model=new_names.get(self.model, self.model),
            translator_model=new_names.get(self.translator_model, self.translator_model),
        )

    def get_file_digests(self) -> set[str]:
        return {part.reference.file_digest for part in (self.template, self.resemblance) if part}

    def create_presentation(self) -> Presentation | None:
        if not self.translate_sex:
            return None
        style = blend_styles(self.first_style, self.second_style, self.blend_fraction)
        return Presentation(style, self.presentation_strength, self.translator_model)


DEFAULT_CONTROLS = ControlValues()
