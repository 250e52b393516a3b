"""Export of images, videos and documents. Each task captures the state when it is submitted."""

from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from engine.age_estimates import Age
from engine.cases.case import Case, Pin
from engine.cases.pin_names import identify_pin
from engine.cases.pins import decode_pin_images
from engine.cases.publishing import (
    has_unblurred_face,
    shows_hidden_content,
    validate_blurring,
    validate_facts,
)
from engine.errors import UserError
from engine.headline import format_headline
from engine.images.encoding import build_xmp_packet, encode_image
from engine.images.label_band import add_label_band
from engine.io.atomic_write import open_atomic
from engine.io.hashing import hash_file
from gui.documents.poster import encode_poster
from gui.documents.poster_content import build_poster_content
from gui.documents.report import encode_report
from gui.session.age_span import get_default_span
from gui.session.session import Session
from gui.workers.context import WorkerContext
from gui.workers.result_export import ResultExport
from gui.workers.task import Priority, Task, TaskSteps, create_single_step
lazy from engine.images.psd import encode_psd


class ExportController(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def export_image(self, path: Path) -> None:
        self._submit_file_export(path, self._capture_result(path).encode_image)

    def export_comparison(self, path: Path) -> None:
        self._submit_file_export(path, self._capture_result(path).encode_comparison)

    def export_age_grid(self, path: Path) -> None:
        export = self._capture_result(path)
        models = self._session.model_catalog.get_aging_models(export.parameters.from_age)
        self._submit_file_export(path, partial(export.encode_age_grid, models))

    def export_video(self, path: Path, span: tuple[int, int] | None = None) -> None:
        """Export one frame for each year of `span`, by default from the photo's age to today's."""
        export = self._capture_result(path)
        first_age, last_age = span or get_default_span(self._session)
        step = 1 if last_age >= first_age else -1
        # Today's age keeps its "about", as it does on a picture.
        current_age = self._session.state.resolved.ages.current_age
        ages = [
            current_age if current_age and current_age.years == years else Age(years)
            for years in range(first_age, last_age + step, step)
        ]
        task = self._create_export_task(path, partial(export.write_video, ages))
        self._session.worker.submit_task(
            replace(task, priority=Priority.BACKGROUND, step_count=len(ages))
        )

    def export_pin(self, pin: Pin, path: Path) -> None:
        self._submit_pin_export(pin, path, is_layered=False)

    def export_psd(self, pin: Pin, path: Path) -> None:
        self._submit_pin_export(pin, path, is_layered=True)

    def export_report(self, pin: Pin, path: Path) -> None:
        case = self._session.case
        files = dict(self._session.files)

        def encode_pin_report(context: WorkerContext) -> bytes:
            omit_images = shows_hidden_content(case, pin) or (
                pin.is_from_format_1 and has_unblurred_face(context.detector, pin, files)
            )
            return encode_report(case, pin, files, path, omit_images=omit_images)

        self._submit_file_export(path, encode_pin_report, pin)

    def export_poster(self, layout: str, path: Path) -> None:
        case = self._session.case
        files = dict(self._session.files)

        def encode_case_poster(context: WorkerContext) -> bytes:
            return encode_poster(build_poster_content(case, files, context.detector), layout, path)

        self._submit_file_export(path, encode_case_poster)

    def _capture_result(self, path: Path) -> ResultExport:
        session = self._session
        parameters = session.state.resolved.parameters
        photo_age = session.state.resolved.ages.age_in_photo
        if not (session.subject and parameters and photo_age):
            raise UserError(
                self.tr("There is no result to save. Select a face, and enter the sex and ages.")
            )
        languages = session.case.poster.languages
        return ResultExport(
            session.subject, parameters, session.controls.framing, photo_age, languages, path
        )

    def _submit_pin_export(self, pin: Pin, path: Path, *, is_layered: bool) -> None:
        case = self._session.case
        files = dict(self._session.files)
        languages = case.poster.languages

        def encode_pin(context: WorkerContext) -> bytes:
            if is_layered and path.suffix.lower() != ".psd":
                raise UserError(
                    f"{path.name} has an unsupported file extension. End the name in .psd."
                )
            validate_facts(case, [pin])
            if pin.is_from_format_1:
                validate_blurring(context.detector, pin, files)
            original, image = decode_pin_images(pin, files)
            title = format_headline(pin.parameters, languages)
            labeled = add_label_band(image, title, is_internal=pin.is_internal, languages=languages)
            xmp = build_xmp_packet(title, is_montage=False, languages=languages)
            if is_layered:
                return encode_psd(original, labeled, xmp)
            return encode_image(labeled, xmp, path)

        self._submit_file_export(path, encode_pin, pin)

    def _submit_file_export(
        self, path: Path, encode: Callable[[WorkerContext], bytes], pin: Pin | None = None
    ) -> None:
        """Write the result of `encode` to `path`, even if the window closes first."""

        def write_file(context: WorkerContext) -> None:
            content = encode(context)
            with open_atomic(path) as file:
                file.write(content)

        task = self._create_export_task(path, create_single_step(write_file), pin)
        self._session.worker.submit_task(replace(task, is_uninterruptible=True))

    def _create_export_task(
        self, path: Path, steps: TaskSteps[None], pin: Pin | None = None
    ) -> Task:
        """Return a task that runs `steps` and logs the export, with its `pin` if it has one.

        It refuses to overwrite a source file, even though the save dialog has confirmed `path`.
        """
        session = self._session
        case_token = session.case_token
        source_digests = _get_source_digests(session.get_stored_case())

        log_message = self.tr("Exported {}").format(path.name)
        if pin:
            log_message = self.tr("Exported {}, of {}").format(path.name, identify_pin(pin))

        def run_guarded_steps(context: WorkerContext) -> Generator[None]:
            if path.is_file() and hash_file(path) in source_digests:
                raise UserError(
                    f"{path.name} is a source file of this case and cannot be overwritten. "
                    "Choose another file name."
                )
            yield from steps(context)

        def report_success() -> None:
            if case_token is session.case_token:
                session.log_event(log_message)
            session.status_message_posted.emit(self.tr("Saved {}").format(path))

        title = self.tr("Saving {}").format(path.name)
        return Task(run_guarded_steps, on_success=report_success, title=title)


def _get_source_digests(case: Case) -> set[str]:
    """Return the digests of the files that came from outside: every one but the rendered images.

    An exported pin can equal its stored image, and a later export may replace that.
    """
    edits = [pin.external_edit for pin in case.pins if pin.external_edit]
    rendered = {digest for pin in case.pins for digest in (pin.result_digest, pin.rendered_digest)}
    return (case.get_file_digests() - rendered) | {edit.file_digest for edit in edits}
