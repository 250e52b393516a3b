"""Decoding a zip's member names, whose encoding only newer archivers record."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from zipfile import ZipInfo

_ZIP_DEFAULT_ENCODING = "cp437"
_UTF_8_FLAG = 0x800
# macOS and Linux write UTF-8 without the flag. Windows writes its OEM code page, and some
# archivers write its ANSI code page.
_ENCODINGS = (
    "utf-8",
    _ZIP_DEFAULT_ENCODING,
    *("cp850", "cp852", "cp866", "cp737", "cp857", "cp862", "cp720", "cp775", "cp874"),
    *("gb18030", "cp932", "cp949", "cp950"),
    *(f"cp{number}" for number in range(1250, 1259)),
)


def has_unknown_encoding(member: ZipInfo) -> bool:
    return not (member.flag_bits & _UTF_8_FLAG or member.orig_filename.isascii())


def normalize_name(name: str) -> str:
    """Return `name` with forward slashes and with composed accents, which macOS decomposes."""
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def decode_names(members: Iterable[ZipInfo], encoding: str) -> dict[str, ZipInfo]:
    return {_decode_name(member, encoding): member for member in members}


def select_encoding(members: Iterable[ZipInfo], expected_names: Iterable[str] = ()) -> str:
    """Return the first of the encodings under which `members` best match `expected_names`.

    Names are too short for statistical detection, whereas a match with a table's cell is proof.
    """
    members = list(filter(has_unknown_encoding, members))
    if not members:
        return _ENCODINGS[0]
    expected_parts = _collect_parts(map(normalize_name, expected_names))
    scores_by_encoding = {}
    for encoding in _ENCODINGS:
        with suppress(UnicodeDecodeError):
            parts = _collect_parts(decode_names(members, encoding))
            if not expected_parts or parts >= expected_parts:
                return encoding
            scores_by_encoding[encoding] = len(parts & expected_parts)
    return max(scores_by_encoding, key=scores_by_encoding.__getitem__)


def _collect_parts(names: Iterable[str]) -> set[str]:
    """Return the non-ASCII components of `names`."""
    return {part for name in names for part in name.split("/") if not part.isascii()}


def _decode_name(member: ZipInfo, encoding: str) -> str:
    # zipfile replaces `filename` if the member has a Unicode Path extra field.
    has_unicode_path = member.filename != ZipInfo(member.orig_filename).filename
    if has_unicode_path or not has_unknown_encoding(member):
        return normalize_name(member.filename)
    return normalize_name(member.orig_filename.encode(_ZIP_DEFAULT_ENCODING).decode(encoding))
