"""Write the packaged app's `licences` directory, from the files that the app contains."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from string import Template

lazy import imageio_ffmpeg
lazy import pillow_heif

from engine.version import VERSION

ROOT = Path(__file__).resolve().parent.parent
_TEXT_DIRECTORY = ROOT / "packaging" / "licences"
_LICENSE_PATH_PATTERN = re.compile("licen[cs]e|copying|notice", re.IGNORECASE)
_QT_LICENSE_NAMES = ("LGPL-3.txt", "GPL-3.txt")
# The texts that these wheels omit. The LGPL 3 incorporates the GPL 3 by reference.
_MISSING_TEXTS_BY_DISTRIBUTION = {
    "imageio-ffmpeg": ("GPL-3.txt",),
    "pillow-heif": ("LGPL-3.txt", "GPL-3.txt"),
    "pyside6-essentials": (*_QT_LICENSE_NAMES, "ICU.txt"),
    "shiboken6": _QT_LICENSE_NAMES,
}


@dataclass(frozen=True)
class Component:
    name: str
    version: str
    license_summary: str
    license_paths: list[Path]


def write_licenses(output_directory: Path, bundled_paths: Iterable[Path]) -> None:
    """Write the notice, an index, and the license texts of each owner of `bundled_paths`."""
    shutil.rmtree(output_directory, ignore_errors=True)
    # Debian's copyright files cite these texts instead of including them.
    shutil.copytree(_TEXT_DIRECTORY, output_directory / "common-licenses")
    (output_directory / "common-licenses" / "README.txt").unlink()
    (output_directory / "README.txt").write_text(_render_notice(), encoding="utf-8")

    index_lines = []
    for component in find_components(bundled_paths):
        _copy_license_texts(component, output_directory / component.name)
        index_lines.append(f"{component.name} {component.version}: {component.license_summary}\n")
    index = "".join(sorted(index_lines, key=str.lower))
    (output_directory / "INDEX.txt").write_text(index, encoding="utf-8")


def find_components(bundled_paths: Iterable[Path]) -> list[Component]:
    paths = {Path(os.path.normpath(path)) for path in bundled_paths}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [
        Component("Likeness", VERSION, project["license"], _list_project_license_paths()),
        Component("Python", platform.python_version(), "PSF-2.0", _list_python_license_paths()),
        *_find_distributions(paths),
        *_find_conda_packages(paths),
        *_find_debian_packages(paths),
    ]


def _copy_license_texts(component: Component, directory: Path) -> None:
    if not component.license_paths:
        raise SystemExit(
            f"{component.name} {component.version} is bundled, but has no licence file. "
            f"Add its text to {_TEXT_DIRECTORY} and to _MISSING_TEXTS_BY_DISTRIBUTION."
        )
    directory.mkdir(exist_ok=True)
    for path in component.license_paths:
        destination = directory / path.name
        # A wheel can have many files named LICENSE, one for each vendored library.
        for parent in path.parents:
            if not destination.exists():
                break
            destination = directory / f"{parent.name}-{destination.name}"
        shutil.copyfile(path, destination)


def _render_notice() -> str:
    template = Template((_TEXT_DIRECTORY / "README.txt").read_text(encoding="utf-8"))
    return template.substitute(
        qt_version=metadata.version("PySide6-Essentials"),
        ffmpeg_version=imageio_ffmpeg.get_ffmpeg_version(),
        imageio_ffmpeg_version=metadata.version("imageio-ffmpeg"),
        libheif_version=pillow_heif.libheif_version(),
        opencv_version=metadata.version("opencv-python-headless"),
    )


def _list_project_license_paths() -> list[Path]:
    return [ROOT / "LICENSE", *sorted(ROOT.glob("resources/*/LICENSE*"))]


def _list_python_license_paths() -> list[Path]:
    directories = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    return [path for directory in directories for path in directory.glob("LICENSE.txt")]


def _find_distributions(bundled_paths: set[Path]) -> Iterator[Component]:
    for distribution in metadata.distributions():
        name = re.sub(r"[-_.]+", "-", distribution.name).lower()
        paths = {file: Path(os.path.normpath(file.locate())) for file in distribution.files or []}
        if name == "likeness-studio" or bundled_paths.isdisjoint(paths.values()):
            continue
        license_paths = [
            path
            for file, path in paths.items()
            if _LICENSE_PATH_PATTERN.search(str(file)) and not path.suffix.startswith(".py")
        ]
        for text_name in _MISSING_TEXTS_BY_DISTRIBUTION.get(name, ()):
            license_paths.append(_TEXT_DIRECTORY / text_name)
        if license_paths:
            # An SBOM is no licence text, but lists the licences of statically linked libraries.
            license_paths += [path for file, path in paths.items() if "sboms" in file.parts]
        fields = distribution.metadata
        summary = fields.get("License-Expression") or fields.get("License") or f"see {name}/"
        yield Component(name, distribution.version, summary.partition("\n")[0], license_paths)


def _find_conda_packages(bundled_paths: set[Path]) -> Iterator[Component]:
    prefix = Path(sys.base_prefix)
    for record_path in prefix.glob("conda-meta/*.json"):
        record = json.loads(record_path.read_text(encoding="utf-8"))
        if bundled_paths.isdisjoint(prefix / file for file in record["files"]):
            continue
        directory = Path(record["extracted_package_dir"], "info", "licenses")
        license_paths = [path for path in directory.rglob("*") if path.is_file()]
        summary = record.get("license", "")
        if not license_paths:
            # Some packages, such as libgcc, declare a standard license without including it.
            summary += " (see common-licenses/)"
            license_paths = [record_path]
        yield Component(f"conda-{record['name']}", record["version"], summary, license_paths)


def _find_debian_packages(bundled_paths: set[Path]) -> Iterator[Component]:
    """Yield the owners of the system libraries that PyInstaller copied, on Debian or Ubuntu."""
    if not shutil.which("dpkg-query"):
        return
    library_paths = set()
    for path in bundled_paths:
        resolved_path = str(path.resolve())
        if ".so" in path.suffixes and resolved_path.startswith("/usr/lib/"):
            # With a merged /usr, dpkg may have recorded either form.
            library_paths |= {resolved_path, resolved_path.removeprefix("/usr")}
    if not library_paths:
        return
    # Each line is "package[:architecture]: path".
    lines = _run_dpkg_query("--search", *library_paths)
    for name in {line.partition(":")[0] for line in lines if not line.startswith("diversion by")}:
        source = _run_dpkg_query("--show", "--showformat=${source:Package} ${Version}\n", name)[0]
        source_name, version = source.split()
        copyright_paths = list(Path("/usr/share/doc", name).glob("copyright"))
        summary = f"system library from the source package {source_name}"
        yield Component(name, version, summary, copyright_paths)


def _run_dpkg_query(*arguments: str) -> list[str]:
    result = subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True)
    return result.stdout.splitlines()
