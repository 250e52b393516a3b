"""Reading tables from CSV files and workbooks."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from engine.errors import UserError
from engine.io.text_decoding import decode_text
from engine.io.workbooks import WORKBOOK_SUFFIXES, is_workbook, iter_sheets

type _Record = tuple[int, list[str]]
"""A line number, or a sheet's row number, and that row's cells."""

TABLE_SUFFIXES = (".csv", *WORKBOOK_SUFFIXES, ".tsv", ".txt")
_DELIMITERS = ",;\t|"
_MAX_HEADER_SEARCH_ROWS = 20
# A decimal comma takes at most two digits, because "1,000" could be a thousands separator.
_NUMBER_PATTERN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+|\d+,\d\d?|\d([.,]\d+)?[eE][+-]\d\d)")


@dataclass(frozen=True)
class TableRow:
    line_number: int
    cells: dict[str, str]
    has_extra_cells: bool = False
    """Whether the row is longer than the header, in which case its columns may be misaligned."""

    def get_text(self, column: str) -> str:
        if self.has_extra_cells:
            raise UserError(
                "The row has more cells than the header. Quote any cell that contains a comma."
            )
        return self.cells.get(column, "")

    def get_number(self, column: str) -> float:
        text = self.get_text(column)
        if not text:
            raise UserError(f"{column} is empty. Enter a number.")
        if not _NUMBER_PATTERN.fullmatch(text):
            raise UserError(f'{column} is "{text}". Enter a decimal number, such as 25.')
        return float(text.replace(",", "."))


class MissingColumnError(UserError):
    """No header row has all the required columns."""


def read_table(
    content: bytes,
    file_name: str,
    required_columns: Collection[str],
    synonyms: Mapping[str, str] | None = None,
) -> list[TableRow]:
    """Return the non-empty rows below the first row that names all `required_columns`.

    `content` is delimited text or a workbook, whatever the suffix of `file_name`. Column names are
    normalized to snake_case. `synonyms` maps alternative names to canonical ones.
    """
    parser = _TableParser(file_name, required_columns, synonyms or {})
    if is_workbook(content):
        return parser.parse_workbook(content)
    return parser.parse_text(decode_text(content, file_name))


class _TableParser:
    def __init__(
        self, file_name: str, required_columns: Collection[str], synonyms: Mapping[str, str]
    ) -> None:
        self._file_name = file_name
        self._required_columns = required_columns
        self._synonyms = synonyms
        self._missing_columns = set(required_columns)
        """The required columns that the closest candidate header lacks."""

    def parse_text(self, text: str) -> list[TableRow]:
        for delimiter in _DELIMITERS:
            stream = io.StringIO(text, newline="")
            # A wrong delimiter can make valid quoting look invalid, so this pass is not strict.
            if header := self._find_header(self._iter_records(stream, delimiter, 0, strict=False)):
                line_number, columns = header
                # Without `strict`, an unclosed quote would silently consume all the later rows.
                records = self._iter_records(stream, delimiter, line_number, strict=True)
                return _create_rows(columns, records)
        raise self._create_missing_column_error()

    def parse_workbook(self, content: bytes) -> list[TableRow]:
        rows_by_sheet = {}
        for sheet_name, sheet_rows in iter_sheets(content, self._file_name):
            records = enumerate(sheet_rows, 1)
            if header := self._find_header(records):
                rows_by_sheet[sheet_name] = _create_rows(header[1], records)
        if not rows_by_sheet:
            raise self._create_missing_column_error()
        sheet_names = [f'"{name}"' for name, rows in rows_by_sheet.items() if rows]
        if len(sheet_names) > 1:
            raise UserError(
                f"{self._file_name} has a table on each of the sheets {', '.join(sheet_names)}. "
                "Merge them, or hide all but one."
            )
        return max(rows_by_sheet.values(), key=len)

    def _iter_records(
        self, stream: io.StringIO, delimiter: str, line_offset: int, *, strict: bool
    ) -> Iterator[_Record]:
        reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=strict)
        try:
            for cells in reader:
                yield line_offset + reader.line_num, cells
        except csv.Error as error:
            raise UserError(
                f"{self._file_name} is not a CSV table at line {line_offset + reader.line_num}: "
                f'{error}. Check its quotes, or save it again as "CSV UTF-8".'
            ) from error

    def _find_header(self, records: Iterator[_Record]) -> _Record | None:
        """Consume `records` up to the header. Return its line number and its column names."""
        non_empty_records = (record for record in records if any(record[1]))
        for line_number, cells in itertools.islice(non_empty_records, _MAX_HEADER_SEARCH_ROWS):
            columns = self._normalize_columns(cells)
            missing_columns = set(self._required_columns) - set(columns)
            if not missing_columns:
                self._validate_unique_columns(columns)
                return line_number, columns
            self._missing_columns = min(self._missing_columns, missing_columns, key=len)
        return None

    def _normalize_columns(self, cells: list[str]) -> list[str]:
        """Return snake_case names. A synonym is kept if its canonical name is also present."""
        columns = [re.sub(r"[\s_-]+", "_", cell.strip().lower()) for cell in cells]
        renames = {synonym: name for synonym, name in self._synonyms.items() if name not in columns}
        return [renames.get(column, column) for column in columns]

    def _validate_unique_columns(self, columns: list[str]) -> None:
        for column, count in Counter(filter(None, columns)).items():
            if count > 1:
                raise UserError(f"{self._file_name} has two columns named {column}. Rename one.")

    def _create_missing_column_error(self) -> MissingColumnError:
        return MissingColumnError(
            f"{self._file_name} has no column named {' or '.join(sorted(self._missing_columns))}. "
            f"Its header must name {', '.join(self._required_columns)}."
        )


def _create_rows(columns: list[str], records: Iterable[_Record]) -> list[TableRow]:
    rows = []
    for line_number, cells in records:
        values = list(map(str.strip, cells))
        if any(values[: len(columns)]):
            has_extra_cells = any(values[len(columns) :])
            values += [""] * (len(columns) - len(values))
            rows.append(
                TableRow(line_number, dict(zip(columns, values, strict=False)), has_extra_cells)
            )
    return rows
