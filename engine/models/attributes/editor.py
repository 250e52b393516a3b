"""The attribute layers of one head, in their order of application."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from torch import Tensor

from engine.attributes import AttributeChange
from engine.faces.alignment import get_affine_scale
from engine.faces.subject import Subject
from engine.models.attributes.beard.layer import BeardLayer
from engine.models.attributes.glasses.layer import GlassesLayer
from engine.models.attributes.gray_hair import GrayHairLayer
from engine.models.attributes.grooming.layer import GroomingLayer
from engine.models.attributes.hairline.layer import HairlineLayer
from engine.models.attributes.head import FRAME_BOX, Head, resample_maps
from engine.models.attributes.layer import AttributeLayer
from engine.models.attributes.skin_detail import create_skin_detail
from engine.rendering.edit import Edit
from engine.rendering.framing import Canvas
from engine.rendering.overlay import Overlay
from engine.rendering.sampling import resize_maps
from engine.rendering.tensor_ops import blur_binomial

_LAYER_CLASSES: tuple[Callable[[Head, int], AttributeLayer], ...] = (
    GrayHairLayer,
    HairlineLayer,
    BeardLayer,
    GroomingLayer,
    GlassesLayer,
)
_MAX_SCALE = 4


class AttributeEditor:
    def __init__(self, head: Head) -> None:
        self.head = head
        self._layers_by_scale: dict[int, list[AttributeLayer]] = {}

    def restrict_to_skin(self, edit: Edit) -> Edit:
        """Return `edit` without its tones on hair, hats, clothes and other people."""
        mask = self._skin_mask
        return replace(
            edit,
            tones=edit.tones * resize_maps(mask, edit.tones.shape[2:]),
            detail_gain=edit.detail_gain * mask,
        )

    def create_skin_detail(self, edit: Edit, change: AttributeChange, scale: int) -> list[Overlay]:
        ages = change.from_age, change.to_age
        overlay = create_skin_detail(self.head, edit.detail_gain, ages, scale)
        return [overlay] if overlay else []

    def apply_change(
        self, edit: Edit, change: AttributeChange, scale: int
    ) -> tuple[Edit, list[Overlay]]:
        """Return `edit` with the layers' flows added, and their overlays."""
        overlays: list[Overlay] = []
        for layer in self._get_layers(scale):
            output = layer.render_change(change)
            overlays += output.overlays
            if output.flow is not None:
                edit = replace(edit, flow=edit.flow + output.flow)
        return edit, overlays

    @cached_property
    def _skin_mask(self) -> Tensor:
        # The low threshold dilates the mask, so that the edit reaches the face's outline.
        mask = blur_binomial((2.5 * self.head.skin_mask - 0.25).clamp(0, 1))
        return resample_maps(mask, FRAME_BOX)

    def _get_layers(self, scale: int) -> list[AttributeLayer]:
        if scale not in self._layers_by_scale:
            self._layers_by_scale[scale] = [create(self.head, scale) for create in _LAYER_CLASSES]
        return self._layers_by_scale[scale]


def select_overlay_scale(subject: Subject, canvas: Canvas) -> int:
    """Return the overlays' pixels per frame pixel: the canvas's or the photo's, if lower."""
    frame_px_per_px = max(map(get_affine_scale, (canvas.to_frame, subject.face.to_frame)))
    return min(max(round(1 / frame_px_per_px), 1), _MAX_SCALE)
