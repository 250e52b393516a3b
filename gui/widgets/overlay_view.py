"""A view that blends a second image over the first."""

from typing import override

from PySide6.QtGui import QImage

from gui.widgets.image_item import ImageItem
from gui.widgets.zoom_view import ZoomState, ZoomView


class OverlayView(ZoomView):
    def __init__(self, accessible_name: str, zoom_state: ZoomState) -> None:
        super().__init__(accessible_name, zoom_state)
        self._top_item = ImageItem()
        self.scene().addItem(self._top_item)

    def set_top_image(self, image: QImage | None, opacity: float) -> None:
        """Stretch `image` over the view's own image, with `opacity` from 0 to 1."""
        self._top_item.set_image(image)
        self._top_item.setOpacity(opacity)

    @override
    def _update_overlay(self) -> None:
        self._top_item.setRect(self._image_item.rect())
