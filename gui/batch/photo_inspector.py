"""Finding the faces and the thumbnail of each photo that the batch table shows."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from engine.faces.alignment import align_face
from engine.faces.face import Face
from gui.workers.context import WorkerContext
from gui.workers.images import convert_to_qimage
from gui.workers.task import Priority, Task, create_single_step
from gui.workers.thread import WorkerThread
lazy from engine.batch.subject_loader import SubjectLoader  # Imports torch.

_THUMBNAIL_PX = 64

type PageKey = tuple[Path, int | None]
"""A photo, and its page if the row gives one."""


@dataclass(frozen=True)
class Inspection:
    faces: tuple[Face, ...] = ()
    thumbnail: QImage | None = None
    error_message: str = ""


class PhotoInspector(QObject):
    """Inspects a photo when it is first requested, so a long list costs only its visible rows."""

    inspected = Signal()

    def __init__(self, parent: QObject, worker: WorkerThread) -> None:
        super().__init__(parent)
        self._worker = worker
        self._inspections: dict[PageKey, Inspection | None] = {}
        self._pending_keys: list[PageKey] = []
        self._is_busy = False

    def request_inspection(self, key: PageKey) -> Inspection | None:
        """Return the inspection, or None and emit `inspected` when it is ready."""
        if key not in self._inspections:
            self._inspections[key] = None
            self._pending_keys.append(key)
            self._submit_next_task()
        return self._inspections[key]

    def cancel_requests(self) -> None:
        """Drop the queue. The rows that are still visible request again when they are painted."""
        for key in self._pending_keys:
            del self._inspections[key]
        self._pending_keys = []

    def discard_problems(self) -> None:
        """Forget each photo that has not exactly one face, since the user may have replaced it."""
        self._inspections = {
            key: inspection
            for key, inspection in self._inspections.items()
            if inspection is None or len(inspection.faces) == 1
        }

    def _submit_next_task(self) -> None:
        if self._is_busy or not self._pending_keys:
            return
        self._is_busy = True
        key = self._pending_keys.pop(0)
        task = Task(
            create_single_step(partial(_inspect_photo, key)),
            on_step=partial(self._store_inspection, key),
            on_failure=lambda text: self._store_inspection(key, Inspection(error_message=text)),
            priority=Priority.TILES,
        )
        self._worker.submit_task(task)

    def _store_inspection(self, key: PageKey, inspection: Inspection) -> None:
        self._inspections[key] = inspection
        self._is_busy = False
        self._submit_next_task()
        self.inspected.emit()


def _inspect_photo(key: PageKey, context: WorkerContext) -> Inspection:
    photo, faces = SubjectLoader(context.detector, "portrait").load_faces(*key)
    if len(faces) == 1:
        square = align_face(photo.pixels, faces[0].to_frame).pixels
    else:
        height, width = photo.pixels.shape[:2]
        side = min(height, width)
        square = photo.pixels[(height - side) // 2 :, (width - side) // 2 :][:side, :side]
    thumbnail = cv2.resize(square, (_THUMBNAIL_PX, _THUMBNAIL_PX), interpolation=cv2.INTER_AREA)
    return Inspection(tuple(faces), convert_to_qimage(thumbnail))
