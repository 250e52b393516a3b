"""Make the packaged app's libheif decoder-only.

The libheif in pillow-heif's wheels links dynamically to the x265 encoder, which is under the GPL.
Likeness only decodes HEIC, with libde265, so the app gets a stub library in place of x265.
"""

import mmap
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

_STUB_SOURCE_PATH = Path(__file__).with_suffix(".c")
_API_GET_SYMBOL_PATTERN = re.compile(rb"x265_api_get_\d+")
# Part of the copyright banner that x265 writes into each stream.
_X265_SIGNATURE = b"H.265/HEVC codec - Copyright"


def is_x265_library(path: Path) -> bool:
    return path.name.startswith("libx265")


def contains_x265(path: Path) -> bool:
    """Return whether the file has x265's code, under any name or linked statically."""
    if path.stat().st_size == 0:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(_X265_SIGNATURE) >= 0


def find_c_compiler() -> str | None:
    return os.environ.get("CC") or shutil.which("cc") or shutil.which("gcc")


def compile_x265_stub(library_path: Path, output_directory: Path) -> Path:
    """Return the path of a new stub with the file name and ABI version of `library_path`."""
    compiler = find_c_compiler()
    if compiler is None:
        raise SystemExit("The x265 stub needs a C compiler. Install GCC or Clang, or set CC.")
    symbol = _API_GET_SYMBOL_PATTERN.search(library_path.read_bytes())
    if symbol is None:
        raise SystemExit(
            f"{library_path} does not export x265_api_get_N. Update {_STUB_SOURCE_PATH.name}."
        )
    options = ["-shared", "-fPIC", f"-DAPI_GET_SYMBOL={symbol.group().decode()}"]
    if sys.platform == "darwin":
        # PyInstaller rewrites the install name, and the new one may be longer.
        options += ["-Wl,-headerpad_max_install_names", "-mmacosx-version-min=11.0"]
    output_directory.mkdir(parents=True, exist_ok=True)
    stub_path = output_directory / library_path.name
    subprocess.run([compiler, *options, "-o", stub_path, _STUB_SOURCE_PATH], check=True)
    return stub_path
