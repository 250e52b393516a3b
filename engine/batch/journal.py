"""An append-only log of a directory's batches: their rows, written files and review decisions.

A rerun uses it to skip finished rows, and to avoid replacing another row's or a user's files.
"""

import contextlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.batch.keys import RowKeys
from engine.batch.row_ages import EnteredAges
from engine.errors import UserError
from engine.faces.face import Face, create_validated_face
from engine.io.atomic_write import open_atomic, remove_partial_files, translate_write_errors
from engine.io.file_names import fold_name
from engine.io.hashing import hash_bytes, hash_file

FORMAT_VERSION = 3
"""Format 2 changed how a render key is computed. Format 3 added row records, ages and notes."""
JOURNAL_FILE_NAME = ".likeness-batch.jsonl"

type NotesByRenderKey = dict[str, list[str] | None]
"""The notes on the photo of each rendering. Formats 1 and 2 recorded none."""


@dataclass(frozen=True)
class RowRecord:
    """A row as the latest run of it saw it."""

    row_id: str
    list_id: str
    line_number: int
    photo_cell: str
    keys: RowKeys
    output_name: str
    """Empty while the row has no target age."""


@dataclass(frozen=True)
class ChosenFace:
    face: Face
    page: int | None
    """None in formats 1 and 2, whose landmarks are on the row's page, in the file's pixel grid."""


class Journal:
    def __init__(self, output_directory: Path) -> None:
        self._path = output_directory / JOURNAL_FILE_NAME
        self.row_records: dict[str, RowRecord] = {}
        """Keyed by row ID."""
        self._output_owners: dict[str, RowRecord] = {}
        """Keyed by `fold_name`."""
        self.names_by_render_key: dict[str, set[str]] = defaultdict(set)
        self._renderings: dict[str, dict[str, NotesByRenderKey]] = defaultdict(dict)
        """Keyed by file name, then by SHA-256."""
        self._chosen_faces: dict[str, ChosenFace] = {}
        self._confirmed_ages: dict[tuple[str, str], EnteredAges] = {}
        if self._path.exists():
            for line in self._path.read_bytes().splitlines():
                # A crash can truncate a line.
                with contextlib.suppress(ValueError, KeyError, TypeError):
                    self._load_entry(json.loads(line))

    def get_output_owner(self, name: str) -> RowRecord | None:
        """Return the last record that had the output `name`, in any letter case."""
        return self._output_owners.get(fold_name(name))

    def has_written(self, name: str) -> bool:
        return name in self._renderings

    def get_renderings(self, path: Path) -> NotesByRenderKey:
        """Return the entries for `path`: none if it is missing, edited or not a batch's."""
        if self.has_written(path.name):
            with contextlib.suppress(OSError, ValueError):
                return self._renderings[path.name].get(hash_file(path), {})
        return {}

    def write_output(
        self, path: Path, content: bytes, render_key: str, notes: Sequence[str] = ()
    ) -> None:
        """Append the entry before writing the file: an entry without its file is harmless."""
        if self.has_written(path.name) and not path.exists():
            remove_partial_files(path)
        self.record_output(path.name, hash_bytes(content), render_key, notes)
        with open_atomic(path) as file:
            file.write(content)

    def record_output(self, name: str, digest: str, render_key: str, notes: Sequence[str]) -> None:
        entry = {"name": name, "sha256": digest, "origin": render_key, "notes": list(notes)}
        self._append_entries([entry])

    def record_rows(self, records: Iterable[RowRecord]) -> None:
        self._append_entries(
            [
                _serialize_row_record(record)
                for record in records
                if record != self.row_records.get(record.row_id)
                or (record.output_name and record != self.get_output_owner(record.output_name))
            ]
        )

    def get_chosen_face(self, row_id: str) -> ChosenFace | None:
        return self._chosen_faces.get(row_id)

    def record_chosen_face(self, row_id: str, face: Face, page: int) -> None:
        self._append_entries([{"row": row_id, "landmarks": face.landmarks.tolist(), "page": page}])

    def get_confirmed_ages(self, row_id: str, job_key: str) -> EnteredAges | None:
        return self._confirmed_ages.get((row_id, job_key))

    def record_confirmed_ages(self, row_id: str, job_key: str, ages: EnteredAges) -> None:
        entry = {"row": row_id, "job": job_key, "ages": [ages.from_age, ages.to_age]}
        self._append_entries([entry])

    def _load_entry(self, entry: dict[str, Any]) -> None:
        if entry["format"] > FORMAT_VERSION:
            raise UserError(
                f"{self._path.parent} is from a newer Likeness (journal format {entry['format']}). "
                "Update Likeness, or choose another output directory."
            )
        if "record" in entry:
            record = _deserialize_row_record(entry)
            self.row_records[record.row_id] = record
            if record.output_name:
                self._output_owners[fold_name(record.output_name)] = record
        elif "landmarks" in entry:
            face = create_validated_face(entry["landmarks"])
            self._chosen_faces[entry["row"]] = ChosenFace(face, entry.get("page"))
        elif "ages" in entry:
            self._confirmed_ages[entry["row"], entry["job"]] = EnteredAges(*entry["ages"])
        else:
            name, render_key = entry["name"], entry["origin"]
            self._renderings[name].setdefault(entry["sha256"], {})[render_key] = entry.get("notes")
            self.names_by_render_key[render_key].add(name)

    def _append_entries(self, entries: Sequence[dict[str, Any]]) -> None:
        entries = [{"format": FORMAT_VERSION} | entry for entry in entries]
        with translate_write_errors(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a", encoding="utf-8") as file:
                # The newline comes first, to terminate a truncated previous line.
                file.writelines("\n" + json.dumps(entry) for entry in entries)
        for entry in entries:
            self._load_entry(entry)


def _serialize_row_record(record: RowRecord) -> dict[str, Any]:
    keys = record.keys
    return {
        "record": record.row_id,
        "list": record.list_id,
        "line": record.line_number,
        "photo": record.photo_cell,
        "keys": [keys.photo_digest, keys.subject_key, keys.job_key, keys.other_cells_key],
        "output": record.output_name,
    }


def _deserialize_row_record(entry: dict[str, Any]) -> RowRecord:
    return RowRecord(
        row_id=entry["record"],
        list_id=entry["list"],
        line_number=entry["line"],
        photo_cell=entry["photo"],
        keys=RowKeys(*entry["keys"]),
        output_name=entry["output"],
    )
