"""An image view with zoom, pan and a fixed caption band. Views can share one zoom state."""

from typing import override

from PySide6.QtCore import QObject, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView

from gui.theme import ACCENT_COLOR, CANVAS_COLOR, CANVAS_TEXT_COLOR
from gui.widgets.image_item import ImageItem

ARROW_KEY_DIRECTIONS: dict[int, QPointF] = {
    Qt.Key.Key_Left: QPointF(-1, 0),
    Qt.Key.Key_Right: QPointF(1, 0),
    Qt.Key.Key_Up: QPointF(0, -1),
    Qt.Key.Key_Down: QPointF(0, 1),
}
MAX_ZOOM = 40
_KEY_ZOOM_FACTORS = {"+": 1.3, "=": 1.3, "-": 1 / 1.3, "0": 0}  # Zoom 0 is clamped to 1.
_WHEEL_ZOOM_BASE = 1.0015  # Per eighth of a degree; a typical wheel notch is 120 of them.
_KEY_PAN_PX = 40
_CAPTION_HEIGHT_PX = 42
_HINT_MARGIN_PX = 30


class ZoomState(QObject):
    """A zoom factor and a center that do not depend on image resolution or view size."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.zoom = 1.0
        """1 fits the image to the view."""
        self.center = QPointF(0.5, 0.5)
        """The point at the center of the view, in fractions of the image's width and height."""

    def set_zoom(self, zoom: float = 1.0, center: QPointF | None = None) -> None:
        """Clamp and store `zoom` and `center`. The defaults fit the image to the view."""
        if center is None:
            center = QPointF(0.5, 0.5)
        self.zoom = min(max(zoom, 1), MAX_ZOOM)
        # The margin centers the image at zoom 1, and lets its edges approach the center above 1.
        margin = 0.5 / self.zoom**2
        x, y = (min(max(fraction, margin), 1 - margin) for fraction in (center.x(), center.y()))
        self.center = QPointF(x, y)
        self.changed.emit()


