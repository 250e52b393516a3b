"""Readers that convert each supported dataset layout to rows of photo, age, sex and person."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from engine.errors import UserError
from engine.images.decoding import PHOTO_SUFFIXES
from engine.io.tables import TABLE_SUFFIXES, MissingColumnError, TableRow, read_table
from engine.io.text_decoding import decode_text
from training.config.label_rules import LabelRules
from training.data.directory_labels import DirectoryLabels, format_names

type FileReader = Callable[[str], bytes]

_LABELS_STEM = "labels"
_REQUIRED_COLUMNS = ("photo", "age", "sex")
_COLUMN_SYNONYMS = {"file": "photo", "gender": "sex", "race": "group", "identity": "person"}
_CELEBA_ATTRIBUTE_FILE_NAMES = ("list_attr_celeba.txt", "list_attr_celeba.csv")
_CELEBA_SEXES = {"1": "male", "-1": "female"}
_UTK_FACE_PATTERN = re.compile(r"(?P<age>\d{1,3})_(?P<sex>[01])_(?P<group>\d)_\d+.*")
_FG_NET_PATTERN = re.compile(r"(?P<person>\d{3})A(?P<age>\d\d)[a-z]?", re.IGNORECASE)
_CACD_PATTERN = re.compile(r"(?P<age>\d{1,2})_(?P<person>\D+)_\d{4}")


@dataclass(frozen=True)
class Layout:
    name: str
    rows: list[TableRow]
    """One row of labels per photo. It is empty if no layout matches."""
    notes: Sequence[str] = ()
    """How the labels were read, wherever `LabelRules` could change that."""
    photo_cells: Sequence[str] = ()
    """The photo paths as the tables spell them, each relative to its table."""


def read_layout(
    paths: Sequence[PurePosixPath],
    read_file: FileReader,
    root_name: str = "",
    rules: LabelRules = "default",
) -> Layout:
    """Return the layout of `paths`, which are relative to the directory or zip `root_name`."""
    photo_paths = [path for path in paths if path.suffix.lower() in PHOTO_SUFFIXES]
    if celeba_paths := [
        path for path in paths if path.name.lower() in _CELEBA_ATTRIBUTE_FILE_NAMES
    ]:
        rows = _read_celeba_rows(celeba_paths[0], paths, photo_paths, read_file)
        return Layout("CelebA's attribute list", rows)
    table_layout, errors_by_path = _read_table_layout(paths, read_file, rules)
    if table_layout.rows:
        return table_layout
    layout = _read_path_layout(photo_paths, root_name, rules)
    if layout.rows:
        return replace(layout, notes=[*table_layout.notes, *layout.notes])
    for path, error in errors_by_path.items():
        if path.suffix.lower() != ".txt" or path.stem.lower() == _LABELS_STEM:
            raise UserError(" ".join([str(error), *layout.notes])) from error
    return layout


def _read_table_layout(
    paths: Sequence[PurePosixPath], read_file: FileReader, rules: LabelRules
) -> tuple[Layout, dict[PurePosixPath, UserError]]:
    """Return the rows of the tables, and the errors of the files that may not be label tables."""
    table_paths = _list_table_paths(paths, rules)
    # A labels.txt is as often a list of class names.
    label_paths = [
        path
        for path in table_paths
        if path.stem.lower() == _LABELS_STEM and path.suffix.lower() != ".txt"
    ]
    rows = []
    photo_cells = []
    notes = []
    errors_by_path = {}
    non_csv_names = []
    suffix_by_directory: dict[PurePosixPath, str] = {}
    for path in label_paths or table_paths:
        suffix = path.suffix.lower()
        if suffix_by_directory.get(path.parent, suffix) != suffix:
            continue  # It is probably the same table in another format.
        try:
            table_rows = read_table(
                read_file(str(path)), path.name, _REQUIRED_COLUMNS, _COLUMN_SYNONYMS
            )
        except UserError as error:
            is_missing_column = isinstance(error, MissingColumnError)
            if label_paths or (suffix == ".csv" and not is_missing_column):
                raise
            errors_by_path[path] = error
            if not is_missing_column:
                notes.append(f"{path} was not read. {error}")
            continue
        for row in table_rows:
            photo_cells.append(row.cells["photo"])
            row.cells["photo"] = str(path.parent / row.cells["photo"].replace("\\", "/"))
        rows += table_rows
        suffix_by_directory[path.parent] = suffix
        if suffix != ".csv":
            non_csv_names.append(str(path))
    if non_csv_names:
        notes.append(f"Labels are from {format_names(non_csv_names)}.")
    name = label_paths[0].name.lower() if label_paths else "a table of labels"
    return Layout(name, rows, notes, photo_cells), errors_by_path


def _list_table_paths(paths: Sequence[PurePosixPath], rules: LabelRules) -> list[PurePosixPath]:
    """Return the files that may be tables, in the order of `TABLE_SUFFIXES`."""
    suffixes = (".csv",) if rules == "legacy" else TABLE_SUFFIXES
    # Excel keeps a lock file such as ~$labels.xlsx beside an open workbook.
    table_paths = [
        path for path in paths if path.suffix.lower() in suffixes and not path.name.startswith("~$")
    ]
    return sorted(table_paths, key=lambda path: suffixes.index(path.suffix.lower()))


def _read_path_layout(
    photo_paths: Sequence[PurePosixPath], root_name: str, rules: LabelRules
) -> Layout:
    """Return the labels in the directory names and, with precedence, in the file names."""
    directories = {path.parts[:-1] for path in photo_paths}
    labels = DirectoryLabels(directories, root_name, rules)
    cells_by_directory = {directory: labels.get_cells(directory) for directory in directories}
    rows = []
    directories_needing_age = set()
    for path in photo_paths:
        name_cells = _parse_file_name(path.stem)
        directory = path.parts[:-1]
        if not name_cells:
            directories_needing_age.add(directory)
        rows.append(TableRow(0, {"photo": str(path)} | cells_by_directory[directory] | name_cells))
    notes = [*labels.describe_ages(directories_needing_age), *labels.describe_sexes()]
    has_labels = any(len(row.cells) > 1 for row in rows)
    return Layout("file and directory names", rows if has_labels else [], notes)


def _read_celeba_rows(
    attributes_path: PurePosixPath,
    paths: Sequence[PurePosixPath],
    photo_paths: Sequence[PurePosixPath],
    read_file: FileReader,
) -> list[TableRow]:
    """Return rows without ages: CelebA's binary Young attribute is too coarse to use."""
    photo_by_stem = {path.stem: str(path) for path in photo_paths}
    person_by_photo = {
        line[0]: line[-1]
        for path in paths
        if path.name.lower() == "identity_celeba.txt"
        for line in _tokenize_lines(read_file(str(path)), path.name)
        if line
    }
    return [
        TableRow(
            line_number,
            {
                "photo": photo_by_stem.get(PurePosixPath(photo_name).stem, photo_name),
                "sex": _CELEBA_SEXES.get(male_cell, male_cell),
                "person": person_by_photo.get(photo_name, ""),
            },
        )
        for line_number, photo_name, male_cell in _iter_celeba_attributes(
            read_file(str(attributes_path)), attributes_path.name
        )
    ]


