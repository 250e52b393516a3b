"""Select the modules and files of the packaged app, and check the result."""

from collections.abc import Iterable
from importlib import metadata
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from x265_stub import contains_x265

# An entry of a PyInstaller table of contents: (destination, source path, type code).
type TocEntry = tuple[str, str, str]

EXCLUDED_MODULES = [
    "IPython",
    "PyQt5",
    "PyQt6",
    "PySide6.QtDesigner",
    "PySide6.QtHelp",
    "PySide6.QtNetwork",
    "PySide6.QtQml",
    "PySide6.QtQuick",
    "PySide6.QtSql",
    "huggingface_hub",
    "hypothesis",
    "matplotlib",
    "mypy",
    "pandas",
    "pytest",
    "readline",  # GNU Readline is under the GPL.
    "scipy",
    "tensorboard",
    "tkinter",
    "transformers",
    "triton",
]
_EXCLUDED_PATH_FRAGMENTS = (
    "EglFS",
    "EglFs",
    "Qt/translations",
    "cv2/data",
    "egldeviceintegrations",
    "libqgtk3",
    # QtAwesome's fonts other than Material Design Icons 6.
    *(
        f"qtawesome/fonts/{name}"
        for name in (
            "codicon",
            "elusive",
            "fontawesome",
            "materialdesignicons5",
            "phosphor",
            "remix",
        )
    ),
    "torch/bin/protoc",
    "torch/include",
    "torch/test",
)


def list_torchvision_libraries() -> list[tuple[str, str]]:
    """Return (source path, destination directory) for torchvision's operator libraries.

    torchvision loads them by path, and PyInstaller's hook names only the former `_C`.
    The benchmark's stock MTCNN needs the non-maximum suppression operator in `_C_stable`.
    """
    directory = Path(str(metadata.distribution("torchvision").locate_file("torchvision")))
    # On Windows, the DLLs that they depend on are in the same directory.
    suffixes = (*EXTENSION_SUFFIXES, ".dll")
    return [
        (str(path), "torchvision") for path in directory.iterdir() if path.name.endswith(suffixes)
    ]


def remove_unused_files(entries: Iterable[TocEntry]) -> list[TocEntry]:
    return [
        entry
        for entry in entries
        if not any(fragment in Path(entry[0]).as_posix() for fragment in _EXCLUDED_PATH_FRAGMENTS)
    ]


def check_bundle(app_directory: Path) -> None:
    """Exit if `app_directory` lacks a required file or has one that must not be distributed."""
    errors = [
        f"{pattern} is missing."
        for pattern in ("torchvision/_C_stable*", "licences/README.txt")
        if not any(app_directory.rglob(pattern))
    ]
    for path in sorted(app_directory.rglob("*")):
        if path.is_symlink() or not path.is_file():
            continue
        relative_path = path.relative_to(app_directory)
        if path.suffix == ".pt":
            errors.append(f"{relative_path} is a pickled checkpoint. Exclude it.")
        # FFmpeg is a separate program, and is distributed under the GPL.
        elif "imageio_ffmpeg" not in relative_path.parts and contains_x265(path):
            errors.append(f"{relative_path} contains x265, which is under the GPL. Exclude it.")
    if errors:
        raise SystemExit("\n".join([f"{app_directory} must not be distributed:", *errors]))
