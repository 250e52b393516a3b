"""File names that are valid on Linux, macOS and Windows."""

import itertools
import ntpath
import re
import sys
import unicodedata
from pathlib import Path, PureWindowsPath

_FORBIDDEN_CHARACTERS = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_MAX_STEM_LENGTH = 50  # In characters, which take up to 4 of a file name's 255 bytes each.


def is_portable_file_name(name: str) -> bool:
    """Return whether `name` is a single path component that every system accepts."""
    return not (_FORBIDDEN_CHARACTERS.search(name) or _is_reserved_on_windows(name))


def sanitize_stem(text: str) -> str:
    """Return user-entered `text` as a portable file name stem."""
    stem = _FORBIDDEN_CHARACTERS.sub("_", text)[:_MAX_STEM_LENGTH].strip(" .")
    return f"_{stem}" if not stem or _is_reserved_on_windows(stem) else stem


def fold_name(name: str) -> str:
    """Return a value that is equal for names that denote one file on Windows or macOS."""
    return unicodedata.normalize("NFC", name).casefold()


def find_unused_path(directory: Path, title: str, suffix: str) -> Path:
    """Return the first of "title", "title 2", ... with `suffix` that is not in `directory`."""
    stem = sanitize_stem(title)
    stems = itertools.chain([stem], (f"{stem} {number}" for number in itertools.count(2)))
    paths = (directory / f"{candidate}{suffix}" for candidate in stems)
    return next(path for path in paths if not path.exists())


def _is_reserved_on_windows(name: str) -> bool:
    """Return whether `name` is a device name, such as CON or nul.png, or ends in a dot or space."""
    if sys.version_info >= (3, 13):
        return ntpath.isreserved(name)
    return PureWindowsPath(name).is_reserved() or name.endswith((".", " "))
