"""An event filter that lets one widget, instead of the main window, receive dropped photos."""

from collections.abc import Callable
from pathlib import Path
from typing import override

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget

from engine.images.decoding import PHOTO_SUFFIXES
from gui.widgets.dropped_paths import get_dropped_paths


class PhotoDropFilter(QObject):
    def __init__(self, widget: QWidget, on_drop: Callable[[Path], object]) -> None:
        """`on_drop` is called for each photo. Other files propagate to the parent of `widget`."""
        super().__init__(widget)
        self._on_drop = on_drop
        widget.setAcceptDrops(True)
        widget.installEventFilter(self)

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):  # Drag enter and drag move events are subclasses.
            return False
        paths = get_dropped_paths(event)
        if not (paths and all(path.suffix.lower() in PHOTO_SUFFIXES for path in paths)):
            return False
        event.acceptProposedAction()
        if event.type() == QEvent.Type.Drop:
            for path in paths:
                self._on_drop(path)
        return True
