"""The layer that changes the hairline. Constants were chosen by eye."""

from functools import cached_property
from typing import override

import numpy as np
from torch import Tensor

from engine.attributes import AttributeChange
from engine.models.attributes.gray_hair_colors import estimate_gray_color, estimate_natural_color
from engine.models.attributes.hairline.hair_loss import create_hair_loss
from engine.models.attributes.hairline.region import (
    Region,
    Transition,
    extract_region,
    is_scalp_editable,
)
from engine.models.attributes.hairline.regrowth import (
    apply_hair_color,
    create_regrowth,
    is_regrowth_plausible,
)
from engine.models.attributes.hairline.skull import Skull, predict_skull
from engine.models.attributes.hairline.warp import Flows, compute_flows
from engine.models.attributes.layer import AttributeLayer, LayerOutput
from engine.models.attributes.weights import load_tables

# Each curve gives values at fractions of the remaining hair that is lost. The default targets stay
# below the overlay's start, so they only move the photo's own pixels.
_RECESSION_CURVE = ((0, 0.38, 0.5, 0.8), (0, 1, 0.7, 0))
_SHRINKAGE_CURVE = ((0, 0.6), (0, 1))
_OVERLAY_CURVE = ((0.39, 0.46), (0, 1))
_THRESHOLD_CURVE = ((0, 0.5, 0.75, 1), (0, 0.38, 0.66, 1.05))
"""The threshold of `Region.loss_order` at each target value."""
_FOREHEAD_THRESHOLD = -0.4
# Hair is synthesized only for a large change of a clearly bald head.
_REGROWTH_CURVE = ((0.35, 0.55), (0, 1))
_MIN_BALDNESS = 0.45
_REGROWTH_THRESHOLD_CURVE = ((0, 1), (0.3, 0.8))


class HairlineLayer(AttributeLayer):
    @override
    def render_change(self, change: AttributeChange) -> LayerOutput:
        source, target = change.source.hairline, change.target.hairline
        if target > source:
            return self._render_loss((target - source) / (1 - source), target)
        if target < source:
            return self._render_regrowth(change)
        return LayerOutput()

    def _render_regrowth(self, change: AttributeChange) -> LayerOutput:
        source, target = change.source.hairline, change.target.hairline
        flow = self._flows.advance * min(2 * (source - target), 1)
        opacity = float(np.interp(1 - target / source, *_REGROWTH_CURVE))
        if not opacity or source < _MIN_BALDNESS or self._regrowth is None:
            return LayerOutput(flow=flow)
        threshold = float(np.interp(target, *_REGROWTH_THRESHOLD_CURVE))
        overlay = self._regrowth.create_overlay(-threshold, opacity)
        natural_color, gray_color = self._hair_colors
        color = natural_color.lerp(gray_color, change.target.gray)
        return LayerOutput((apply_hair_color(overlay, color),), flow * (1 - opacity))

    def _render_loss(self, fraction: float, target: float) -> LayerOutput:
        flow = self._flows.recession * float(np.interp(fraction, *_RECESSION_CURVE))
        flow += self._flows.shrinkage * float(np.interp(fraction, *_SHRINKAGE_CURVE))
        progress = float(np.interp(fraction, *_OVERLAY_CURVE))
        if not progress or not self._is_scalp_editable:
            return LayerOutput(flow=flow)
        threshold = float(np.interp(target, *_THRESHOLD_CURVE))
        threshold += (1 - progress) * (_FOREHEAD_THRESHOLD - threshold)
        return LayerOutput((self._hair_loss.create_overlay(threshold, min(4 * progress, 1)),), flow)

    @cached_property
    def _skull(self) -> Skull:
        tables = load_tables("hairline", self.head.skin_mask.device)
        return predict_skull(self.head, tables["skull_coefficients"])

    @cached_property
    def _flows(self) -> Flows:
        return compute_flows(self.head, self._skull)

    @cached_property
    def _is_scalp_editable(self) -> bool:
        return is_scalp_editable(self.head, self._skull)

    @cached_property
    def _region(self) -> Region:
        return extract_region(self.head, self._skull, self.scale)

    @cached_property
    def _hair_loss(self) -> Transition:
        return create_hair_loss(self._region)

    @cached_property
    def _regrowth(self) -> Transition | None:
        if self._is_scalp_editable and is_regrowth_plausible(self._region):
            return create_regrowth(self._region)
        return None

    @cached_property
    def _hair_colors(self) -> tuple[Tensor, Tensor]:
        return estimate_natural_color(self.head), estimate_gray_color(self.head)
