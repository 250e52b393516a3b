"""The layer that adds a plain pair of glasses, or removes clear ones. It ignores sunglasses."""

from dataclasses import replace
from functools import cached_property
from typing import override

from engine.attributes import AttributeChange
from engine.models.attributes.glasses.geometry import GLASSES_BOX, LensShape, keep_eyes_visible
from engine.models.attributes.glasses.lighting import estimate_lighting
from engine.models.attributes.glasses.rasterization import FrameShape, rasterize_frame
from engine.models.attributes.glasses.removal import remove_glasses
from engine.models.attributes.glasses.shading import Material, shade_glasses
from engine.models.attributes.glasses.sunglasses import has_clear_lenses, has_dark_lenses
from engine.models.attributes.layer import AttributeLayer, LayerOutput
from engine.models.attributes.weights import load_tables
from engine.rendering.overlay import Overlay

_BLUR_FACTOR = 1.35  # Chosen by eye. A frame's edges have more contrast than those of a face.


class GlassesLayer(AttributeLayer):
    @override
    def render_change(self, change: AttributeChange) -> LayerOutput:
        if change.target.glasses > change.source.glasses:
            return self._addition
        if change.target.glasses < change.source.glasses:
            return self._removal
        return LayerOutput()

    @cached_property
    def _addition(self) -> LayerOutput:
        head = self.head
        if has_dark_lenses(head):
            return LayerOutput()
        lens = LensShape(*load_tables("glasses", head.skin_mask.device)["lens_shape"].tolist())
        shape = FrameShape(keep_eyes_visible(lens, head.dense_landmarks))
        lighting = estimate_lighting(head)._replace(blur_px=_BLUR_FACTOR * head.blur_px)
        masks = rasterize_frame(head, shape, self.scale)
        overlay = shade_glasses(head, masks, Material(), lighting)
        return self._clip_overlay(replace(overlay, is_rigid=True))

    @cached_property
    def _removal(self) -> LayerOutput:
        if not has_clear_lenses(self.head):
            return LayerOutput()
        return self._clip_overlay(remove_glasses(self.head, self.scale))

    def _clip_overlay(self, overlay: Overlay) -> LayerOutput:
        valid_mask = self.head.extract_crop(GLASSES_BOX, self.scale).valid_mask
        return LayerOutput((replace(overlay, maps=overlay.maps * valid_mask),))
