"""The unit's library of templates: one directory per entry, in the user's data directory."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from engine.cases.record import Record, ShortText
from engine.errors import UserError
from engine.faces.reference import FaceReference
from engine.io.atomic_write import open_atomic, translate_write_errors
from engine.io.hashing import hash_bytes
from engine.paths import get_user_directory

_RECORD_FILE_NAME = "template.json"
_PHOTO_FILE_NAME = "photo"
_THUMBNAIL_FILE_NAME = "thumbnail.png"
_ENTRY_ID_LENGTH = 16


class _TemplateRecord(Record):
    name: ShortText
    reference: FaceReference


@dataclass(frozen=True)
class LibraryEntry:
    directory: Path
    name: str
    reference: FaceReference

    @property
    def record_path(self) -> Path:
        """The path that selects this entry in a job list's template column."""
        return self.directory / _RECORD_FILE_NAME

    @property
    def thumbnail_path(self) -> Path:
        return self.directory / _THUMBNAIL_FILE_NAME

    def read_content(self) -> bytes:
        """Return the bytes of the photo, verified against `reference.file_digest`."""
        remedy = "Right-click the template, remove it, and add its photo again."
        try:
            content = (self.directory / _PHOTO_FILE_NAME).read_bytes()
        except OSError as error:
            raise UserError(
                f'The photo of the template "{self.name}" could not be read: {error.strerror}. '
                + remedy
            ) from error
        if hash_bytes(content) != self.reference.file_digest:
            raise UserError(f'The photo of the template "{self.name}" has been modified. {remedy}')
        return content


def read_entry(record_path: Path) -> LibraryEntry:
    try:
        record = _TemplateRecord.model_validate_json(record_path.read_bytes())
    except (OSError, ValueError, UserError) as error:  # ValidationError is a ValueError.
        raise UserError(
            f"{record_path} is not a template in the library. It may have been removed. "
            "Choose the template again."
        ) from error
    return LibraryEntry(record_path.parent, record.name, record.reference)


def read_library() -> tuple[list[LibraryEntry], list[str]]:
    """Return the entries, sorted by name, and an error message for each unreadable entry."""
    entries = []
    error_messages = []
    for path in get_user_directory("templates").glob(f"*/{_RECORD_FILE_NAME}"):
        try:
            entries.append(read_entry(path))
        except UserError:
            error_messages.append(
                f"The template in {path.parent} could not be read. Delete that directory, and "
                "add the photo to the library again."
            )
    entries.sort(key=lambda entry: (entry.name.casefold(), entry.directory))
    return entries, error_messages


def add_entry(name: str, reference: FaceReference, content: bytes, thumbnail_png: bytes) -> None:
    """Store a template. An entry with the same photo and landmarks is replaced."""
    entry_id = hash_bytes(repr((reference.file_digest, reference.landmarks)).encode())
    directory = get_user_directory("templates") / entry_id[:_ENTRY_ID_LENGTH]
    _write_file(directory / _PHOTO_FILE_NAME, content)
    _write_file(directory / _THUMBNAIL_FILE_NAME, thumbnail_png)
    # The record is written last, so that an interrupted write creates no entry.
    rename_entry(LibraryEntry(directory, name, reference), name)


def rename_entry(entry: LibraryEntry, name: str) -> None:
    record = _TemplateRecord(name=name, reference=entry.reference)
    _write_file(entry.record_path, record.model_dump_json(indent=1).encode())


def remove_entry(entry: LibraryEntry) -> None:
    if entry.directory.exists():  # Another process may have removed it.
        with translate_write_errors(entry.directory):
            shutil.rmtree(entry.directory)


def _write_file(path: Path, content: bytes) -> None:
    with open_atomic(path) as file:
        file.write(content)
