"""The keys by which the journal identifies rows and rendered images.

Journals store these hashes, so every serialization here is a file format. Each is spelled out, so
that renaming a class or field cannot change it.
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from engine.age_estimates import compute_midpoint_age
from engine.ages import parse_sex
from engine.attribute_text import FIELDS_BY_OPTION, parse_attribute
from engine.batch.columns import APPEARANCE_COLUMNS, SUBJECT_COLUMNS
from engine.batch.jobs import Job, JobRow
from engine.date_parsing import parse_date
from engine.errors import UserError
from engine.io.hashing import hash_bytes
from engine.io.tables import TableRow
from engine.languages import ENGLISH, Languages
from engine.models.library import RETIRED_MODELS
from engine.portrait_options import STUDIO_CHOICES, TemplateOptions, normalize_choice, parse_boolean
from engine.render_parameters import RenderParameters
from engine.rendering.framing import Framing
from engine.studio.parameters import Studio

_FORMAT_1_APPLICATION_VERSION = "0.1.0"


@dataclass(frozen=True)
class RenderInputs:
    """Everything except the models that determines an output image."""

    photo_digest: str
    page: int
    face: list[list[float]] | int | None
    """The landmarks chosen in review, or else the row's face number."""
    parameters: RenderParameters
    framing: Framing
    is_public: bool
    template_digest: str = ""
    template_options: TemplateOptions | None = None
    """These two replace `parameters.template`, whose landmarks would need a detection."""
    languages: Languages = ENGLISH


@dataclass(frozen=True)
class RowKeys:
    """Digests of a row's content. None depends on the line number or on today's date."""

    photo_digest: str
    subject_key: str
    """Covers the photo and the cells that identify the person."""
    job_key: str
    """Covers the photo and every cell that affects the output."""
    other_cells_key: str
    """Covers the remaining cells, such as a name, which can distinguish two people in one photo."""


def compute_row_keys(row: JobRow, photo_digest: str) -> RowKeys:
    job_columns = (*SUBJECT_COLUMNS, *APPEARANCE_COLUMNS, *row.unrecognized_age_columns)

    def hash_cells(columns: Iterable[str]) -> str:
        # Empty and automatic cells are omitted, so that a new column changes no other row's keys.
        cells = {
            column: value
            for column in columns
            if row.table_row.cells.get(column)
            and (value := _normalize_cell(row.table_row, column)) is not None
        }
        return hash_bytes(json.dumps([photo_digest, cells], sort_keys=True).encode())

    return RowKeys(
        photo_digest=photo_digest,
        subject_key=hash_cells(SUBJECT_COLUMNS),
        job_key=hash_cells(job_columns),
        other_cells_key=hash_cells(row.table_row.cells.keys() - job_columns),
    )


def _normalize_cell(row: TableRow, column: str) -> object:
    """Return a JSON value that is equal for all spellings, which spreadsheets change on saving."""
    text = row.cells[column]
    with suppress(UserError):
        if column in FIELDS_BY_OPTION:
            return parse_attribute(column, text)
        if column in STUDIO_CHOICES:
            return normalize_choice(text)
        if column in ("mirror_template", "template_hair_colour"):
            return parse_boolean(column, text) or None
        if column in ("birth_date", "photo_date"):
            days = parse_date(text, column)
            return days.earliest.isoformat(), days.latest.isoformat(), days.is_approximate
        return parse_sex(text) if column in ("sex", "presentation") else row.get_number(column)
    return text


def compute_row_id(keys: RowKeys, duplicate_index: int) -> str:
    """Return the ID of a new row. `duplicate_index` distinguishes rows with equal `keys`."""
    return hash_bytes(f"{keys.job_key} {keys.other_cells_key} {duplicate_index}".encode())


def compute_format_2_row_id(row: JobRow, job: Job, photo_digest: str, today: date) -> str:
    """Return the key under which formats 1 and 2 stored a face chosen in review."""
    from_age = job.parameters.from_age
    cells = row.table_row
    if job.ages.from_age.is_approximate:
        birth_date = parse_date(cells.get_text("birth_date"), "birth_date")
        photo_date = parse_date(cells.get_text("photo_date"), "photo_date")
        from_age = compute_midpoint_age(birth_date, photo_date, today)
    page = job.page or 1
    values = photo_digest, page, job.face_number, row.line_number, from_age, job.parameters.sex
    return hash_bytes(repr(values).encode())


def compute_render_key(inputs: RenderInputs, model_digests: Sequence[str]) -> str:
    """Return the key of an output image. `model_digests` also cover the renderer version."""
    parameters = inputs.parameters
    presentation = parameters.presentation
    values = {
        "photo": inputs.photo_digest,
        "page": inputs.page,
        "face": inputs.face,
        "from_age": parameters.from_age,
        "to_age": parameters.to_age,
        "sex": parameters.sex,
        "weight": parameters.body_weight,
        "hardness": parameters.aging_strength,
        "style": presentation and presentation.style,
        "strength": presentation and presentation.strength,
        "framing": inputs.framing,
        "public": inputs.is_public,
        "models": list(model_digests),
    }
    return hash_bytes(json.dumps(values | _get_optional_inputs(inputs), sort_keys=True).encode())


def _get_optional_inputs(inputs: RenderInputs) -> dict[str, object]:
    """Return the inputs added since format 2 that are set. Unset ones leave earlier keys valid."""
    parameters = inputs.parameters
    template, studio = inputs.template_options, parameters.studio
    attributes = parameters.attributes.get_explicit_values()
    values = {
        "approximate": parameters.is_to_age_approximate,
        "attributes": {
            option: attributes[field]
            for option, field in FIELDS_BY_OPTION.items()
            if field in attributes
        },
        "template": template
        and {
            "photo": inputs.template_digest,
            "face": template.face_number,
            "mirrored": template.is_mirrored,
            "keeps_hair_color": template.keeps_hair_color,
        },
        "languages": inputs.languages != ENGLISH and list(inputs.languages),
        "studio": studio != Studio() and {"mouth": studio.mouth, "backdrop": studio.backdrop},
    }
    return {name: value for name, value in values.items() if value}


def compute_format_1_render_key(inputs: RenderInputs, file_digests: Sequence[str | None]) -> str:
    """Return the key that format 1 recorded for the same image: the hash of a tuple's repr."""
    released_names = [RETIRED_MODELS.get(name, name) for name in inputs.parameters.model_names]
    parameters = inputs.parameters.replace_models(released_names)
    presentation_text = "None"
    if presentation := parameters.presentation:
        presentation_text = (
            f"Presentation(style={presentation.style!r}, strength={presentation.strength!r}, "
            f"model={presentation.model!r})"
        )
    text = (
        f"({inputs.photo_digest!r}, {inputs.page!r}, {inputs.face!r}, "
        f"Look(from_age={parameters.from_age!r}, to_age={parameters.to_age!r}, "
        f"sex={parameters.sex!r}, model={parameters.model!r}, weight={parameters.body_weight!r}, "
        f"hardness={parameters.aging_strength!r}, presentation={presentation_text}), "
        f"{inputs.framing!r}, {inputs.is_public!r}, {list(file_digests)!r}, "
        f"{_FORMAT_1_APPLICATION_VERSION!r})"
    )
    if optional_inputs := _get_optional_inputs(inputs):
        text += repr(optional_inputs)  # No image from format 1 has them, so none may match.
    return hash_bytes(text.encode())
