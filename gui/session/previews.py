"""Preview rendering: a draft after each edit, then full resolution after a debounce interval."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Literal

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from engine.attributes import AttributeChange
from engine.faces.quality import get_photo_warnings
from engine.faces.subject import Subject
from engine.render_parameters import RenderParameters
from engine.rendering.framing import Canvas, Framing, create_framed_canvas, render_original
from engine.retouching.compositor import apply_retouching
from engine.retouching.layers import RetouchLayers
from engine.retouching.strokes import Tool
from engine.templates.parameters import Template
from gui.session.session import Session
from gui.workers.context import WorkerContext
from gui.workers.draft_prefetching import prefetch_drafts
from gui.workers.images import convert_to_qimage
from gui.workers.task import Priority, Task, create_single_step
lazy from engine.pipeline.studio_warnings import get_studio_warnings

type _Quality = Literal["draft", "exact"]

_MAX_SIDE_PX: dict[_Quality, int] = {"draft": 320, "exact": 3000}  # No portrait exceeds 3000 px.
_DEBOUNCE_MS = 120
_RESULT_CHANNEL = "preview"
_ORIGINAL_CHANNEL = "original"
_PREFETCH_CHANNEL = "prefetch"


@dataclass(frozen=True)
class Preview:
    parameters: RenderParameters
    image: QImage
    is_exact: bool
    """True if `image` has the pixels that an export would have, and False for a draft."""
    attribute_change: AttributeChange
    layers: RetouchLayers
    """`image` before its retouching."""
    mouth_warnings: list[str]


class PreviewRenderer(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.original: QImage | None = None
        self.result: Preview | None = None
        self.photo_warnings: list[str] = []
        self.error_message = ""
        self._canvas_key: tuple[Subject | None, Framing, Template | None] | None = None
        self._view_key: object = None
        self._active_tools: set[Tool] = set()
        self._get_canvas: Callable[[int], Canvas] | None = None
        self._requested_parameters: RenderParameters | None = None
        self._pending_quality: _Quality | None = None
        self._is_scrub_frame = False
        """True if the latest request was a draft for the moving timeline."""
        self._prefetch_key: object = None
        self._debounce_timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(lambda: self._request_result("exact"))
        session.changed.connect(self._schedule_rendering)

    def is_drafting(self) -> bool:
        return self._pending_quality == "draft"

    def has_exact_result(self) -> bool:
        """Return whether `result` is the exact image for the session's current parameters."""
        return (
            self.result is not None
            and self.result.is_exact
            and self.result.parameters == self._session.state.resolved.parameters
        )

    def set_active_tool(self, tool: Tool | None) -> None:
        """Make exact results include the layer that `tool` reveals, before its first stroke."""
        self._active_tools = {tool} if tool else set()
        self._schedule_rendering()

    def _schedule_rendering(self) -> None:
        session = self._session
        canvas_key = (session.subject, session.controls.framing, session.controls.template)
        if canvas_key != self._canvas_key:
            self._canvas_key = canvas_key
            self._request_original()
        if session.photo_decoder.previous_photo and self._get_view_key() == self._view_key:
            return  # The images remain until the source's new strokes are applied.
        parameters = session.state.resolved.parameters if session.subject else None
        if parameters is None:
            self._clear_result()
        elif self._is_drafting_earlier_frame(parameters):
            pass  # If each frame canceled the previous one, none would be displayed.
        elif self._pending_quality and _has_same_layers(parameters, self._requested_parameters):
            pass  # Likewise, and the next request reuses the pending layers.
        elif layers := self._get_reusable_layers(parameters):
            # No draft is shown, because it would be blurred when zoomed in.
            is_complete = self.has_exact_result() and layers.has_brush_images(self._active_tools)
            if self._pending_quality or not is_complete:
                self._request_result("exact")
        elif self._is_scrub_frame and not session.is_scrubbing:
            self._request_result("exact")  # The timeline was released, so no edit follows.
        elif parameters != self._requested_parameters:
            self._request_result("draft")
        elif not (self.error_message or session.is_scrubbing or session.photo_decoder.is_brushing):
            self._debounce_timer.start()

    def _is_drafting_earlier_frame(self, parameters: RenderParameters) -> bool:
        """Return whether the pending draft differs from `parameters` at most in slider values."""
        pending = self._requested_parameters
        if not (self.is_drafting() and pending):
            return False
        may_lag = self._session.is_scrubbing or self._is_scrub_frame
        return parameters == replace(
            pending,
            to_age=parameters.to_age if may_lag else pending.to_age,
            body_weight=parameters.body_weight,
            aging_strength=parameters.aging_strength,
            attributes=parameters.attributes,
            resemblance=parameters.resemblance,
            retouching=parameters.retouching,
        )

    def _get_reusable_layers(self, parameters: RenderParameters) -> RetouchLayers | None:
        result = self.result
        if result and result.is_exact and _has_same_layers(parameters, result.parameters):
            return result.layers
        return None

    def _get_view_key(self) -> object:
        """Return the inputs whose change blanks the views. Others replace the images in place."""
        session = self._session
        photo = session.state.photo
        return photo and (
            session.case_token,
            photo.file_digest,
            photo.preprocessing.remove_strokes(),
            photo.landmarks,
            session.controls.framing,
        )

    def _clear_result(self, placeholder: Preview | None = None) -> None:
        self._session.worker.cancel_channel(_RESULT_CHANNEL)
        self._session.worker.cancel_channel(_PREFETCH_CHANNEL)
        self._prefetch_key = None
        self._debounce_timer.stop()
        self.result = placeholder
        self.error_message = ""
        self._requested_parameters = None
        self._pending_quality = None
        self._is_scrub_frame = False
        self.changed.emit()

    def _request_original(self) -> None:
        subject = self._session.subject
        self._get_canvas = None
        view_key = self._get_view_key()
        has_photo = subject or self._session.photo_decoder.previous_photo
        if has_photo and view_key == self._view_key:
            self._clear_result(self.result and replace(self.result, is_exact=False))
        else:
            self.original = None
            self.photo_warnings = []
            self._clear_result()
        self._view_key = view_key
        self._session.worker.cancel_channel(_ORIGINAL_CHANNEL)
        if subject is None:
            return
        controls = self._session.controls
        get_canvas = cache(
            partial(create_framed_canvas, subject, controls.framing, template=controls.template)
        )
        self._get_canvas = get_canvas

        def render_framed_original(_context: WorkerContext) -> tuple[QImage, list[str]]:
            pixels = render_original(get_canvas(_MAX_SIDE_PX["exact"]))
            return convert_to_qimage(pixels), get_photo_warnings(subject)

        self._session.worker.submit_task(
            Task(
                create_single_step(render_framed_original),
                on_step=self._store_original,
                priority=Priority.PREVIEW,
                channel=_ORIGINAL_CHANNEL,
            )
        )

    def _store_original(self, image_and_warnings: tuple[QImage, list[str]]) -> None:
        self.original, self.photo_warnings = image_and_warnings
        self.changed.emit()

    def _request_result(self, quality: _Quality) -> None:
        subject = self._session.subject
        parameters = self._session.state.resolved.parameters
        get_canvas = self._get_canvas
        if not (subject and parameters and get_canvas):
            return
        session = self._session
        is_scrub_frame = session.is_scrubbing and quality == "draft"
        tools = self._active_tools
        cached_layers = self._get_reusable_layers(parameters) if quality == "exact" else None
        qualities = [quality]
        is_editing = session.is_scrubbing or session.photo_decoder.is_brushing
        if quality == "draft" and not (self._requested_parameters or is_editing):
            # The first draft has no debounce interval. Between two tasks, thumbnails would run.
            qualities.append("exact")

        def render_preview(context: WorkerContext, quality: _Quality) -> Preview:
            is_exact = quality == "exact"
            layers = context.pipeline.render_layers(
                subject,
                parameters,
                get_canvas(_MAX_SIDE_PX[quality]),
                tools if is_exact else (),
                is_draft=is_scrub_frame,
                cached_layers=cached_layers,
            )
            attribute_change = context.pipeline.resolve_attributes(subject, parameters)
            image = convert_to_qimage(apply_retouching(layers, parameters.retouching))
            mouth_warnings = context.pipeline.run_on_subject(
                subject, lambda cache: get_studio_warnings(cache, parameters)
            )
            return Preview(parameters, image, is_exact, attribute_change, layers, mouth_warnings)

        def store_preview(preview: Preview) -> None:
            has_next_step = qualities[-1] == "exact" and not preview.is_exact
            self._store_result(preview, pending_quality="exact" if has_next_step else None)

        self._debounce_timer.stop()
        self._requested_parameters = parameters
        self._pending_quality = quality
        self._is_scrub_frame = is_scrub_frame
        session.worker.submit_task(
            Task(
                lambda context: (render_preview(context, each) for each in qualities),
                on_step=store_preview,
                on_failure=lambda message: self._store_result(None, message),
                priority=Priority.NORMAL if quality == "exact" else Priority.PREVIEW,
                channel=_RESULT_CHANNEL,
            )
        )

    def _store_result(
        self,
        preview: Preview | None,
        error_message: str = "",
        pending_quality: _Quality | None = None,
    ) -> None:
        self.result = preview
        self.error_message = error_message
        self._pending_quality = pending_quality
        self._schedule_rendering()
        if preview and self.has_exact_result():
            self._request_prefetch(preview.parameters)
        self.changed.emit()

    def _request_prefetch(self, parameters: RenderParameters) -> None:
        key = parameters.model, parameters.from_age, parameters.sex
        if key == self._prefetch_key or not (self._session.subject and self._get_canvas):
            return
        self._prefetch_key = key
        get_canvas = partial(self._get_canvas, _MAX_SIDE_PX["draft"])
        steps = partial(prefetch_drafts, self._session.subject, parameters, get_canvas)
        task = Task(steps, priority=Priority.BACKGROUND, channel=_PREFETCH_CHANNEL)
        self._session.worker.submit_task(task)


def _has_same_layers(parameters: RenderParameters, other: RenderParameters | None) -> bool:
    """Return whether the two differ at most in their retouching."""
    return other is not None and parameters == replace(other, retouching=parameters.retouching)
