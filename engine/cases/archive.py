"""The case file: a zip of case.json and files/<SHA-256>. Members are never extracted to disk."""

import hashlib
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, override

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import BaseModel

from engine.cases.case import FORMAT_VERSION, Case
from engine.cases.migration import migrate_format_1
from engine.errors import UserError
from engine.io.atomic_write import open_atomic, remove_partial_files, sync_directory
from engine.io.hashing import FileContents, hash_bytes

CASE_SUFFIX = ".likeness"
MAX_CASE_MEGABYTES = 2000
_INDEX_NAME = "case.json"
_MAX_INDEX_BYTES = 20_000_000
_CHUNK_BYTES = 2**20
_CORRUPT_ARCHIVE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    OSError,
    RuntimeError,
    ValueError,
)


class _FormatProbe(BaseModel):
    """Reads `format` alone, so that a newer case is not reported as damaged."""

    format: int


class _ArchivedFiles(Mapping[str, bytes]):
    """Reads a file from the archive on each access, so that none stays in memory."""

    def __init__(self, path: Path, digests: set[str]) -> None:
        self._path = path
        self._digests = digests

    @override
    def __getitem__(self, digest: str) -> bytes:
        if digest not in self._digests:
            raise KeyError(digest)
        with _open_archive(self._path) as archive:
            return _read_file(archive, digest)

    @override
    def __iter__(self) -> Iterator[str]:
        return iter(self._digests)

    @override
    def __len__(self) -> int:
        return len(self._digests)


def write_case(path: Path, case: Case, files: FileContents) -> None:
    """Write `case` atomically, with those of `files` that it references."""
    index_json = case.model_dump_json(indent=1).encode()
    digests = sorted(case.get_file_digests())
    total_bytes = sum(len(files[digest]) for digest in digests)
    if total_bytes > MAX_CASE_MEGABYTES * 1e6 or len(index_json) > _MAX_INDEX_BYTES:
        raise UserError(f"The case is over {MAX_CASE_MEGABYTES} MB. Remove some of its photos.")
    remove_partial_files(path)
    with open_atomic(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_INDEX_NAME, index_json, zipfile.ZIP_DEFLATED)
        for digest in digests:
            archive.writestr(f"files/{digest}", files[digest])
    sync_directory(path.parent)  # The caller deletes the recovery copy next.


def read_index(path: Path) -> Case:
    """Return the case without reading or verifying its files."""
    with _open_archive(path) as archive:
        return _parse_index(archive, path)


def read_case(path: Path) -> tuple[Case, dict[str, bytes]]:
    """Return the case and its files by digest, after verifying every digest."""
    with _open_archive(path) as archive:
        case = _parse_bounded_index(archive, path)
        return case, {digest: _read_file(archive, digest) for digest in case.get_file_digests()}


def stream_case(path: Path) -> tuple[Case, FileContents]:
    """Return the same as `read_case`, with files that are read from `path` on each access."""
    with _open_archive(path) as archive:
        case = _parse_bounded_index(archive, path)
        digests = case.get_file_digests()
        for digest in digests:
            hasher = hashlib.sha256()
            with _open_member(archive, _get_file_member(archive, digest)) as stream:
                while chunk := stream.read(_CHUNK_BYTES):
                    hasher.update(chunk)
            _validate_digest(hasher.hexdigest(), digest)
    return case, _ArchivedFiles(path, digests)


def is_case_path(path: Path) -> bool:
    return path.suffix.lower() == CASE_SUFFIX


