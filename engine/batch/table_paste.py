"""Converting between a job table's cells and a spreadsheet's clipboard text."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from engine.batch.job_table import CellChanges, JobTable
from engine.batch.jobs import parse_table_rows
from engine.errors import UserError
from engine.io.csv_tables import encode_table, unescape_cell
from engine.io.file_names import fold_name
from engine.io.tables import TableRow

MAX_PASTED_CELL_COUNT = 200_000
# "photo" and "template" are not among them, because they are also values of the mouth.
_HEADER_COLUMNS = {"sex", "from_age", "to_age", "current_age", "birth_date", "photo_date"}


def format_clipboard_text(rows: Iterable[Sequence[str]]) -> str:
    return encode_table(rows, delimiter="\t").decode("utf-8-sig")


def compute_paste_changes(
    table: JobTable,
    text: str,
    row_indexes: Sequence[int],
    columns: Sequence[str],
    selected_cells: Sequence[tuple[int, str]],
) -> CellChanges:
    """Return the changes that paste `text` at the first of `row_indexes` and of `columns`.

    These are the visible rows and columns from that cell on. A single value fills
    `selected_cells`. Text with a header is matched by heading, and by photo if it names photos.
    """
    grid = _parse_grid(text)
    if not any(map(any, grid)):
        return {}
    if named_rows := _parse_named_rows(grid):
        if "photo" in named_rows[0].cells:
            return _match_by_photo(table, named_rows)
        header = named_rows[0].cells
        rows = [dict.fromkeys(header, "") for _ in range(named_rows[-1].line_number - 1)]
        for row in named_rows:  # An empty line must not shift the later ones to other people.
            rows[row.line_number - 2] = row.cells
    elif len(grid) == len(grid[0]) == 1 and selected_cells:
        changes: dict[int, dict[str, str]] = defaultdict(dict)
        for index, column in selected_cells:
            changes[index][column] = grid[0][0]
        return changes
    elif (width := max(map(len, grid))) > len(columns):
        raise UserError(
            f"The pasted text has {width} columns, and there is room for {len(columns)}. "
            "Paste it further left, or copy it together with its headings."
        )
    else:
        rows = [dict(zip(columns, cells, strict=False)) for cells in grid]
    new_indexes = range(len(table.entries), len(table.entries) + len(rows))
    return dict(zip([*row_indexes, *new_indexes], rows, strict=False))


def _parse_grid(text: str) -> list[list[str]]:
    if text.count("\t") + text.count("\n") > MAX_PASTED_CELL_COUNT:
        raise UserError(
            f"The pasted text has over {MAX_PASTED_CELL_COUNT:,} cells. Open it as a job list."
        )
    try:
        records = list(csv.reader(io.StringIO(text, newline=""), delimiter="\t", strict=True))
    except csv.Error as error:
        raise UserError(f"The pasted text is not a table: {error}. Check its quotes.") from error
    return [
        [" ".join(unescape_cell(cell).splitlines()) for cell in cells or [""]] for cells in records
    ]


def _parse_named_rows(grid: list[list[str]]) -> list[TableRow]:
    """Return the rows below the first one if that is a header, and otherwise an empty list."""
    name = "The pasted text"
    # Distinct cells only, because a row of values may repeat one.
    candidate = parse_table_rows(
        encode_table([list({*map(str.casefold, grid[0])}), ["x"]]), name, ()
    )
    if not candidate or _HEADER_COLUMNS.isdisjoint(candidate[0].cells):
        return []
    if not (rows := parse_table_rows(encode_table(grid), name, ())):
        raise UserError(f"{name} has only headings. Copy the rows below them too.")
    return rows


def _match_by_photo(table: JobTable, rows: Sequence[TableRow]) -> CellChanges:
    """Assign each of `rows` to the first unassigned entry of its photo, or else append it."""
    indexes_by_name: dict[str, list[int]] = defaultdict(list)
    for index, entry in enumerate(table.entries):
        for name in _list_photo_names(entry.cells.get("photo", "")):
            indexes_by_name[name].append(index)
    changes: dict[int, dict[str, str]] = {}
    next_index = len(table.entries)
    for row in rows:
        photo_cell = row.get_text("photo")
        indexes = indexes_by_name[fold_name(photo_cell.replace("\\", "/"))]
        photo_cells = {table.entries[index].cells["photo"] for index in indexes}
        if len(photo_cells) > 1:
            raise UserError(
                f"{photo_cell} could be any of {len(photo_cells)} photos in the table, so nothing "
                "was pasted. Give its directory and extension too, such as case 12/photo.jpg."
            )
        index = next((index for index in indexes if index not in changes), next_index)
        next_index += index == next_index
        changes[index] = row.cells | {"photo": next(iter(photo_cells), photo_cell)}
    return changes


def _list_photo_names(photo_cell: str) -> set[str]:
    """Return the texts that can name a photo: each tail of its path, and its stem."""
    path = PurePosixPath(fold_name(photo_cell.replace("\\", "/")))
    tails = (str(PurePosixPath(*path.parts[start:])) for start in range(len(path.parts)))
    return {*tails, path.stem} - {""}
