"""A scene item that draws a QImage, with area averaging when it is downscaled."""

from typing import override

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QGraphicsItem, QGraphicsRectItem, QStyleOptionGraphicsItem, QWidget

# Below this scale, QPainter's bilinear filter skips source pixels and aliases.
_AREA_AVERAGING_MAX_SCALE = 0.7


class ImageItem(QGraphicsRectItem):
    """Stretches an image of any resolution over `rect()`."""

    def __init__(self, parent: QGraphicsItem | None = None) -> None:
        super().__init__(parent)
        self.setPen(Qt.PenStyle.NoPen)
        self.image: QImage | None = None
        self._downscaled_image: QImage | None = None

    def set_image(self, image: QImage | None) -> None:
        if image is not self.image:
            self.image = image
            self._downscaled_image = None
            self.update()

    @override
    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        if self.image is not None:
            device_size = painter.deviceTransform().mapRect(self.rect()).size().toSize()
            painter.drawImage(self.rect(), self._downscale_image(self.image, device_size))

    def _downscale_image(self, image: QImage, size: QSize) -> QImage:
        """Return `image` area-averaged to `size`, or unchanged if bilinear filtering suffices."""
        if size.width() >= _AREA_AVERAGING_MAX_SCALE * image.width():
            return image
        if self._downscaled_image is None or self._downscaled_image.size() != size:
            smooth = Qt.TransformationMode.SmoothTransformation
            self._downscaled_image = image.scaled(size, mode=smooth)
        return self._downscaled_image
