"""The stored retouching of a result. This module imports no torch."""

from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from engine.errors import UserError
from engine.faces.alignment import compose_affine, invert_affine
from engine.faces.face import Face
from engine.retouching.strokes import Stroke, Tool, describe_strokes, validate_strokes

RESULT_TOOL_LABELS: dict[Tool, str] = {
    "liquify": "Liquify",
    "keep": "Keep original",
    "weaken": "Weaken ageing",
    "erase": "Erase",
}
RESULT_RADIUS_RANGE = (1.5, 80.0)
"""In frame pixels."""
FEATURE_RANGE = (-1.0, 1.0)


class FeatureLabels(NamedTuple):
    title: str
    minimum: str
    maximum: str


FEATURE_LABELS = {
    "jaw": FeatureLabels("Jaw", "Narrower", "Wider"),
    "chin": FeatureLabels("Chin", "Shorter", "Longer"),
    "nose": FeatureLabels("Nose", "Smaller", "Larger"),
    "lips": FeatureLabels("Lips", "Thinner", "Fuller"),
    "brows": FeatureLabels("Brows", "Lower", "Higher"),
    "ears": FeatureLabels("Ears", "Smaller", "Larger"),
}
"""By the field names of `FeatureShapes`."""


@dataclass(frozen=True)
class FeatureShapes:
    """The change of each facial feature, within `FEATURE_RANGE`. 0 leaves it unchanged."""

    jaw: float = 0.0
    chin: float = 0.0
    nose: float = 0.0
    lips: float = 0.0
    brows: float = 0.0
    ears: float = 0.0

    def __post_init__(self) -> None:
        minimum, maximum = FEATURE_RANGE
        for name, value in asdict(self).items():
            if not minimum <= value <= maximum:
                raise UserError(
                    f"The change of the {name} is {value:g}. "
                    f"Enter a value from {minimum:g} to {maximum:g}."
                )


@dataclass(frozen=True)
class Retouching:
    strokes: tuple[Stroke, ...] = ()
    """In the frame pixels of the photo before it is aged, so that they apply at every age."""
    features: FeatureShapes = field(default_factory=FeatureShapes)

    def __post_init__(self) -> None:
        validate_strokes(self.strokes, dict.fromkeys(RESULT_TOOL_LABELS, RESULT_RADIUS_RANGE))

    @property
    def tools(self) -> set[Tool]:
        return {stroke.tool for stroke in self.strokes}

    def transfer_to_face(self, old_face: Face, new_face: Face) -> Self:
        """Return the retouching for `new_face`, which is in the same pixel grid as `old_face`.

        Strokes keep their position in the photo. Another person's face gets no retouching.
        """
        if not old_face.overlaps(new_face):
            return type(self)()
        if np.allclose(old_face.landmarks, new_face.landmarks, rtol=0, atol=1e-6):
            return self
        matrix = compose_affine(new_face.to_frame, invert_affine(old_face.to_frame))
        strokes = tuple(stroke.transform(matrix, RESULT_RADIUS_RANGE) for stroke in self.strokes)
        return replace(self, strokes=strokes)

    def describe_settings(self) -> dict[str, str]:
        """Return the features and the tools that are in use."""
        settings = {
            FEATURE_LABELS[name].title: describe_feature(name, value)
            for name, value in asdict(self.features).items()
            if value
        }
        return settings | {
            label: describe_strokes(self.strokes, tool)
            for tool, label in RESULT_TOOL_LABELS.items()
            if tool in self.tools
        }


def describe_feature(name: str, value: float) -> str:
    """Return a text such as "40% wider"."""
    if not value:
        return "Unchanged"
    labels = FEATURE_LABELS[name]
    return f"{abs(value):.0%} {(labels.maximum if value > 0 else labels.minimum).lower()}"
