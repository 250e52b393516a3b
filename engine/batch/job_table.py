"""A job list in memory, and the edits that the window makes to it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from engine.batch.columns import find_unrecognized_age_columns
from engine.batch.jobs import JobRow, resolve_cell_path
from engine.io.csv_tables import encode_table
from engine.io.tables import TableRow
from engine.models.library import DEFAULT_SEX_TRANSLATOR

BASIC_COLUMNS = ("photo", "sex", "from_age", "to_age", "birth_date", "photo_date", "template")
_PATH_COLUMNS = ("photo", "template")
_FIRST_LINE_NUMBER = 2  # Line 1 is the header.

type CellChanges = Mapping[int, Mapping[str, str]]
"""The new text by row index, then by column."""


@dataclass(frozen=True, eq=False)
class Entry:
    """A row, compared by identity: it is replaced if it is edited, and not if it moves."""

    cells: dict[str, str]
    has_extra_cells: bool = False


@dataclass(frozen=True)
class JobTable:
    entries: tuple[Entry, ...] = ()
    file_line_numbers: tuple[int, ...] | None = None
    """Each entry's line in the file that was read, or None once a row is added or removed."""

    @classmethod
    def create_from_rows(cls, rows: Sequence[TableRow]) -> Self:
        entries = tuple(Entry(row.cells, row.has_extra_cells) for row in rows)
        return cls(entries, tuple(row.line_number for row in rows))

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """`BASIC_COLUMNS`, followed by every other column that has any text."""
        used = (column for entry in self.entries for column, text in entry.cells.items() if text)
        return tuple(dict.fromkeys((*BASIC_COLUMNS, *used)))

    @cached_property
    def _unrecognized_age_columns(self) -> tuple[str, ...]:
        return find_unrecognized_age_columns(self.columns)

    def get_line_number(self, index: int) -> int:
        numbers = self.file_line_numbers
        return numbers[index] if numbers else index + _FIRST_LINE_NUMBER

    def create_job_row(self, index: int, list_directory: Path, model: str) -> JobRow:
        entry = self.entries[index]
        cells = {"photo": ""} | entry.cells
        row = TableRow(self.get_line_number(index), cells, entry.has_extra_cells)
        return JobRow(
            row, list_directory, self._unrecognized_age_columns, model, DEFAULT_SEX_TRANSLATOR
        )

    def replace_cells(self, changes: CellChanges) -> Self:
        """Return a copy with `changes`. An index after the last row appends rows."""
        entries = list(self.entries)
        entries += [Entry({}) for _ in range(len(entries), max(changes, default=-1) + 1)]
        for index, texts in changes.items():
            cells = entries[index].cells
            if any(cells.get(column, "") != text.strip() for column, text in texts.items()):
                entries[index] = Entry(cells | {key: text.strip() for key, text in texts.items()})
        line_numbers = self.file_line_numbers if len(entries) == len(self.entries) else None
        return type(self)(tuple(entries), line_numbers)

    def append_photos(self, paths: Iterable[Path], list_directory: Path) -> Self:
        """Return a copy with a row for each of `paths` that has none."""
        listed_paths = {
            resolve_cell_path(list_directory, entry.cells.get("photo", ""))
            for entry in self.entries
        }
        new_entries = [
            Entry({"photo": str(path)}) for path in dict.fromkeys(paths) if path not in listed_paths
        ]
        return type(self)((*self.entries, *new_entries)) if new_entries else self

    def remove_rows(self, indexes: Collection[int]) -> Self:
        kept = (entry for index, entry in enumerate(self.entries) if index not in indexes)
        return type(self)(tuple(kept)) if indexes else self

    def duplicate_rows(self, indexes: Collection[int]) -> Self:
        """Return a copy in which each row of `indexes` is followed by a copy with no output."""
        entries = []
        for index, entry in enumerate(self.entries):
            entries.append(entry)
            if index in indexes:
                entries.append(replace(entry, cells=entry.cells | {"output": ""}))
        return type(self)(tuple(entries)) if indexes else self

    def resolve_paths(self, list_directory: Path) -> Self:
        """Return a copy with absolute paths, which is valid in any directory."""

        def resolve_entry(entry: Entry) -> Entry:
            paths = {
                column: str(resolve_cell_path(list_directory, text))
                for column in _PATH_COLUMNS
                if (text := entry.cells.get(column)) and not Path(text).is_absolute()
            }
            return replace(entry, cells=entry.cells | paths) if paths else entry

        return replace(self, entries=tuple(map(resolve_entry, self.entries)))

    def encode_csv(self) -> bytes:
        # A row that was longer than its header stays so. Otherwise it would pass as aligned.
        rows = (
            [entry.cells.get(column, "") for column in self.columns] + ["?"] * entry.has_extra_cells
            for entry in self.entries
        )
        return encode_table([self.columns, *rows])
