"""An output directory's results.csv, which stays true if the process is killed."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from engine.attribute_text import FIELDS_BY_OPTION, format_controls, parse_controls
from engine.batch.config import BatchConfig, RowResult
from engine.batch.jobs import JobRow
from engine.batch.journal import Journal
from engine.errors import UserError
from engine.io.atomic_write import remove_partial_files
from engine.io.csv_tables import encode_table
from engine.io.tables import read_table

RESULTS_KEY = "results"
"""Recorded in the journal for results.csv, in place of a render key."""


_COLUMNS = (
    "line",
    "photo",
    "status",
    "output",
    "message",
    "from_age",
    "to_age",
    "approximate",
    "list",
    *FIELDS_BY_OPTION,
)
_MAX_WRITE_TIME_FRACTION = 0.05  # A write after every row of a long list has quadratic total cost.

type _Cells = dict[str, str]


class ResultsTable:
    """The rows of the current list, followed by those of other lists that share the directory."""

    def __init__(self, config: BatchConfig, journal: Journal) -> None:
        self._config = config
        self._journal = journal
        self._cells_by_line_number = {
            row.line_number: self._create_cells(row, "waiting") for row in config.rows
        }
        self._other_rows = self._read_other_rows()
        self._next_write_time = 0.0

    def get_unrecorded_photo_cells(self) -> dict[str, str]:
        """Return the photo cell of each output whose list is unknown, from an earlier release."""
        return {row["output"]: row["photo"] for row in self._other_rows if not row.get("list")}

    def validate_path(self) -> None:
        path = self._config.results_path
        if not path.exists():
            return
        if path.samefile(self._config.jobs_path):
            raise UserError(
                f"{path} is the job list. Rename it, or choose another output directory."
            )
        if not (self._config.overwrite or self._journal.get_renderings(path)):
            raise UserError(f"{path} exists. Add --overwrite, or choose another output directory.")

    @contextmanager
    def open_for_run(self, affected_names: Collection[str]) -> Iterator[None]:
        """Write the table now, with every row waiting, and again on exit.

        Another list's row is dropped if its output is in `affected_names`, which this run may
        replace or move.
        """
        photo_cells = {row.photo_cell for row in self._config.rows}
        self._other_rows = [
            row
            for row in self._other_rows
            if row["output"] not in affected_names
            and (row.get("list") or row["photo"] not in photo_cells)
        ]
        remove_partial_files(self._config.results_path)
        self._write_table()
        try:
            yield
        finally:
            self._write_table()

    def record_result(self, result: RowResult) -> None:
        cells = self._create_cells(result.row, result.status)
        cells |= {"output": result.output_name, "message": result.message}
        if result.ages:
            ages = {"from_age": result.ages.from_age, "to_age": result.ages.to_age}
            cells |= {column: f"{age.years:g}" for column, age in ages.items()}
            cells["approximate"] = " and ".join(name for name in ages if ages[name].is_approximate)
            # A row has ages only if all of its cells are valid.
            cells |= format_controls(parse_controls(result.row.table_row.cells))
        self._cells_by_line_number[result.row.line_number] = cells
        if time.monotonic() >= self._next_write_time:
            # On Windows, a spreadsheet that has the file open locks it. That must not end the run.
            with suppress(UserError):
                self._write_table()

    def _create_cells(self, row: JobRow, status: str) -> _Cells:
        return {
            "line": str(row.line_number),
            "photo": row.photo_cell,
            "status": status,
            "list": self._config.list_id,
        }

    def _read_other_rows(self) -> list[_Cells]:
        """Return the rows of other lists that still hold: their output, or their list, exists."""
        path = self._config.results_path
        if not self._journal.get_renderings(path):
            return []
        with suppress(UserError, OSError):
            rows = (row.cells for row in read_table(path.read_bytes(), path.name, ["line"]))
            return [
                row
                for row in rows
                if row.get("list") != self._config.list_id
                and (path.parent / (row["output"] or row.get("list", ""))).is_file()
            ]
        return []

    def _write_table(self) -> None:
        start_time = time.monotonic()
        rows = (*self._cells_by_line_number.values(), *self._other_rows)
        table = [_COLUMNS, *([row.get(column, "") for column in _COLUMNS] for row in rows)]
        try:
            self._journal.write_output(self._config.results_path, encode_table(table), RESULTS_KEY)
        finally:
            duration = time.monotonic() - start_time
            self._next_write_time = start_time + duration / _MAX_WRITE_TIME_FRACTION
