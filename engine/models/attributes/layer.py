"""The interface of the layers that each change one attribute of a head."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from torch import Tensor

from engine.attributes import AttributeChange
from engine.models.attributes.head import Head
from engine.rendering.overlay import Overlay


@dataclass(frozen=True, eq=False)
class LayerOutput:
    overlays: tuple[Overlay, ...] = ()
    """Applied in order to the unwarped photo, after the aging edit's tones."""
    flow: Tensor | None = None
    """Added to `Edit.flow`."""


class AttributeLayer(ABC):
    """Exists for one head and scale, and lazily caches whatever does not depend on the change."""

    def __init__(self, head: Head, scale: int) -> None:
        """`scale` is the number of overlay pixels per frame pixel, from 1 to 4."""
        self.head = head
        self.scale = scale

    @abstractmethod
    def render_change(self, change: AttributeChange) -> LayerOutput:
        """Return this layer's part of `change`. It is empty if the layer has nothing to do."""
