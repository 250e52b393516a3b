"""Parsing and identifying every row of a list, before any is rendered."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from pathlib import Path

from engine.batch.config import BatchConfig
from engine.batch.jobs import Job, JobRow
from engine.batch.journal import ChosenFace, Journal, RowRecord
from engine.batch.keys import RowKeys, compute_format_2_row_id, compute_row_id, compute_row_keys
from engine.batch.row_ages import AgeReviewError, EnteredAges
from engine.batch.row_matching import match_rows
from engine.errors import UserError
from engine.images.decoding import open_photo_file


@dataclass(eq=False)
class PlannedRow:
    row: JobRow
    job: Job | None = None
    error: UserError | None = None
    """Why the row cannot be rendered. It can have a job too, if its photo or name is at fault."""
    requested_name: str = ""
    keys: RowKeys | None = None
    """None if a cell is invalid or the photo is unreadable."""
    template_digest: str = ""
    row_id: str = ""
    chosen_face: ChosenFace | None = None
    is_reviewed: bool = False
    output_name: str = ""
    superseded_names: list[str] = field(default_factory=list)
    """The outputs of this row before it was edited, which no row has now."""

    @property
    def to_age(self) -> float | None:
        """The target age, even if it waits for review. It is None if a cell is invalid."""
        if isinstance(self.error, AgeReviewError):
            return self.error.to_age
        return self.job.parameters.to_age if self.job else None

    def create_record(self, list_id: str) -> RowRecord:
        assert self.keys
        row = self.row
        return RowRecord(
            self.row_id, list_id, row.line_number, row.photo_cell, self.keys, self.output_name
        )


def plan_rows(config: BatchConfig, journal: Journal) -> Generator[None, None, list[PlannedRow]]:
    """Return the rows, without output names. Yield after each, since reading photos takes time."""
    today = date.today()
    get_photo_digest = cache(_hash_photo)
    planned_rows = [PlannedRow(row) for row in config.rows]
    for planned in planned_rows:
        try:
            planned.requested_name = planned.row.parse_output_name()
            _parse_job(planned, today, None)
            if planned.job or isinstance(planned.error, AgeReviewError):
                photo_digest = get_photo_digest(planned.row.photo_path)
                planned.keys = compute_row_keys(planned.row, photo_digest)
        except UserError as error:
            planned.error = error.with_traceback(None)
        yield

    _assign_row_ids(planned_rows, config.list_id, journal, today)
    for planned in planned_rows:
        if planned.keys:
            planned.chosen_face = journal.get_chosen_face(planned.row_id)
            if ages := journal.get_confirmed_ages(planned.row_id, planned.keys.job_key):
                _parse_job(planned, today, ages)
            planned.is_reviewed = bool(planned.chosen_face or ages)
        if planned.keys and (template_path := planned.row.template_path):
            try:
                planned.template_digest = get_photo_digest(template_path)
            except UserError as error:
                planned.error = UserError(
                    f'template is "{planned.row.table_row.cells["template"]}", but {error} '
                    "The template column holds the path of a portrait. If it has another meaning "
                    "in this list, rename it."
                )
            yield
    return planned_rows


def _parse_job(planned: PlannedRow, today: date, confirmed_ages: EnteredAges | None) -> None:
    try:
        planned.job, planned.error = planned.row.parse_job(today, confirmed_ages), None
    except UserError as error:
        planned.job, planned.error = None, error.with_traceback(None)


def _hash_photo(path: Path) -> str:
    try:
        with open_photo_file(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except UserError as error:
        if str(path).isascii():
            raise
        # A CSV file does not state its code page, so one from another country decodes wrongly.
        raise UserError(
            f'{error} If the name is garbled, save the list as .xlsx or "CSV UTF-8".'
        ) from error


def _assign_row_ids(
    planned_rows: list[PlannedRow], list_id: str, journal: Journal, today: date
) -> None:
    keys_by_line = {item.row.line_number: item.keys for item in planned_rows if item.keys}
    matches = match_rows(keys_by_line, list_id, journal.row_records.values())
    duplicate_indexes: dict[RowKeys, Iterator[int]] = defaultdict(itertools.count)
    for planned in planned_rows:
        if not (keys := planned.keys):
            continue
        if record := matches.get(planned.row.line_number):
            planned.row_id = record.row_id
            continue
        row_ids: Iterator[str] = (compute_row_id(keys, index) for index in duplicate_indexes[keys])
        if planned.job:
            earlier_id = compute_format_2_row_id(planned.row, planned.job, keys.photo_digest, today)
            if journal.get_chosen_face(earlier_id):
                row_ids = itertools.chain([earlier_id], row_ids)
        planned.row_id = next(row_id for row_id in row_ids if row_id not in journal.row_records)
