"""The status of a batch table's row: its latest result, or else what is known before a run."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Literal

from PySide6.QtCore import QCoreApplication

from engine.age_estimates import format_age
from engine.batch.config import RowResult
from engine.batch.jobs import JobRow
from engine.batch.row_ages import AgeReviewError, RowAges
from engine.errors import UserError
from gui.batch.column_texts import localize_message
from gui.batch.photo_inspector import Inspection, PageKey

type StatusKind = Literal["done", "ready", "pending", "review", "failed"]


@dataclass(frozen=True)
class RowStatus:
    kind: StatusKind
    label: str
    details: str = ""


def get_page_key(row: JobRow) -> PageKey | None:
    """Return the photo and page of `row`, or None if either cell is invalid."""
    with suppress(UserError):
        return (row.photo_path, row.parse_integer("page")) if row.photo_cell else None
    return None


def describe_result(result: RowResult) -> RowStatus:
    message = localize_message(result.message)
    if result.review and result.review.face_count is not None:
        return _describe_face_count(result.review.face_count, is_checked=True)
    if result.review:
        return RowStatus("review", _tr("Check the ages"), message)
    if result.status == "failed":
        return RowStatus("failed", _tr("Failed"), message)
    name = f"{result.output_name}." if result.output_name else ""
    details = " ".join(filter(None, (name, _describe_ages(result.ages), message)))
    label = _tr("Done") if result.status == "done" else _tr("Ready")
    return RowStatus(result.status, _tr("{} (note)").format(label) if message else label, details)


def describe_unchecked_row(row: JobRow, inspection: Inspection | None) -> RowStatus:
    """Return the status from the row's cells and, unless it is None, its photo's `inspection`."""
    cells = row.table_row.cells
    if inspection and inspection.error_message:
        return RowStatus("failed", _tr("Cannot open"), inspection.error_message)
    if inspection:
        face_count = len(inspection.faces)
        numbers: list[int | None] = [*range(1, face_count + 1), *[None] * (face_count == 1)]
        with suppress(UserError):  # `parse_job` reports an invalid cell.
            if row.parse_integer("face") not in numbers:
                return _describe_face_count(face_count, is_checked=False)
    if row.photo_cell and not cells.get("sex"):
        details = _tr("Give the sex, and the two ages or the two dates.")
        return RowStatus("review", _tr("Fill in"), details)
    try:
        job = row.parse_job(date.today())
    except AgeReviewError as error:
        return RowStatus("review", _tr("Check the ages"), localize_message(str(error)))
    except UserError as error:
        details = localize_message(str(error))
        if " is empty. " in details:
            return RowStatus("review", _tr("Fill in"), details)
        return RowStatus("failed", _tr("Invalid entry"), details)
    if inspection is None:
        return RowStatus("pending", _tr("Looking…"), _describe_ages(job.ages))
    return RowStatus("ready", _tr("Ready"), _describe_ages(job.ages))


def _describe_face_count(face_count: int, *, is_checked: bool) -> RowStatus:
    if face_count == 0:
        details = _tr("No face was found. To mark it by hand, click Review.")
        if not is_checked:
            details = _tr("No face was found. To mark it by hand, click Check, then Review.")
        return RowStatus("review", _tr("No face"), details)
    label = _tr("1 face") if face_count == 1 else _tr("{} faces").format(face_count)
    return RowStatus("review", label, _tr("Click the person in the photo above."))


def _describe_ages(ages: RowAges | None) -> str:
    if ages is None:
        return ""
    return _tr("From {} to {}.").format(format_age(ages.from_age), format_age(ages.to_age))


def _tr(text: str) -> str:
    return QCoreApplication.translate("row_status", text)
