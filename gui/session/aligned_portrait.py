"""Background rendering of one side of the comparison with a relative."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from engine.faces.reference import FaceReference
from engine.faces.subject import Subject
from engine.io.hashing import FileContents
from engine.render_parameters import RenderParameters
from gui.session.session import Session
from gui.workers.context import WorkerContext
from gui.workers.images import convert_to_qimage, decode_stored_image
from gui.workers.task import Task, create_single_step
lazy from engine.pipeline.comparison import render_aligned_portrait

_EYE_DISTANCE_PX = 200


@dataclass(frozen=True)
class PortraitRequest:
    source: Subject | FaceReference | str
    """A str is the digest of a stored image, which is shown whole and unaligned."""
    parameters: RenderParameters | None
    """None requests the unmodified photo."""
    title: str
    caption: str


class AlignedPortrait(QObject):
    """Holds the last rendered image, and the request whose title and caption describe it."""

    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._request: PortraitRequest | None = None
        self._is_rendering = False
        self.rendered_request: PortraitRequest | None = None
        self.image: QImage | None = None
        self.error_message = ""

    def is_current(self) -> bool:
        return self.image is not None and self.rendered_request == self._request

    def set_request(self, request: PortraitRequest | None) -> None:
        """Render `request`. The previous image remains meanwhile if it has the same source."""
        previous = self._request
        if request == previous:
            return
        self._request = request
        if not (request and previous and request.source == previous.source):
            self._session.worker.cancel_channel(self)
            self._store_image(None, None)
        elif not self._is_rendering:  # If each slider step canceled the last, none would finish.
            self._submit_request()

    def _submit_request(self) -> None:
        request, rendered = self._request, self.rendered_request
        if request is None:
            return
        if rendered and rendered.parameters == request.parameters:  # Only the labels differ.
            self._store_image(request, self.image)
            return
        task = Task(
            create_single_step(partial(_render_portrait, request, self._session.files)),
            on_step=partial(self._store_image, request),
            on_failure=partial(self._store_image, request, None),
            channel=self,
        )
        self._is_rendering = True
        self._session.worker.submit_task(task)

    def _store_image(
        self, request: PortraitRequest | None, image: QImage | None, error_message: str = ""
    ) -> None:
        """Store the outcome of `request`, then submit the latest request if it differs."""
        self._is_rendering = False
        self.image = image
        self.rendered_request = None if image is None else request
        self.error_message = error_message
        if request != self._request:
            self._submit_request()
        self.changed.emit()


def _render_portrait(
    request: PortraitRequest, files: FileContents, context: WorkerContext
) -> QImage:
    source = request.source
    if isinstance(source, str):
        return decode_stored_image(files[source])
    subject = source if isinstance(source, Subject) else source.load_subject(files)
    return convert_to_qimage(
        render_aligned_portrait(context.pipeline, subject, request.parameters, _EYE_DISTANCE_PX)
    )
