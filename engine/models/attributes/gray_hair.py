"""The layer that turns hair and brows gray, or restores their natural color."""

from functools import cached_property
from typing import override

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.attributes import AttributeChange
from engine.faces.alignment import MARGIN_PX
from engine.models.attributes import gray_hair_colors
from engine.models.attributes.gray_hair_colors import BROW_BOX, Palette
from engine.models.attributes.gray_hair_recoloring import HairRecolorer, Recoloring
from engine.models.attributes.head_analyzer import MASK_STRIDE_PX
from engine.models.attributes.layer import AttributeLayer, LayerOutput
from engine.rendering.overlay import Box, Overlay
from engine.rendering.tensor_ops import apply_smoothstep, compute_luma

_BOX_STEP_PX = 8
# Chosen by eye. The lower bounds on the remaining range limit the effect of an estimate's error.
_MIN_GRAYING_RANGE = 0.4
_MIN_RESTORATION_RANGE = 0.6
_BROW_STRENGTH = 0.5


class GrayHairLayer(AttributeLayer):
    @override
    def render_change(self, change: AttributeChange) -> LayerOutput:
        source, target = change.source.gray, change.target.gray
        overlays = []
        if target > source and self._graying:
            fraction = (target - source) / max(1 - source, _MIN_GRAYING_RANGE)
            overlays.append(self._graying.create_overlay(fraction))
        if target < source and self._restoration:
            fraction = (source - target) / max(source, _MIN_RESTORATION_RANGE)
            overlays.append(self._restoration.create_overlay(fraction))
        # Brows turn gray only after half of the hair has.
        if brow_fraction := max(0, 2 * target - 1) - max(0, 2 * source - 1):
            overlays.append(Overlay(self._brow_maps * brow_fraction, BROW_BOX))
        return LayerOutput(tuple(overlays))

    @property
    def _palette(self) -> Palette:
        return gray_hair_colors.get_palette(self.head)

    @cached_property
    def _graying(self) -> Recoloring | None:
        return self._recolorer.recolor_hair("gray") if self._recolorer else None

    @cached_property
    def _restoration(self) -> Recoloring | None:
        return self._recolorer.recolor_hair("natural") if self._recolorer else None

    @cached_property
    def _recolorer(self) -> HairRecolorer | None:
        """None if no hair is visible."""
        is_near_hair = F.max_pool2d(self.head.hair_mask, 5, 1, 2) > 0.35
        cells = is_near_hair[0, 0].nonzero() * MASK_STRIDE_PX // _BOX_STEP_PX
        if not len(cells):
            return None
        edges = torch.cat([cells.amin(dim=0).flip(0), cells.amax(dim=0).flip(0) + 1])
        box = Box(*(edges * _BOX_STEP_PX - MARGIN_PX).tolist())
        return HairRecolorer(self.head, box, self.scale, self._palette)

    @cached_property
    def _brow_maps(self) -> Tensor:
        """`Overlay.maps` that move the brows' dark pixels towards gray."""
        image, valid_mask = self.head.extract_crop(BROW_BOX, self.scale)
        mask = valid_mask * gray_hair_colors.create_brow_mask(self.head, self.scale)
        relative_luma = compute_luma(image) / (self._palette.skin_luma + 0.01)
        alpha = _BROW_STRENGTH * mask * apply_smoothstep(1.6 - 2 * relative_luma)
        color = gray_hair_colors.to_rgb(gray_hair_colors.predict_color(self._palette, "gray"))
        return Overlay.from_premultiplied(0.8 * alpha * color, alpha, BROW_BOX).maps
