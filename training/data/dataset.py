"""File access to a dataset: a directory or a zip archive of labeled photos."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.errors import UserError
from engine.faces.landmarks import DENSE_LANDMARK_COUNT
from engine.images.decoding import decode_photo
from engine.io.tables import TABLE_SUFFIXES, TableRow
from training.config.label_rules import LabelRules
from training.data.layouts import Layout, read_layout
from training.data.zip_names import (
    decode_names,
    has_unknown_encoding,
    normalize_name,
    select_encoding,
)

_LANDMARKS_FILE_NAME = "shapes.npz"
_MISSING_COORDINATE = -32768  # The int16 sentinel in that file.
_READ_ERRORS = (OSError, ValueError, KeyError, RuntimeError, zipfile.BadZipFile, zlib.error)
_MAX_MEMBER_MEGABYTES = 1000  # The uncompressed size of one zip member.


class Dataset:
    def __init__(self, path: Path, rules: LabelRules = "default") -> None:
        self.path = path
        self._rules = rules
        self._archive = _open_archive(path)
        self._members_by_name: dict[str, zipfile.ZipInfo] = {}
        if self._archive is None:
            files = filter(Path.is_file, path.rglob("*"))
            self._load_layout(file.relative_to(path).as_posix() for file in files)
        elif rules == "legacy":
            self._load_members({member.filename: member for member in self._archive.infolist()})
        else:
            self._load_archive(self._archive.infolist())
        if not self.rows:
            message = (
                f"{self.path} has no labels. Add a labels.csv or labels.xlsx with the columns "
                "photo, age and sex, or sort the photos into one directory per age group, such as "
                "20-29."
            )
            raise UserError(" ".join([message, *self.notes]))

    @property
    def layout_name(self) -> str:
        return self._layout.name

    @property
    def rows(self) -> list[TableRow]:
        """One row of labels per photo."""
        return self._layout.rows

    @property
    def notes(self) -> Sequence[str]:
        return self._layout.notes

    def _load_layout(self, names: Iterable[str]) -> None:
        self._relative_paths = [
            relative_path
            for relative_path in map(PurePosixPath, sorted(names))
            if not any(part.startswith((".", "__MACOSX")) for part in relative_path.parts)
        ]
        root_name = self.path.stem if self._archive else self.path.resolve().name
        self._layout: Layout = read_layout(
            self._relative_paths, self._read_file, root_name, self._rules
        )

    def _load_members(self, members_by_name: dict[str, zipfile.ZipInfo]) -> None:
        self._members_by_name = members_by_name
        self._load_layout(name for name in members_by_name if not name.endswith("/"))

    def _load_archive(self, members: list[zipfile.ZipInfo]) -> None:
        """Load the layout, with the members' names in the encoding that matches its rows."""
        encoding = select_encoding(members)
        self._load_members(decode_names(members, encoding))
        if (matching_encoding := select_encoding(members, self._layout.photo_cells)) != encoding:
            encoding = matching_encoding
            self._load_members(decode_names(members, encoding))
        if any(name != member.filename for name, member in self._members_by_name.items()):
            note = f"The file names in the zip were read as {encoding}."
            self._layout = replace(self._layout, notes=[*self.notes, note])

    def compute_fingerprint(self) -> str:
        """Return a digest of the path, size and modification time of each photo and label file."""
        paths = [self.path]
        if not self._archive:
            paths = [self.path / relative_path for relative_path in self._relative_paths]
            paths += [self.path / row.cells["photo"] for row in self.rows]
        digest = hashlib.sha256()
        for path in filter(Path.is_file, dict.fromkeys(paths)):
            stat = path.stat()
            digest.update(repr((path.absolute(), stat.st_size, stat.st_mtime_ns)).encode())
        # Without notes, every rule gives the same rows, so all share the cache that "legacy" built.
        if self.notes and self._rules != "legacy":
            digest.update(self._rules.encode())
        return digest.hexdigest()[:20]

    def read_photo(self, name: str) -> ImageArray:
        return decode_photo(io.BytesIO(self._read_file(name)), name).pixels

    def read_dense_landmarks(self) -> FloatArray:
        """Return each row's dense landmarks in photo pixels, (row_count, 75, 2); NaN if absent."""
        expected_shape = (len(self.rows), DENSE_LANDMARK_COUNT, 2)
        paths = [path for path in self._relative_paths if path.name == _LANDMARKS_FILE_NAME]
        if not paths:
            return np.broadcast_to(np.float32(np.nan), expected_shape)
        try:
            quarter_pixels = np.load(io.BytesIO(self._read_file(str(paths[0]))))["quarter_pixels"]
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise UserError(
                f"{_LANDMARKS_FILE_NAME} in {self.path} is damaged or has no quarter_pixels "
                "array. Regenerate or remove it."
            ) from error
        if quarter_pixels.shape != expected_shape:
            raise UserError(
                f"{_LANDMARKS_FILE_NAME} in {self.path} has shape {quarter_pixels.shape}, expected "
                f"{expected_shape} (label rows, landmarks, x and y). Regenerate or remove it."
            )
        is_missing = quarter_pixels == _MISSING_COORDINATE
        dense_landmarks = np.where(is_missing, np.nan, quarter_pixels / 4)
        return np.asarray(dense_landmarks, np.float32)

    def _read_file(self, name: str) -> bytes:
        try:
            if self._archive is None:
                return (self.path / name).read_bytes()
            member = self._members_by_name.get(name) or self._members_by_name[normalize_name(name)]
            if member.file_size > _MAX_MEMBER_MEGABYTES * 1e6:
                raise UserError(
                    f"{name} exceeds {_MAX_MEMBER_MEGABYTES} MB uncompressed. "
                    "Remove it from the zip."
                )
            return self._archive.read(member)
        except _READ_ERRORS as error:
            raise UserError(f"{name} is missing or unreadable. {self._get_remedy(name)}") from error

    def _get_remedy(self, missing_name: str) -> str:
        if missing_name.isascii():
            return "Check the path."
        remedy = 'Check the path. If the name is garbled, save the table as .xlsx or "CSV UTF-8".'
        if any(map(has_unknown_encoding, self._members_by_name.values())):
            remedy += " The zip does not record its names' encoding, so try it unpacked."
        return remedy


def _open_archive(path: Path) -> zipfile.ZipFile | None:
    """Return the zip at `path`, or None if `path` is a directory."""
    if path.is_dir():
        return None
    if path.suffix.lower() in TABLE_SUFFIXES:
        raise UserError(f"The dataset {path} is a table. Give the directory that contains it.")
    try:
        return zipfile.ZipFile(path)
    except UnicodeDecodeError as error:
        raise UserError(
            f"{path} marks its file names as UTF-8, but they have another encoding. "
            "Unpack it, and give the directory."
        ) from error
    except (OSError, NotImplementedError, zipfile.BadZipFile) as error:
        raise UserError(
            f"The dataset {path} is not a directory or a zip. Check the path."
        ) from error
