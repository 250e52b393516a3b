"""The layer that adds, recolors and removes facial hair."""

from functools import cached_property
from typing import override

from engine.attributes import AttributeChange, AttributeValues
from engine.models.attributes.beard.existing import ExistingBeard
from engine.models.attributes.beard.growth import SyntheticBeard
from engine.models.attributes.beard.lower_face import LowerFace
from engine.models.attributes.layer import AttributeLayer, LayerOutput
from engine.rendering.overlay import Overlay

# Chosen by eye. Below the first source value, the face counts as clean-shaven.
_MIN_SOURCE_BEARD = 0.15
_TRANSITION_WIDTH = 0.3
"""The change of an attribute over which an overlay fades in, which keeps sliders continuous."""


class BeardLayer(AttributeLayer):
    @override
    def render_change(self, change: AttributeChange) -> LayerOutput:
        source, target = change.source, change.target
        presence = _compute_ramp(source.beard - _MIN_SOURCE_BEARD, 0.15)
        removal = presence * _compute_ramp(source.beard - target.beard, source.beard)
        growth = _compute_ramp(target.beard - source.beard, target.beard)
        overlays = []
        if presence and removal < 1 and target.gray != source.gray:
            overlays += self._render_recoloring(source, target, presence)
        if removal:
            overlays.append(self._existing_beard.render_removal(removal))
            if target.beard:  # A shorter beard keeps the shape of the one that it replaces.
                opacity = removal * self._face.upsample(self._existing_beard.region)
                overlays.append(
                    self._regrown_beard.render_overlay(target.beard, target.gray, opacity)
                )
        if growth:
            beard = self._regrown_beard if presence else self._new_beard
            overlays.append(beard.render_overlay(target.beard, target.gray, growth))
        return LayerOutput(tuple(overlays))

    def _render_recoloring(
        self, source: AttributeValues, target: AttributeValues, presence: float
    ) -> list[Overlay]:
        existing_beard, regrown_beard = self._existing_beard, self._regrown_beard
        if target.gray > source.gray:
            fraction = (target.gray - source.gray) / max(1 - source.gray, _TRANSITION_WIDTH)
            color, fractions = regrown_beard.render_gray_pattern(fraction)
            return [existing_beard.render_graying(color, fractions * presence)]
        fraction = presence * (source.gray - target.gray) / max(source.gray, _TRANSITION_WIDTH)
        # Pigmented hairs break up the smooth edge of the darkened region.
        opacity = 0.4 * fraction * self._face.upsample(existing_beard.hair)
        return [
            existing_beard.render_darkening(fraction),
            regrown_beard.render_overlay(0.7 * source.beard, 0, opacity),
        ]

    @cached_property
    def _face(self) -> LowerFace:
        return LowerFace(self.head, self.scale)

    @cached_property
    def _existing_beard(self) -> ExistingBeard:
        return ExistingBeard(self._face)

    @cached_property
    def _new_beard(self) -> SyntheticBeard:
        return SyntheticBeard(self._face, self._face.image)

    @cached_property
    def _regrown_beard(self) -> SyntheticBeard:
        return SyntheticBeard(self._face, self._existing_beard.shaved_image)


def _compute_ramp(difference: float, max_difference: float) -> float:
    """Return 0 for no `difference`, rising to 1 at `max_difference` or the transition width."""
    return min(1, difference / min(max_difference, _TRANSITION_WIDTH)) if difference > 0 else 0
