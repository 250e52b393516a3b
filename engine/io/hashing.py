"""SHA-256 digests, as hexadecimal strings."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

type FileContents = Mapping[str, bytes]
"""File contents by SHA-256."""


def hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
