"""Finding the photos among dropped files and directories."""

import re
from collections.abc import Generator, Iterable
from pathlib import Path

from engine.batch.config import STALE_DIRECTORY_NAME
from engine.batch.journal import JOURNAL_FILE_NAME, Journal
from engine.errors import UserError
from engine.images.decoding import PHOTO_SUFFIXES

MAX_PHOTO_COUNT = 5000


def find_photos(paths: Iterable[Path]) -> Generator[None, None, list[Path]]:
    """Return the photos in `paths` and below, in natural order. Yield after each directory.

    Hidden files and a batch's own results are omitted.
    """
    photos = []
    for path in paths:
        if not path.is_dir():
            photos += [path] if _is_photo(path) else []
        for directory, directory_names, file_names in path.walk():
            skipped_names = set()
            if JOURNAL_FILE_NAME in file_names:
                has_written = Journal(directory).has_written
                skipped_names = {STALE_DIRECTORY_NAME, *filter(has_written, file_names)}
            directory_names[:] = [
                name for name in directory_names if name[0] != "." and name not in skipped_names
            ]
            names = (name for name in file_names if name[0] != "." and name not in skipped_names)
            photos += filter(_is_photo, map(directory.joinpath, names))
            _validate_count(len(photos))
            yield
    _validate_count(len(photos))
    if not photos:
        raise UserError("No photo was found there. Add JPEG, PNG, TIFF, HEIC or PDF files.")
    return sorted(photos, key=_get_natural_sort_key)


def _is_photo(path: Path) -> bool:
    return path.suffix.lower() in PHOTO_SUFFIXES


def _validate_count(photo_count: int) -> None:
    if photo_count > MAX_PHOTO_COUNT:
        raise UserError(
            f"There are over {MAX_PHOTO_COUNT:,} photos, so none was added. Add fewer at a time."
        )


def _get_natural_sort_key(path: Path) -> str:
    return re.sub(r"\d+", lambda match: match[0].zfill(20), str(path).casefold())
