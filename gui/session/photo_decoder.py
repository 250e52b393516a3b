"""Background decoding of the current photo, and the `Subject` that is built from it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from engine.cases.case import Photo
from engine.faces.face import Points, create_validated_face, get_landmark_points
from engine.faces.subject import Subject
from engine.io.hashing import FileContents
from gui.workers.photo_loading import (
    LoadedPhoto,
    PhotoKey,
    get_photo_key,
    load_photo,
    retouch_photo,
)
from gui.workers.task import Task, create_single_step

DECODE_CHANNEL = "decode"


class PhotoDecoder(QObject):
    """Caches the pixels and detected faces of one photo."""

    photo_decoded = Signal()

    def __init__(self, submit_task: Callable[[Task], None], parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._submit_task = submit_task
        self.loaded_photo: LoadedPhoto | None = None
        self.previous_photo: LoadedPhoto | None = None
        """The photo with an earlier retouching, while `loaded_photo` is pending.

        Views may keep showing it, but nothing may be exported or pinned from it.
        """
        self.is_brushing = False
        """True while a source brush is selected. Previews then stay drafts, because the next
        stroke would have to wait for an exact one."""
        self.subject: Subject | None = None
        self._subject_landmarks: Points | None = None
        self._pending_key: PhotoKey | None = None

    def reset_cache(self, loaded_photo: LoadedPhoto | None) -> None:
        """Replace the cached photo with `loaded_photo`, and clear the subject."""
        self.loaded_photo = loaded_photo
        self.previous_photo = None
        self.subject = None
        self._pending_key = None

    def request_photo(self, photo: Photo | None, files: FileContents) -> None:
        """Evict any other photo, and start decoding `photo` unless it is cached or pending."""
        if photo is None:
            self.reset_cache(None)
            return
        key = get_photo_key(photo)
        if key == (self.loaded_photo.key if self.loaded_photo else self._pending_key):
            return
        previous = self.loaded_photo or self.previous_photo
        self.reset_cache(None)
        self._pending_key = key
        if previous and _remove_retouching(previous.key) == _remove_retouching(key):
            self.previous_photo = previous
            title = self.tr("Retouching the photo")
            load = partial(retouch_photo, previous=previous, preprocessing=photo.preprocessing)
        else:
            title = self.tr("Reading the photo")
            load = partial(load_photo, photo=photo, content=files[photo.file_digest])
        self._submit_task(
            Task(
                create_single_step(load),
                on_step=self._store_decoded_photo,
                channel=DECODE_CHANNEL,
                title=title,
            )
        )

    def get_single_face_landmarks(self) -> Points | None:
        """Return the landmarks of the cached photo's face, if it has exactly one."""
        if self.loaded_photo and len(self.loaded_photo.faces) == 1:
            return get_landmark_points(self.loaded_photo.faces[0])
        return None

    def update_subject(self, landmarks: Points | None, files: FileContents) -> None:
        """Rebuild the subject only if `landmarks` changed: caches are keyed by its identity."""
        if landmarks is None or self.loaded_photo is None:
            self.subject = None
        elif self.subject is None or landmarks != self._subject_landmarks:
            face = create_validated_face(landmarks)
            self.subject = Subject(self.loaded_photo.pixels, face, self.loaded_photo.faces, files)
        self._subject_landmarks = landmarks

    def _store_decoded_photo(self, loaded_photo: LoadedPhoto) -> None:
        if loaded_photo.key == self._pending_key:
            self.reset_cache(loaded_photo)
            self.photo_decoded.emit()


def _remove_retouching(key: PhotoKey) -> PhotoKey:
    file_digest, preprocessing = key
    return file_digest, preprocessing.remove_retouching()