def _iter_celeba_attributes(content: bytes, file_name: str) -> Iterator[tuple[int, str, str]]:
    """Yield each row's line number, photo name and Male cell."""
    if file_name.lower().endswith(".csv"):
        for row in read_table(content, file_name, ("male",)):
            first_cell = next(iter(row.cells.values()))
            yield row.line_number, row.cells.get("image_id", first_cell), row.cells["male"]
        return
    lines = _tokenize_lines(content, file_name)
    header = next((line for line in lines[:2] if "Male" in line), None)
    if header is None:
        raise UserError(f"{file_name} has no column named Male. Download it again.")
    # A negative index, because the header of the .txt file omits the photo column.
    male_column = header.index("Male") - len(header)
    for line_number, line in enumerate(lines, 1):
        if len(line) >= len(header) and line is not header:
            yield line_number, line[0], line[male_column]


def _tokenize_lines(content: bytes, file_name: str) -> list[list[str]]:
    return [line.replace(",", " ").split() for line in decode_text(content, file_name).splitlines()]


def _parse_file_name(stem: str) -> dict[str, str]:
    """Return the cells that a published dataset encodes in `stem`. They always include an age."""
    if match := _UTK_FACE_PATTERN.fullmatch(stem):
        return match.groupdict() | {"sex": "male" if match["sex"] == "0" else "female"}
    if match := _FG_NET_PATTERN.fullmatch(stem) or _CACD_PATTERN.fullmatch(stem):
        return match.groupdict()
    return {}
