"""Decoding a row's photo and selecting its face."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

from engine.arrays import ImageArray
from engine.batch.jobs import Job, JobRow
from engine.batch.journal import ChosenFace
from engine.batch.prefetching import Prefetcher
from engine.faces.detection import FaceDetector
from engine.faces.face import Face, select_face
from engine.faces.quality import get_photo_warnings
from engine.faces.subject import Subject
from engine.images.decoding import DecodedPhoto, decode_source_photo, open_photo_file
from engine.images.page_search import select_face_page
from engine.images.preprocessing import Preprocessing
from engine.pipeline import AgingPipeline
from engine.pipeline.studio_warnings import get_studio_warnings
from engine.portrait_options import TemplateOptions
from engine.rendering.framing import Canvas, Framing, create_framed_canvas
from engine.templates.file_loading import get_template_notes, load_template
from engine.templates.parameters import Template


@dataclass(frozen=True)
class LoadedSubject:
    subject: Subject
    canvas: Canvas
    page: int
    notes: list[str]
    template: Template | None

    def render_job(self, job: Job, pipeline: AgingPipeline) -> ImageArray:
        parameters = replace(job.parameters, template=self.template)
        return pipeline.render_image(self.subject, parameters, self.canvas)

    def get_job_notes(self, job: Job, pipeline: AgingPipeline) -> list[str]:
        parameters = replace(job.parameters, template=self.template)
        get_warnings = partial(get_studio_warnings, parameters=parameters)
        return self.notes + pipeline.run_on_subject(self.subject, get_warnings)


class SubjectLoader:
    def __init__(
        self, detector: FaceDetector, framing: Framing, executor: Executor | None = None
    ) -> None:
        """`executor` runs the work of `prefetch_photo`, which does nothing without one."""
        self._detector = detector
        self._framing = framing
        load_first_page = partial(_decode_and_detect, detector, preprocessing=Preprocessing())
        self._prefetcher = Prefetcher(executor, load_first_page) if executor else None
        # Rows for one photo are consecutive, so larger caches would only use memory.
        self._get_page = lru_cache(maxsize=1)(self._load_page)
        self._find_page = lru_cache(maxsize=1)(self._search_pages)
        self._get_template = lru_cache(maxsize=1)(load_template)
        self._get_subject = lru_cache(maxsize=1)(self._load_subject)

    def prefetch_photo(self, path: Path) -> None:
        """Start decoding the first page of `path` and detecting its faces."""
        if self._prefetcher:
            self._prefetcher.request_photo(path)

    def load_job_subject(
        self, row: JobRow, job: Job, chosen_face: ChosenFace | None = None
    ) -> LoadedSubject:
        selection = chosen_face or job.face_number
        return self._get_subject(
            row.photo_path, job.page, selection, row.template_path, job.template_options
        )

    def load_faces(self, path: Path, page: int | None) -> tuple[DecodedPhoto, list[Face]]:
        return self._get_page(path, Preprocessing(self.resolve_page(path, page)))

    def _load_subject(
        self,
        path: Path,
        page: int | None,
        selection: ChosenFace | int | None,
        template_path: Path | None,
        template_options: TemplateOptions | None,
    ) -> LoadedSubject:
        """Return the subject. `selection` is a face chosen in review, or a face number."""
        if isinstance(selection, ChosenFace):
            page = selection.page or page or 1
            photo, faces = self._get_page(
                path, Preprocessing(page, square_pixels=selection.page is not None)
            )
            face = selection.face
        else:
            page = self.resolve_page(path, page)
            photo, faces = self.load_faces(path, page)
            face = select_face(faces, selection, path.name)
        subject = Subject(photo.pixels, face, tuple(faces))
        template = None
        if template_path and template_options:
            loaded = self._get_template(
                template_path, template_options, self._detector.detect_faces
            )
            subject, template = replace(subject, files=loaded.files), loaded.template
        notes = get_photo_warnings(subject) + get_template_notes(face, template, self._framing)
        if photo.page_count > 1:
            notes.append(f"This is page {page} of {photo.page_count}.")
        canvas = create_framed_canvas(subject, self._framing, template=template)
        return LoadedSubject(subject, canvas, page, notes, template)

    def resolve_page(self, path: Path, page: int | None) -> int:
        """Return `page`, or if it is None, the page that has a face."""
        return self._find_page(path) if page is None else page

    def _search_pages(self, path: Path) -> int:
        photo, faces = self._get_page(path, Preprocessing())
        if faces or photo.page_count == 1:
            return 1
        with open_photo_file(path) as file:
            return select_face_page(file, path.name, photo.page_count, self._detector.detect_faces)

    def _load_page(
        self, path: Path, preprocessing: Preprocessing
    ) -> tuple[DecodedPhoto, list[Face]]:
        prefetched = None
        if self._prefetcher and preprocessing == Preprocessing():
            prefetched = self._prefetcher.pop_result(path)
        return prefetched or _decode_and_detect(self._detector, path, preprocessing)


def _decode_and_detect(
    detector: FaceDetector, path: Path, preprocessing: Preprocessing
) -> tuple[DecodedPhoto, list[Face]]:
    with open_photo_file(path) as file:
        photo = decode_source_photo(file, path.name, preprocessing)
    return photo, detector.detect_faces(photo.pixels)
