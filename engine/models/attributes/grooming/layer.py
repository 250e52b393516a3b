"""The layer that applies make-up and changes the density of the eyebrows."""

from functools import cached_property
from typing import override

from engine.attributes import AttributeChange
from engine.faces.landmarks import BROWS, LEFT_EYE, RIGHT_EYE
from engine.grooming import Grooming
from engine.models.attributes.grooming.eyes import Eye
from engine.models.attributes.grooming.lips import Lips
from engine.models.attributes.layer import AttributeLayer, LayerOutput


class GroomingLayer(AttributeLayer):
    @override
    def render_change(self, change: AttributeChange) -> LayerOutput:
        grooming = change.grooming
        if grooming == Grooming():
            return LayerOutput()
        overlays = [eye.render_grooming(grooming) for eye in self._eyes]
        if grooming.red_lipstick or grooming.dark_lipstick or grooming.nude_lipstick:
            overlays.append(self._lips.render_lipstick(grooming))
        return LayerOutput(tuple(overlays))

    @cached_property
    def _eyes(self) -> list[Eye]:
        landmarks = self.head.dense_landmarks
        return [
            Eye(self.head, self.scale, landmarks[eye], brow)
            for eye, brow in zip((LEFT_EYE, RIGHT_EYE), landmarks[BROWS].chunk(2), strict=True)
        ]

    @cached_property
    def _lips(self) -> Lips:
        return Lips(self.head, self.scale)
