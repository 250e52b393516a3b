from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import bundle_licenses
import pytest
from bundle_licenses import write_licenses


def get_module_path(name):
    return Path(find_spec(name).origin)


@pytest.fixture(scope="module")
def license_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("app") / "licences"
    module_names = ("PySide6.QtCore", "imageio_ffmpeg", "numpy", "pillow_heif", "python_calamine")
    write_licenses(directory, map(get_module_path, module_names))
    return directory


@pytest.mark.parametrize(
    ("path", "expected_text"),
    [
        ("pyside6-essentials/LGPL-3.txt", "GNU LESSER GENERAL PUBLIC LICENSE"),
        ("pyside6-essentials/GPL-3.txt", "GNU GENERAL PUBLIC LICENSE"),
        ("imageio-ffmpeg/GPL-3.txt", "GNU GENERAL PUBLIC LICENSE"),
        ("pillow-heif/LGPL-3.txt", "GNU LESSER GENERAL PUBLIC LICENSE"),
        ("python-calamine/python-calamine.cyclonedx.json", "quick-xml"),
        ("Python/LICENSE.txt", "PYTHON SOFTWARE FOUNDATION LICENSE"),
        ("Likeness/LICENSE.md", "Timothy Esler"),
        ("README.txt", "Offer of source code"),
        ("README.txt", metadata.version("PySide6-Essentials")),
    ],
)
def test_license_directory_has_required_text(license_directory, path, expected_text):
    assert expected_text in (license_directory / path).read_text(encoding="utf-8")


def test_index_lists_only_bundled_distributions(license_directory):
    index = (license_directory / "INDEX.txt").read_text(encoding="utf-8")
    assert f"numpy {metadata.version('numpy')}: BSD-3-Clause" in index
    assert "pytest" not in index


def test_license_files_with_equal_names_are_all_copied(license_directory):
    declared_files = metadata.metadata("numpy").get_all("License-File")
    assert len(list((license_directory / "numpy").iterdir())) >= len(declared_files) > 1


def test_bundled_distribution_without_license_text_fails_build(tmp_path, monkeypatch):
    monkeypatch.delitem(bundle_licenses._MISSING_TEXTS_BY_DISTRIBUTION, "shiboken6")
    with pytest.raises(SystemExit, match=r"shiboken6 .* has no licence file"):
        write_licenses(tmp_path / "licences", [get_module_path("shiboken6")])