def lock_case(path: Path) -> BaseFileLock:
    """Lock the case against other windows. The OS releases the lock if the process dies."""
    path = path.resolve()
    lock_path = path.with_name(f".{path.name}.lock")
    # In a shared directory, other accounts must be able to open the lock file to test the lock.
    lock = FileLock(lock_path, timeout=0, mode=0o666, thread_local=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise UserError(f"{path.name} is open in another window. Close it there.") from error
    except OSError as error:
        # In a read-only directory the case can be read but not saved, so it needs no lock.
        if lock_path.exists() and os.access(path.parent, os.W_OK):
            raise UserError(
                f"{path.name} is locked by another account ({error.strerror}). Close it there. "
                f"If it is not open, delete {lock_path}."
            ) from error
    return lock


def unlock_case(lock: BaseFileLock) -> None:
    if lock.is_locked:
        # Unlink before releasing, so that another window's lock file is never deleted.
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()


def validate_replaceable(path: Path) -> None:
    """Raise UserError unless a case may be saved at `path`.

    An unreadable file is never replaced: it may be from a newer version, or be recoverable.
    """
    if not is_case_path(path):
        raise UserError(f"{path.name} is not a case file name. End the name in {CASE_SUFFIX}.")
    if path.exists():
        try:
            stream_case(path)
        except UserError as error:
            raise UserError(f"{error} It was not replaced: save under another name.") from error


@contextmanager
def _open_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    """Yield the archive, and re-raise any parsing error in the block as a UserError."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise UserError(f"{path} could not be opened: {error.strerror}.") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            yield archive
    except MemoryError as error:
        raise UserError(
            f"There is not enough memory to read {path.name}. Close other programs, or use a "
            "computer with more memory."
        ) from error
    except _CORRUPT_ARCHIVE_ERRORS as error:
        raise _create_damaged_case_error(path) from error


def _parse_index(archive: zipfile.ZipFile, path: Path) -> Case:
    member = archive.getinfo(_INDEX_NAME)
    if member.file_size > _MAX_INDEX_BYTES:
        raise ValueError(f"{_INDEX_NAME} has {member.file_size} bytes, over {_MAX_INDEX_BYTES}")
    # Unlike pydantic's parser, which aborts the process, json raises MemoryError.
    index = json.loads(_read_member(archive, member))
    format_version = _FormatProbe.model_validate(index).format
    if format_version > FORMAT_VERSION:
        raise UserError(
            f"{path.name} is from a newer Likeness (case format {format_version}). "
            "Update Likeness to open it."
        )
    try:
        case = Case.model_validate(index, by_name=False)
    except UserError as error:  # From the range checks of landmarks and render parameters.
        raise _create_damaged_case_error(path) from error
    # Format 3 only added fields, which have defaults.
    return migrate_format_1(case) if format_version == 1 else case.copy_with(format=FORMAT_VERSION)


def _parse_bounded_index(archive: zipfile.ZipFile, path: Path) -> Case:
    """Return the case. Raise UserError if its files exceed the size limit."""
    case = _parse_index(archive, path)
    members = (_get_file_member(archive, digest) for digest in case.get_file_digests())
    if sum(member.file_size for member in members) > MAX_CASE_MEGABYTES * 1e6:
        raise UserError(f"{path.name} unpacks to over {MAX_CASE_MEGABYTES} MB, the limit.")
    return case


def _get_file_member(archive: zipfile.ZipFile, digest: str) -> zipfile.ZipInfo:
    return archive.getinfo(f"files/{digest}")


def _read_file(archive: zipfile.ZipFile, digest: str) -> bytes:
    content = _read_member(archive, _get_file_member(archive, digest))
    _validate_digest(hash_bytes(content), digest)
    return content


def _validate_digest(actual_digest: str, expected_digest: str) -> None:
    if actual_digest != expected_digest:
        raise ValueError(f"files/{expected_digest} does not match its SHA-256")


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with _open_member(archive, member) as stream:
        return stream.read(member.file_size)


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    # zipfile bounds the decompressed size of a read only for these two methods.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{member.filename} has unsupported compression {member.compress_type}")
    return archive.open(member)


def _create_damaged_case_error(path: Path) -> UserError:
    return UserError(f"{path.name} is damaged, or is not a case. Use a backup or another copy.")
