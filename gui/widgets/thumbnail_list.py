"""A list of captioned thumbnails, which the worker thread loads."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPainter, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from gui.theme import CANVAS_COLOR
from gui.widgets.factories import set_plain_tooltip
from gui.workers.task import Priority, Task, create_single_step
from gui.workers.thread import WorkerThread


@dataclass(frozen=True)
class Thumbnail:
    caption: str
    tooltip: str
    image_key: Hashable
    """Identifies the image. `load_image` runs once for each key."""
    load_image: Callable[[], QImage] = field(compare=False)


class ThumbnailList(QListWidget):
    def __init__(self, worker: WorkerThread, accessible_name: str, icon_side_px: int) -> None:
        super().__init__()
        self._worker = worker
        self._thumbnails: list[Thumbnail] = []
        self._icons: dict[Hashable, QIcon] = {}
        self.setAccessibleName(accessible_name)
        self.setIconSize(QSize(icon_side_px, icon_side_px))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setUniformItemSizes(True)

    def set_grid_layout(self, cell_size: QSize) -> None:
        """Arrange the items in wrapped rows, each with its caption below its icon."""
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setGridSize(cell_size)

    def set_thumbnails(self, thumbnails: Sequence[Thumbnail], selected_index: int) -> None:
        """Show `thumbnails` and select `selected_index`, without emitting a signal."""
        with QSignalBlocker(self):
            if list(thumbnails) != self._thumbnails:
                self._thumbnails = list(thumbnails)
                self._request_icons()
                self._update_items()
            if selected_index != self.currentRow() or not self.selectedItems():
                self.setCurrentRow(selected_index)

    def _request_icons(self) -> None:
        loaders = {thumbnail.image_key: thumbnail.load_image for thumbnail in self._thumbnails}
        self._icons = {key: icon for key, icon in self._icons.items() if key in loaders}
        for key, load_image in loaders.items():
            if key not in self._icons:
                self._icons[key] = self._create_icon(QImage())
                self._submit_load(key, load_image)

    def _submit_load(self, key: Hashable, load_image: Callable[[], QImage]) -> None:
        task = Task(
            create_single_step(lambda _context: load_image()),
            on_step=partial(self._store_image, key),
            priority=Priority.TILES,
        )
        self._worker.submit_task(task)

    def _store_image(self, key: Hashable, image: QImage) -> None:
        if key in self._icons:
            self._icons[key] = self._create_icon(image)
            self._update_items()

    def _update_items(self) -> None:
        # Items are reused, which preserves the scroll position.
        while self.count() > len(self._thumbnails):
            self.takeItem(self.count() - 1)
        while self.count() < len(self._thumbnails):
            self.addItem(QListWidgetItem())
        for index, thumbnail in enumerate(self._thumbnails):
            item = self.item(index)
            item.setText(thumbnail.caption)
            item.setIcon(self._icons[thumbnail.image_key])
            if self.gridSize().isValid():
                item.setSizeHint(self.gridSize())
            set_plain_tooltip(item, thumbnail.tooltip)

    def _create_icon(self, image: QImage) -> QIcon:
        """Return `image` cropped to a square. A null `image` gives an empty square."""
        pixmap = QPixmap(self.iconSize() * self.devicePixelRatio())
        pixmap.fill(CANVAS_COLOR)
        if not image.isNull():
            scaled_image = image.scaled(
                pixmap.size(),
                Qt.AspectRatioMode.KeepAspectRatioByExpanding,
                Qt.TransformationMode.SmoothTransformation,
            )
            with QPainter(pixmap) as painter:
                painter.drawImage(
                    pixmap.rect().center() - scaled_image.rect().center(), scaled_image
                )
        icon = QIcon(pixmap)
        icon.addPixmap(pixmap, QIcon.Mode.Selected)  # Otherwise Qt tints the selected face blue.
        return icon
