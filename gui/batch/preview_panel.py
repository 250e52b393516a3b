"""The selected row's photo, its result or a preview of it, and its notes."""

from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from engine.arrays import FloatArray, ImageArray
from engine.batch.jobs import JobRow
from engine.errors import UserError
from engine.headline import format_headline
from engine.images.decoding import read_photo
from engine.images.label_band import add_label_band
from engine.languages import Languages
from engine.rendering.framing import Framing
from gui.batch.column_texts import localize_message
from gui.batch.face_picker import FacePicker
from gui.batch.row_status import RowStatus, get_page_key
from gui.widgets.factories import STRETCH, create_column, create_label, create_scroll_area
from gui.widgets.zoom_view import ZoomView
from gui.workers.context import WorkerContext
from gui.workers.images import convert_to_qimage, downscale_image
from gui.workers.task import Task
from gui.workers.thread import WorkerThread
lazy from engine.batch.subject_loader import SubjectLoader  # Imports torch.

_MAX_SIDE_PX = 1400
_DETAILS_HEIGHT_PX = 72


@dataclass(frozen=True)
class PreviewRequest:
    row: JobRow
    framing: Framing
    languages: Languages
    output_path: Path | None
    """The result of a row that is done."""
    is_renderable: bool


@dataclass(frozen=True)
class _SourcePreview:
    image: QImage
    boxes: list[FloatArray]


class PreviewPanel(QWidget):
    def __init__(self, parent: QWidget, worker: WorkerThread) -> None:
        super().__init__(parent)
        self._worker = worker
        self._request: PreviewRequest | None = None
        self.photo_view = FacePicker(self.tr("The row's photo"))
        self.result_view = ZoomView(self.tr("The row's result"))
        self.details_label = create_label(wrap=True)
        details_area = create_scroll_area(create_column(self.details_label, STRETCH))
        details_area.setFixedHeight(_DETAILS_HEIGHT_PX)
        layout = create_column(self.photo_view, self.result_view, details_area)
        layout.setStretch(0, 2)
        layout.setStretch(1, 3)
        self.setLayout(layout)
        self._clear_photo()

    def show_row(self, request: PreviewRequest | None, status: RowStatus | None) -> None:
        self.details_label.setText(status.details if status else "")
        previous_request, self._request = self._request, request
        if request == previous_request:
            return
        self._worker.cancel_channel(self)
        page_key = get_page_key(request.row) if request else None
        if not (previous_request and page_key == get_page_key(previous_request.row)):
            self._clear_photo()
        if not (request and page_key):
            self._clear_photo()
            return
        has_result = request.output_path or request.is_renderable
        hint = self.tr("Making a preview…") if has_result else self.tr("No preview yet")
        self.result_view.set_image(None, hint=hint)
        task = Task(
            partial(_load_previews, request),
            on_step=partial(self._show_preview, request),
            on_failure=lambda text: self.result_view.set_image(None, hint=localize_message(text)),
            channel=self,
        )
        self._worker.submit_task(task)

    def _clear_photo(self) -> None:
        self.photo_view.set_image(None, hint="" if self._request else self.tr("Select a row"))
        self.photo_view.set_faces((), None)
        self.result_view.set_image(None)
        for view in (self.photo_view, self.result_view):
            view.zoom_state.set_zoom()

    def _show_preview(self, request: PreviewRequest, preview: _SourcePreview | QImage) -> None:
        if isinstance(preview, QImage):
            self.result_view.set_image(preview)
            return
        face_number = None
        with suppress(UserError):
            face_number = request.row.parse_integer("face")
        is_choice_needed = len(preview.boxes) > 1 or face_number is not None
        self.photo_view.set_image(preview.image)
        self.photo_view.set_faces(preview.boxes if is_choice_needed else (), face_number)


def _load_previews(
    request: PreviewRequest, context: WorkerContext
) -> Generator[_SourcePreview | QImage]:
    """Yield the photo and the result, the quicker first. No file is written."""
    if request.output_path:
        yield _convert_for_display(read_photo(request.output_path))
    row = request.row
    loader = SubjectLoader(context.detector, request.framing)
    photo, faces = loader.load_faces(row.photo_path, row.parse_integer("page"))
    size = photo.pixels.shape[1::-1]
    yield _SourcePreview(_convert_for_display(photo.pixels), [face.box / size for face in faces])
    if request.is_renderable and not request.output_path:
        job = row.parse_job(date.today())
        image = loader.load_job_subject(row, job).render_job(job, context.pipeline)
        is_internal = job.parameters.presentation is not None
        headline = format_headline(job.parameters, request.languages)
        image = add_label_band(
            image, headline, is_internal=is_internal, languages=request.languages
        )
        yield _convert_for_display(image)


def _convert_for_display(pixels: ImageArray) -> QImage:
    return convert_to_qimage(downscale_image(pixels, _MAX_SIDE_PX))
