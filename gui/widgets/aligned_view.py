"""A live preview of the aligned face crop that a model receives."""

from typing import override

from PySide6.QtGui import QPainter, QPaintEvent, QTransform
from PySide6.QtWidgets import QWidget

from engine.faces.alignment import FRAME_PX
from gui.theme import CANVAS_COLOR
from gui.widgets.face_editor import FaceEditor, get_photo_rect


class AlignedView(QWidget):
    def __init__(self, editor: FaceEditor) -> None:
        super().__init__()
        self._editor = editor
        self.setFixedSize(FRAME_PX, FRAME_PX)
        self.setAccessibleName(self.tr("The aligned face"))
        editor.landmarks_changed.connect(self.update)

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        loaded_photo = self._editor.loaded_photo
        face = self._editor.get_face()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), CANVAS_COLOR)
            if loaded_photo and face:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                # QTransform multiplies row vectors, so it takes the (2, 3) matrix transposed.
                painter.setTransform(QTransform(*face.to_frame.T.flatten().tolist()))
                painter.drawImage(get_photo_rect(loaded_photo), loaded_photo.preview)