class ZoomView(QGraphicsView):
    """Shows one image. The view transform is derived from `zoom_state` alone."""

    def __init__(self, accessible_name: str, zoom_state: ZoomState | None = None) -> None:
        super().__init__()
        self.setObjectName("canvas")  # Selects a rule in resources/style.qss.
        self.setAccessibleName(accessible_name)
        self.setToolTip(self.tr("Scroll, or press + and -, to zoom. Double-click to fit."))
        self.setMinimumSize(160, 160)
        self.setAcceptDrops(False)  # The main window handles dropped files.
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.NoAnchor)
        self.setBackgroundBrush(CANVAS_COLOR)
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        # A partial update would scroll the caption band together with the scene.
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

        self.setScene(QGraphicsScene(self))
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self._image_item = ImageItem()
        self.scene().addItem(self._image_item)

        self.title = ""
        self.caption = ""
        self.hint = ""
        self.zoom_state = zoom_state or ZoomState()
        self.zoom_state.changed.connect(self._update_transform)

    @property
    def image(self) -> QImage | None:
        return self._image_item.image

    def set_image(
        self, image: QImage | None, title: str = "", caption: str = "", hint: str = ""
    ) -> None:
        """Show `image`, or `hint` if it is None. An empty `title` hides the caption band."""
        is_text_unchanged = (title, caption, hint) == (self.title, self.caption, self.hint)
        if image is self.image and is_text_unchanged:
            return
        self.title = title
        self.caption = caption
        self.hint = hint
        self._image_item.set_image(image)
        self._image_item.setRect(self._get_image_scene_rect())
        self._update_transform()
        self.viewport().update()

    def get_image_area(self) -> QRectF:
        """Return the part of the viewport above the caption band."""
        caption_height = _CAPTION_HEIGHT_PX if self.title else 0
        return QRectF(self.viewport().rect()).adjusted(0, 0, 0, -caption_height)

    def get_image_rect(self) -> QRectF:
        """Return the bounds of the zoomed image in viewport coordinates."""
        return self.viewportTransform().mapRect(self._image_item.rect())

    def _get_image_scene_rect(self) -> QRectF:
        """Return the bounds of the image in scene coordinates; empty if there is no image."""
        return QRectF() if self.image is None else QRectF(self.image.rect())

    def _map_to_scene(self, position: QPointF) -> QPointF:
        """Return `position` in scene coordinates. Unlike `mapToScene`, this does not round."""
        inverse, _ = self.viewportTransform().inverted()
        return inverse.map(position)

    def _update_transform(self) -> None:
        bounds = self._image_item.rect()
        area = self.get_image_area()
        if not (bounds.isEmpty() or area.isEmpty()):
            fit_scale = min(area.width() / bounds.width(), area.height() / bounds.height())
            scale = fit_scale * self.zoom_state.zoom
            center = self.zoom_state.center
            offset = QPointF(center.x() * bounds.width(), center.y() * bounds.height())
            origin = area.center() - (bounds.topLeft() + offset) * scale
            self.setTransform(QTransform(scale, 0, 0, scale, origin.x(), origin.y()))
            # Scroll positions are integers, so the transform holds the translation and they stay
            # at 0. The padding gives ScrollHandDrag a scroll range; ZoomState limits the pan.
            padding = 2 * max(self.width(), self.height()) / scale
            self.setSceneRect(bounds.adjusted(-padding, -padding, padding, padding))
            self.horizontalScrollBar().setValue(0)
            self.verticalScrollBar().setValue(0)
        self._update_overlay()

    def _update_overlay(self) -> None:
        """Update a subclass's scene items. Called when the image or the transform changes."""

    def _pan_and_zoom(self, offset_px: QPointF, zoom_factor: float = 1.0) -> None:
        """Move the center by `offset_px` viewport pixels, then multiply the zoom."""
        if self.image is not None:
            size = self.get_image_rect().size()
            offset = QPointF(offset_px.x() / size.width(), offset_px.y() / size.height())
            state = self.zoom_state
            state.set_zoom(state.zoom * zoom_factor, state.center + offset)

    @override
    def sizeHint(self) -> QSize:
        return self.minimumSize()  # QGraphicsView's hint would grow with the zoom.

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._update_transform()

    @override
    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        viewport_rect = self.viewport().rect()
        painter.save()
        painter.resetTransform()
        painter.setPen(CANVAS_TEXT_COLOR)
        if self.image is None:
            hint_rect = viewport_rect.adjusted(_HINT_MARGIN_PX, 0, -_HINT_MARGIN_PX, 0)
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(hint_rect, flags, self.hint)
        elif self.title:
            band = viewport_rect.adjusted(0, viewport_rect.height() - _CAPTION_HEIGHT_PX, 0, 0)
            painter.fillRect(band, Qt.GlobalColor.black)
            _draw_caption_line(painter, band.adjusted(0, 4, 0, 0), self.title, 14, is_bold=True)
            _draw_caption_line(painter, band.adjusted(0, 22, 0, 0), self.caption, 11, is_bold=False)
        if self.hasFocus():
            painter.setPen(ACCENT_COLOR)
            painter.drawRect(viewport_rect.adjusted(0, 0, -1, -1))
        painter.restore()

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        factor = min(_WHEEL_ZOOM_BASE ** event.angleDelta().y(), MAX_ZOOM / self.zoom_state.zoom)
        # This offset keeps the image point under the cursor stationary.
        cursor_offset = event.position() - self.get_image_area().center()
        self._pan_and_zoom(cursor_offset * (1 - 1 / factor), factor)

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        # The drag mode lasts until the release, because its hand cursor is imprecise for clicks.
        if self.zoom_state.zoom > 1:
            self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        super().mousePressEvent(_convert_to_left_button(event))
        event.accept()

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(_convert_to_left_button(event))
        scroll = QPointF(self.horizontalScrollBar().value(), self.verticalScrollBar().value())
        if not scroll.isNull():
            self._pan_and_zoom(scroll)

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(_convert_to_left_button(event))
        self.setDragMode(QGraphicsView.DragMode.NoDrag)

    @override
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.zoom_state.set_zoom()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.text() in _KEY_ZOOM_FACTORS:
            self._pan_and_zoom(QPointF(), _KEY_ZOOM_FACTORS[event.text()])
        elif event.key() in ARROW_KEY_DIRECTIONS:
            self._pan_and_zoom(ARROW_KEY_DIRECTIONS[event.key()] * _KEY_PAN_PX)
        else:
            event.ignore()  # QGraphicsView would scroll on Page Up and Page Down.


def _convert_to_left_button(event: QMouseEvent) -> QMouseEvent:
    """Return `event` with any button replaced by the left, the only one that drags in a scene."""
    left = Qt.MouseButton.LeftButton
    return QMouseEvent(
        event.type(),
        event.position(),
        event.globalPosition(),
        left if event.button().value else event.button(),
        left if event.buttons().value else event.buttons(),
        event.modifiers(),
    )


def _draw_caption_line(
    painter: QPainter, rect: QRect, text: str, font_size_px: int, *, is_bold: bool
) -> None:
    font = painter.font()
    font.setPixelSize(font_size_px)
    font.setBold(is_bold)
    painter.setFont(font)
    elided_text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, rect.width())
    painter.drawText(rect, Qt.AlignmentFlag.AlignHCenter, elided_text)
