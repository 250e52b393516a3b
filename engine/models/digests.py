"""Digests that identify a model in pins and batch journals. This module imports no torch."""

import json
from collections.abc import Callable, Mapping
from functools import lru_cache, wraps
from pathlib import Path

from safetensors import SafetensorError, deserialize

from engine.io.hashing import hash_bytes, hash_file
from engine.models.header import create_damaged_model_error, read_header
from engine.models.shared_tensors import read_with_shared_tensors
from engine.paths import ATTRIBUTE_WEIGHTS_DIRECTORY, WEIGHTS_DIRECTORY

RENDERER_VERSION = 1
"""Increment this when a code change alters the pixels rendered from unchanged weights."""

_FORMAT_1_RENDERER_VERSION = 1
_FORMAT_1_SHIPPED_DIGESTS = {
    # Model digest: the SHA-256 of the format 1 file that shipped with the same tensors.
    "23e0f32dfef4f916d452c5c440096facd8450fbe3f770ac6752247848387ac39": (  # cain-v1
        "1b3ea51ae09e6015008bee3c92892949af7a22352b449ad99f482fb8098a59b0"
    ),
    "3841c41d53a1e57ceae47d307da47bb79497aea7758467496c508e5160e067c0": (  # aem
        "9bb5f9046331b50541b5906a8403cba3eff9790211b24cb4c26247bb73fe59a0"
    ),
    "9b57102843caa86835dddb7b56162c88bb2b5382cd3072542a97e9c126b22e07": (  # munit-v1
        "123c6b289c506b8d677fedea28342ffb85f7967ad052c919ff25ca9a39e7564c"
    ),
}
_CACHED_FILE_COUNT = 64


def compute_model_digest(path: Path) -> str:
    """Return the SHA-256 of everything in a model that determines its output.

    It covers shared tensors wherever they are stored, and excludes the card.
    """
    header = read_header(path)
    identity: dict[str, object] = {
        "renderer": RENDERER_VERSION,
        "architecture": header.architecture,
        "without": sorted(header.ablations),
        "ages": [float(age) for age in header.age_range],
        "tensors": read_with_shared_tensors(path, header, _hash_tensors),
    }
    if header.is_layered:
        identity["attributes"] = {
            table_path.stem: _hash_tensors(table_path)
            for table_path in ATTRIBUTE_WEIGHTS_DIRECTORY.glob("*.safetensors")
        }
    return hash_bytes(json.dumps(identity, sort_keys=True).encode())


def compute_format_1_digest(path: Path) -> str | None:
    """Return the file digest by which format 1 pins and journals identify this model.

    Return None if the renderer has changed since, which makes those records unrepeatable.
    """
    if RENDERER_VERSION != _FORMAT_1_RENDERER_VERSION:
        return None
    if path.resolve().parent == WEIGHTS_DIRECTORY.resolve():
        return _FORMAT_1_SHIPPED_DIGESTS.get(compute_model_digest(path)) or _hash_model_file(path)
    return _hash_model_file(path)


def _cache_by_file_version[T](function: Callable[[Path], T]) -> Callable[[Path], T]:
    """Cache `function(path)` until the file's size or modification time changes."""

    @lru_cache(_CACHED_FILE_COUNT)
    def call_cached(path: Path, _size: int, _mtime_ns: int) -> T:
        return function(path)

    @wraps(function)
    def call(path: Path) -> T:
        try:
            stat = path.stat()
            return call_cached(path.absolute(), stat.st_size, stat.st_mtime_ns)
        except (OSError, SafetensorError) as error:
            raise create_damaged_model_error(path) from error

    return call


_hash_model_file = _cache_by_file_version(hash_file)


@_cache_by_file_version
def _hash_tensors(path: Path) -> Mapping[str, tuple[str, list[int], str]]:
    """Return the dtype, shape and SHA-256 of each tensor in the file, by stored name."""
    return {
        name: (tensor["dtype"], tensor["shape"], hash_bytes(tensor["data"]))
        for name, tensor in deserialize(path.read_bytes())  # type: ignore[no-untyped-call]
    }
