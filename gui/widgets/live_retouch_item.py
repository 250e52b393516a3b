"""A scene item that covers the result with a retouching that the worker has not yet rendered."""

from dataclasses import replace

import cv2
from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QTransform

from engine.retouching.compositor import RetouchCompositor
from engine.retouching.layers import RetouchLayers
from engine.retouching.parameters import Retouching
from gui.widgets.image_item import ImageItem
from gui.widgets.zoom_view import ZoomView
from gui.workers.images import convert_to_qimage

_MAX_MAGNIFICATION = 1.15  # Device pixels per pixel of the downscaled layers.


class LiveRetouchItem(ImageItem):
    """Renders only the visible region, at the screen's resolution.

    The cost of a frame therefore depends on the view's size and not on the photo's, and is low
    enough for the GUI thread, where it need not wait for a worker task.
    """

    def __init__(self, view: ZoomView) -> None:
        super().__init__()
        self._view = view
        view.scene().addItem(self)
        self.hide()
        self._layers: RetouchLayers | None = None
        self._factor = 1
        self._region = QRect()
        self._compositor: RetouchCompositor | None = None

    def show_retouching(self, layers: RetouchLayers, retouching: Retouching) -> None:
        """Show `layers`, whose pixels are the view's scene coordinates, with `retouching`."""
        view = self._view
        height, width = layers.image.shape[:2]
        device_scale = view.transform().m11() * view.devicePixelRatioF()
        factor = max(1, min(int(_MAX_MAGNIFICATION / device_scale), width, height))
        to_scene = QTransform.fromScale(factor, factor)
        to_layers, _ = (to_scene * view.viewportTransform()).inverted()
        region = to_layers.mapRect(view.get_image_area()).toAlignedRect().adjusted(-1, -1, 1, 1)
        region &= QRect(0, 0, width // factor, height // factor)
        if region.isEmpty():
            self.hide()
            return
        compositor = self._get_compositor(layers, factor, region)
        self.set_image(convert_to_qimage(compositor.render_image(retouching)))
        self.setRect(to_scene.mapRect(QRectF(region)))
        self.show()

    def release_layers(self) -> None:
        self.hide()
        self.set_image(None)
        self._layers = self._compositor = None

    def _get_compositor(
        self, layers: RetouchLayers, factor: int, region: QRect
    ) -> RetouchCompositor:
        compositor, previous = self._compositor, self._layers
        if not (compositor and previous and factor == self._factor) or (
            layers.image is not previous.image
            or layers.brush_images.keys() != previous.brush_images.keys()
        ):
            scaled_layers = layers.downscale(factor) if factor > 1 else layers
        elif layers is not previous:
            scaled_layers = replace(compositor.layers, raster=layers.raster)
        elif region != self._region:
            scaled_layers = compositor.layers
        else:
            return compositor
        rows = slice(region.top(), region.top() + region.height())
        columns = slice(region.left(), region.left() + region.width())
        # Bicubic sampling would double the time of a frame.
        self._compositor = RetouchCompositor(scaled_layers, (rows, columns), cv2.INTER_LINEAR)
        self._layers, self._factor, self._region = layers, factor, region
        return self._compositor
