"""Rendering and writing one row of a batch, unless its output is up to date."""

import contextlib
import copy
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Self

from engine.arrays import ImageArray
from engine.attributes import get_control_warnings
from engine.batch.config import STALE_DIRECTORY_NAME, BatchConfig, Review, RowResult
from engine.batch.journal import Journal, NotesByRenderKey
from engine.batch.keys import RenderInputs, compute_format_1_render_key, compute_render_key
from engine.batch.planning import PlannedRow
from engine.batch.results_table import RESULTS_KEY
from engine.batch.row_ages import AgeReviewError
from engine.batch.subject_loader import SubjectLoader
from engine.devices import is_out_of_memory
from engine.errors import UserError
from engine.faces.face import AmbiguousFaceError
from engine.faces.quality import get_age_warnings
from engine.headline import format_headline
from engine.images.encoding import encode_result, validate_output_path
from engine.io.atomic_write import translate_write_errors
from engine.io.file_names import find_unused_path
from engine.io.hashing import hash_file
from engine.models.digests import compute_format_1_digest, compute_model_digest
from engine.models.library import get_model_path
from engine.pipeline import AgingPipeline

type RowCompletion = Callable[[], RowResult]
"""Makes all of a row's changes to the output directory and the journal. It runs no network."""


class RowProcessor:
    def __init__(
        self, config: BatchConfig, journal: Journal, pipeline: AgingPipeline, loader: SubjectLoader
    ) -> None:
        self._config = config
        self._journal = journal
        self._pipeline = pipeline
        self._device = pipeline.device
        self._loader = loader
        self._source_paths = {
            _get_file_id(path): path
            for row in config.rows
            for path in (row.photo_path, row.template_path)
            if path
        }
        self._get_model_digest = cache(lambda name: compute_model_digest(get_model_path(name)))
        self._get_format_1_digest = cache(
            lambda name: compute_format_1_digest(get_model_path(name))
        )

    def copy_for_worker(self, loader: SubjectLoader) -> Self:
        """Return a processor for another thread. It shares no model or subject with this one."""
        processor = copy.copy(self)
        processor._loader = loader
        processor._pipeline = copy.copy(self._pipeline)
        processor._pipeline.set_device(self._device)  # Replaces the copy's caches.
        return processor

    def prefetch_rows(self, rows: Sequence[PlannedRow]) -> None:
        """Start loading the photo that `rows` share, if any of them will be rendered."""
        with contextlib.suppress(UserError):  # The row reports it when it is rendered.
            if any(
                not planned.error
                and planned.job
                and planned.job.page in (None, 1)
                and self._get_renderings(planned).get(self.compute_render_keys(planned)[0]) is None
                for planned in rows
            ):
                self._loader.prefetch_photo(rows[0].row.photo_path)

    def render_row(self, planned: PlannedRow) -> RowCompletion:
        """Render the row without modifying any file, and return the remaining work."""
        if planned.error:
            return self._prepare_failure(planned, planned.error)
        try:
            write_output = self._render_job(planned)
        except Exception as error:
            return self._prepare_failure(planned, _to_row_error(planned, error))
        return partial(self._complete_row, planned, write_output)

    def _complete_row(
        self, planned: PlannedRow, write_output: Callable[[], list[str]]
    ) -> RowResult:
        job = planned.job
        assert job
        try:
            notes = write_output()
        except Exception as error:
            return self._prepare_failure(planned, _to_row_error(planned, error))()
        notes += [
            *job.ages.notes,
            *get_age_warnings(job.parameters.from_age, job.parameters.to_age),
            *get_control_warnings(job.parameters.attributes, job.parameters.to_age),
        ]
        notes += self._move_to_stale(planned.superseded_names)
        return RowResult(
            planned.row,
            "ready" if self._config.dry_run else "done",
            " ".join(notes),
            planned.output_name,
            job.ages,
            is_reviewed=planned.is_reviewed,
        )

    def compute_render_keys(self, planned: PlannedRow, page: int | None = None) -> list[str]:
        """Return the row's render key, then its format 1 key. `page` overrides the row's."""
        job, chosen_face = planned.job, planned.chosen_face
        assert job and planned.keys
        page = page or (chosen_face.page if chosen_face else None) or job.page
        inputs = RenderInputs(
            photo_digest=planned.keys.photo_digest,
            page=1 if page is None else page,
            face=chosen_face.face.landmarks.tolist() if chosen_face else job.face_number,
            parameters=job.parameters,
            framing=self._config.framing,
            is_public=self._config.is_public,
            template_digest=planned.template_digest,
            template_options=job.template_options,
            languages=self._config.languages,
        )
        model_names = job.parameters.model_names
        return [
            compute_render_key(inputs, list(map(self._get_model_digest, model_names))),
            compute_format_1_render_key(inputs, list(map(self._get_format_1_digest, model_names))),
        ]

    def _prepare_failure(self, planned: PlannedRow, error: UserError) -> RowCompletion:
        review = self._create_review(planned, error)
        words = str(error).split()  # The traceback of `error` references the photo.

        def complete_row() -> RowResult:
            moves = self._move_to_stale([planned.output_name, *planned.superseded_names])
            message = " ".join(words + moves)
            ages = planned.job.ages if planned.job else None
            return RowResult(
                planned.row, "review" if review else "failed", message, "", ages, review
            )

        return complete_row

    def _create_review(self, planned: PlannedRow, error: UserError) -> Review | None:
        if not planned.keys:
            return None
        page = planned.row.parse_integer("page")
        if isinstance(error, AgeReviewError):
            return Review("ages", planned.row_id, planned.keys.job_key, page or 1)
        if isinstance(error, AmbiguousFaceError):
            page = self._loader.resolve_page(planned.row.photo_path, page)
            return Review("face", planned.row_id, planned.keys.job_key, page, error.face_count)
        return None

    def _get_renderings(self, planned: PlannedRow) -> NotesByRenderKey:
        """Return the journal's entries for the row's output file, or none to overwrite it."""
        path = self._config.output_directory / planned.output_name
        return {} if self._config.overwrite else self._journal.get_renderings(path)

    def _validate_output(self, planned: PlannedRow) -> NotesByRenderKey:
        """Raise UserError unless the row may write its output. Return `_get_renderings`."""
        path = self._config.output_directory / planned.output_name
        renderings = self._get_renderings(planned)
        # If the output path is any row's source file, validating against that file rejects it.
        source_path = self._source_paths.get(_get_file_id(path), planned.row.photo_path)
        validate_output_path(
            path, source_path, overwrite=self._config.overwrite or bool(renderings)
        )
        return renderings

    def _render_job(self, planned: PlannedRow) -> Callable[[], list[str]]:
        """Return a function that writes the output if it is outdated, and returns the notes."""
        config, job = self._config, planned.job
        assert job
        output_path = config.output_directory / planned.output_name
        renderings = self._validate_output(planned)
        if (notes := renderings.get(self.compute_render_keys(planned)[0])) is not None:
            return notes.copy

        loaded = self._loader.load_job_subject(planned.row, job, planned.chosen_face)
        self._pipeline.validate_ages(job.parameters, [job.parameters.to_age])
        notes = loaded.get_job_notes(job, self._pipeline)
        if config.dry_run:
            return notes.copy
        render_key, format_1_key = self.compute_render_keys(planned, loaded.page)
        if render_key in renderings or format_1_key in renderings:
            return partial(self._record_existing_output, output_path, render_key, notes)
        image = loaded.render_job(job, self._pipeline)
        return partial(self._write_image, image, planned, render_key, notes)

    def _record_existing_output(self, path: Path, render_key: str, notes: list[str]) -> list[str]:
        self._journal.record_output(path.name, hash_file(path), render_key, notes)
        return notes

    def _write_image(
        self, image: ImageArray, planned: PlannedRow, render_key: str, notes: list[str]
    ) -> list[str]:
        assert planned.job
        config, parameters = self._config, planned.job.parameters
        path = config.output_directory / planned.output_name
        content = encode_result(
            image,
            format_headline(parameters, config.languages),
            path,
            is_internal=parameters.presentation is not None and not config.is_public,
            languages=config.languages,
        )
        self._validate_output(planned)  # The file may have been edited since the row was rendered.
        moves = [] if config.overwrite else self._move_to_stale([path.name])
        self._journal.write_output(path, content, render_key, notes)
        return notes + moves

    def _move_to_stale(self, output_names: Iterable[str]) -> list[str]:
        """Move each name that is an unedited batch output to stale/, and return a note for each."""
        if self._config.dry_run:
            return []
        notes = []
        stale_directory = self._config.output_directory / STALE_DIRECTORY_NAME
        for name in filter(None, output_names):
            path = self._config.output_directory / name
            is_batch_output = self._journal.get_renderings(path).keys() - {RESULTS_KEY}
            if is_batch_output and _get_file_id(path) not in self._source_paths:
                stale_path = find_unused_path(stale_directory, path.stem, path.suffix)
                with translate_write_errors(stale_path):
                    stale_directory.mkdir(exist_ok=True)
                    path.rename(stale_path)
                notes.append(f"The earlier {name} was moved to stale/{stale_path.name}.")
        return notes


def _to_row_error(planned: PlannedRow, error: Exception) -> UserError:
    """Return `error` as a UserError if it concerns only this row. Otherwise re-raise it."""
    if isinstance(error, UserError):
        return error
    if not is_out_of_memory(error):
        raise error
    return UserError(
        f"There is not enough memory for {planned.row.photo_path.name}. "
        "Close other programs, or use a smaller copy of the photo."
    )


def _get_file_id(path: Path) -> Hashable:
    """Return a value that is equal for all paths to one file, including links."""
    with contextlib.suppress(OSError, ValueError):
        stat = path.stat()
        return stat.st_dev, stat.st_ino
    return path
