"""Build the packaged app in dist/, for this operating system and with the installed torch."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

lazy import torch

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from bundle_assets import write_assets
from bundle_contents import check_bundle

from engine.version import VERSION

PACKAGING_DIRECTORY = Path(__file__).resolve().parent
BUILD_DIRECTORY = PACKAGING_DIRECTORY.parent / "build"
DIST_DIRECTORY = PACKAGING_DIRECTORY.parent / "dist"
APP_DIRECTORY = DIST_DIRECTORY / "Likeness"


def build_app() -> None:
    write_assets(BUILD_DIRECTORY / "assets")
    argv = [
        sys.executable,
        "-m",
        "PyInstaller",
        "--noconfirm",
        f"--distpath={DIST_DIRECTORY}",
        f"--workpath={BUILD_DIRECTORY}",
        str(PACKAGING_DIRECTORY / "likeness.spec"),
    ]
    subprocess.run(argv, check=True)
    check_bundle(APP_DIRECTORY)
    if platform.system() == "Linux":
        shutil.copytree(PACKAGING_DIRECTORY / "linux", APP_DIRECTORY, dirs_exist_ok=True)


def create_archive() -> Path:
    """Return the path of a new archive or installer that contains the built app."""
    variant = "cuda" if torch.version.cuda else "cpu"
    stem = f"likeness-{VERSION}-{platform.system()}-{platform.machine()}-{variant}".lower()
    match platform.system():
        case "Windows":
            return _create_windows_installer(stem)
        case "Darwin":
            return _create_macos_zip(stem)
        case _:
            return _create_tarball(stem)


def _create_tarball(stem: str) -> Path:
    base_name = str(DIST_DIRECTORY / stem)
    return Path(shutil.make_archive(base_name, "gztar", DIST_DIRECTORY, APP_DIRECTORY.name))


def _create_windows_installer(stem: str) -> Path:
    default_compiler = Path(os.environ["PROGRAMFILES(X86)"], "Inno Setup 6", "ISCC.exe")
    compiler = shutil.which("iscc") or default_compiler
    options = [f"/DVersion={VERSION}", f"/O{DIST_DIRECTORY}", f"/F{stem}"]
    script_path = PACKAGING_DIRECTORY / "windows" / "likeness.iss"
    subprocess.run([compiler, *options, script_path], check=True)
    return DIST_DIRECTORY / f"{stem}.exe"


def _create_macos_zip(stem: str) -> Path:
    archive_path = DIST_DIRECTORY / f"{stem}.zip"
    # Unlike zipfile, ditto preserves the bundle's symbolic links.
    options = ["-c", "-k", "--keepParent"]
    subprocess.run(["ditto", *options, DIST_DIRECTORY / "Likeness.app", archive_path], check=True)
    return archive_path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--no-archive", action="store_true", help="do not create the archive or installer"
    )
    arguments = parser.parse_args()
    build_app()
    print(f"Built {APP_DIRECTORY if arguments.no_archive else create_archive()}")


if __name__ == "__main__":
    main()
