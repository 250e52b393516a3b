"""Decoding the text files that spreadsheets and editors save."""

__lazy_modules__ = ["charset_normalizer"]

import codecs
import locale
import math

import charset_normalizer

from engine.errors import UserError

_UNICODE_ENCODINGS = ("utf-8", "utf-16", "utf-32")
_DEFAULT_CODE_PAGE = "cp1252"


def decode_text(content: bytes, file_name: str) -> str:
    """Return `content` decoded as Unicode or, if it is not Unicode, in Excel's code page.

    Excel saves CSV in the system's ANSI code page, which only Windows has. The candidates are
    restricted, and ranked by priority, because statistics misread most lists that have only one or
    two accented names.
    """
    system_encoding = locale.getencoding()
    code_page = system_encoding if system_encoding.startswith("cp") else _DEFAULT_CODE_PAGE
    encodings = [codecs.lookup(name).name for name in (*_UNICODE_ENCODINGS, code_page)]
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise UserError(
            f'{file_name} is not Unicode or {code_page} text. Save it as .xlsx or "CSV UTF-8".'
        )
    return str(min(matches, key=lambda match: encodings.index(codecs.lookup(match.encoding).name)))
