"""Parsing the job list: a table with one row per output image."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from engine.ages import parse_sex
from engine.attribute_text import parse_controls
from engine.batch.columns import (
    PREFERRED_SYNONYMS,
    REQUIRED_COLUMNS,
    find_unrecognized_age_columns,
    get_column_names,
)
from engine.batch.row_ages import EnteredAges, RowAges, resolve_row_ages
from engine.errors import UserError
from engine.io.csv_tables import unescape_cell
from engine.io.file_names import is_portable_file_name
from engine.io.tables import TableRow, read_table
from engine.models.library import DEFAULT_AGING_MODEL, DEFAULT_SEX_TRANSLATOR
from engine.portrait_options import TemplateOptions, parse_studio, parse_template_options
from engine.render_parameters import Presentation, RenderParameters, create_seeded_style

_MAX_FILE_MEGABYTES = 50


@dataclass(frozen=True)
class Job:
    parameters: RenderParameters
    """Without the template, whose face is detected only if the row is rendered."""
    ages: RowAges
    face_number: int | None
    page: int | None
    template_options: TemplateOptions | None


@dataclass(frozen=True)
class JobRow:
    table_row: TableRow
    list_directory: Path
    unrecognized_age_columns: tuple[str, ...]
    model: str
    translator_model: str

    @property
    def line_number(self) -> int:
        return self.table_row.line_number

    @property
    def photo_cell(self) -> str:
        return self.table_row.cells["photo"]

    @property
    def photo_path(self) -> Path:
        return resolve_cell_path(self.list_directory, self.photo_cell)

    @property
    def template_path(self) -> Path | None:
        cell = self.table_row.cells.get("template")
        return resolve_cell_path(self.list_directory, cell) if cell else None

    def parse_output_name(self) -> str:
        """Return the output cell, which may be empty, with ".png" appended if it has no suffix."""
        name = self.table_row.get_text("output")
        if name and not is_portable_file_name(name):
            raise UserError(
                f'output is "{name}". Enter a plain file name: no directory, and no name or '
                "character that Windows reserves, such as CON or ?."
            )
        return f"{name}.png" if name and not Path(name).suffix else name

    def parse_integer(self, column: str) -> int | None:
        if not (text := self.table_row.get_text(column)):
            return None
        value = self.table_row.get_number(column)
        if not value.is_integer():
            raise UserError(f"{column} is {text}. Enter a whole number.")
        return int(value)

    def parse_job(self, today: date, confirmed_ages: EnteredAges | None = None) -> Job:
        """Return the job. Raise UserError if a cell is invalid, and only then AgeReviewError."""
        row = self.table_row
        if not row.get_text("photo"):
            raise UserError("photo is empty. Enter the path of a photo.")
        sex = parse_sex(row.get_text("sex"))
        face_number, page = self.parse_integer("face"), self.parse_integer("page")
        presentation = None
        if row.get_text("presentation") and parse_sex(row.get_text("presentation")) != sex:
            style = create_seeded_style(self.parse_integer("style") or 0)
            presentation = Presentation(style, model=self.translator_model)
        attributes = parse_controls(row.cells)
        template_options, studio = parse_template_options(row.cells), parse_studio(row.cells)
        ages = resolve_row_ages(row, self.unrecognized_age_columns, today, confirmed_ages)
        parameters = RenderParameters(
            from_age=ages.from_age.years,
            to_age=ages.to_age.years,
            sex=sex,
            model=self.model,
            presentation=presentation,
            is_to_age_approximate=ages.to_age.is_approximate,
            attributes=attributes,
            studio=studio,
        )
        return Job(parameters, ages, face_number, page, template_options)


def resolve_cell_path(list_directory: Path, cell: str) -> Path:
    return list_directory / cell.replace("\\", "/")


def read_jobs(
    path: Path, model: str = DEFAULT_AGING_MODEL, translator_model: str = DEFAULT_SEX_TRANSLATOR
) -> list[JobRow]:
    """Return every row, with its cells unparsed. Raise UserError if the file is invalid."""
    rows = parse_job_list(read_list_content(path), path.name)
    unrecognized_age_columns = find_unrecognized_age_columns(rows[0].cells)
    return [
        JobRow(row, path.parent, unrecognized_age_columns, model, translator_model) for row in rows
    ]


def read_list_content(path: Path) -> bytes:
    try:
        if path.stat().st_size > _MAX_FILE_MEGABYTES * 1e6:
            raise UserError(f"{path.name} is over {_MAX_FILE_MEGABYTES} MB. Split the job list.")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path} could not be opened: {error.strerror}.") from error


def parse_job_list(content: bytes, file_name: str) -> list[TableRow]:
    """Return at least one row. Raise UserError if a required column is missing."""
    if not (rows := parse_table_rows(content, file_name, REQUIRED_COLUMNS)):
        raise UserError(f"{file_name} has no jobs. Add a row for each output image.")
    if not find_unrecognized_age_columns(rows[0].cells):
        _validate_age_columns(rows[0].cells, file_name)
    return rows


def parse_table_rows(
    content: bytes, file_name: str, required_columns: Collection[str]
) -> list[TableRow]:
    """Return the rows, with each known heading replaced by its column's name."""
    rows = read_table(content, file_name, required_columns, PREFERRED_SYNONYMS)
    columns = get_column_names(rows[0].cells) if rows else []
    return [
        replace(row, cells=dict(zip(columns, map(unescape_cell, row.cells.values()), strict=True)))
        for row in rows
    ]


def _validate_age_columns(columns: Collection[str], file_name: str) -> None:
    if "from_age" not in columns and not {"birth_date", "photo_date"}.issubset(columns):
        raise UserError(
            f"{file_name} has no column named from_age. Add it, or birth_date and photo_date."
        )
    if {"to_age", "current_age", "birth_date", "photo_date"}.isdisjoint(columns):
        raise UserError(f"{file_name} has no column named to_age. Add it, or birth_date.")
