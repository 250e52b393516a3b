"""Reading the cells of Excel and OpenDocument workbooks as text."""

__lazy_modules__ = ["python_calamine"]

import io
import zipfile
from collections.abc import Iterator
from datetime import date
from decimal import Decimal

import python_calamine

from engine.errors import UserError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_ZIP_SIGNATURE = b"PK\x03\x04"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # .xls, and an encrypted .xlsx.
_ENCRYPTED_STREAM_NAME = "EncryptedPackage".encode("utf-16-le")
_ZIP_ERRORS = (zipfile.BadZipFile, NotImplementedError, OSError, ValueError)
_MAX_UNCOMPRESSED_MEGABYTES = 200
_MAX_CELL_COUNT = 5_000_000
_SIGNIFICANT_DIGITS = 15  # Excel's precision. More digits would expose binary rounding errors.


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP_SIGNATURE, _OLE_SIGNATURE))


def iter_sheets(content: bytes, file_name: str) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield the name and the rows of each visible worksheet. Index 0 is the sheet's row 1."""
    try:
        _validate_uncompressed_size(content, file_name)
        with python_calamine.load_workbook(io.BytesIO(content)) as workbook:
            for metadata in workbook.sheets_metadata:
                if (
                    metadata.typ == python_calamine.SheetTypeEnum.WorkSheet
                    and metadata.visible == python_calamine.SheetVisibleEnum.Visible
                ):
                    sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
                    yield metadata.name, _read_rows(sheet, file_name)
    except (python_calamine.CalamineError, *_ZIP_ERRORS) as error:
        # From a stream, calamine reports an encrypted file only as an unknown format.
        if _ENCRYPTED_STREAM_NAME in content:
            raise UserError(f"{file_name} needs a password. Save a copy without one.") from error
        raise UserError(
            f"{file_name} cannot be read as a workbook ({error}). "
            "Save the table again in a new .xlsx or CSV file, without a password."
        ) from error


def _validate_uncompressed_size(content: bytes, file_name: str) -> None:
    if not content.startswith(_ZIP_SIGNATURE):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        # Embedded pictures are never decompressed.
        size = sum(part.file_size for part in archive.infolist() if part.filename.endswith(".xml"))
    if size > _MAX_UNCOMPRESSED_MEGABYTES * 1e6:
        raise UserError(
            f"{file_name} is over {_MAX_UNCOMPRESSED_MEGABYTES} MB uncompressed. "
            "Split it, or save the table as CSV."
        )


def _read_rows(sheet: "python_calamine.CalamineSheet", file_name: str) -> list[list[str]]:
    last_row_index, last_column_index = sheet.end or (-1, -1)
    row_count, column_count = last_row_index + 1, last_column_index + 1
    if row_count * column_count > _MAX_CELL_COUNT:
        raise UserError(
            f'The sheet "{sheet.name}" of {file_name} spans {row_count:,} rows and '
            f"{column_count:,} columns, which is over {_MAX_CELL_COUNT:,} cells. "
            "Delete the cells outside the table, or save it as CSV."
        )
    # Without `preserve_errors`, #N/A would read as an empty cell, which selects a default.
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    return [[_format_cell(cell) for cell in row] for row in rows]


def _format_cell(cell: object) -> str:
    """Return a number without an exponent or trailing zeros, and a date in ISO 8601 form."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        text = f"{cell:.{_SIGNIFICANT_DIGITS}g}"
        return f"{Decimal(text):f}" if "e" in text else text
    if isinstance(cell, date):
        return date.isoformat(cell)  # Without the time of a datetime.
    if isinstance(cell, python_calamine.CellError):
        return cell.value
    return str(cell)
