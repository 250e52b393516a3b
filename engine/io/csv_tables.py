"""Writing CSV files that are safe to open in Excel."""

import csv
import io
from collections.abc import Iterable, Sequence

_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")


def encode_table(rows: Iterable[Sequence[object]], delimiter: str = ",") -> bytes:
    """Return `rows` as UTF-8 CSV with a BOM for Excel, escaping cells that would be formulas."""
    stream = io.StringIO(newline="")
    csv.writer(stream, delimiter=delimiter).writerows(
        [f"'{cell}" if str(cell).startswith(_FORMULA_PREFIXES) else cell for cell in row]
        for row in rows
    )
    return stream.getvalue().encode("utf-8-sig")


def unescape_cell(text: str) -> str:
    """Return a cell of `encode_table` without the apostrophe that escapes a formula."""
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_PREFIXES) else text
