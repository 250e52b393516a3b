# PyInstaller spec. Run it through packaging/build.py, which first writes build/assets.
import sys
from pathlib import Path

ROOT = Path(SPECPATH).parent
ASSET_DIRECTORY = ROOT / "build" / "assets"
LICENSE_DIRECTORY = ASSET_DIRECTORY / "licences"
sys.path[:0] = [str(ROOT), SPECPATH]

from bundle_contents import (
    EXCLUDED_MODULES,
    list_torchvision_libraries,
    remove_unused_files,
)
from bundle_licenses import write_licenses
from macos_bundle import ARCHITECTURE, BUNDLE_IDENTIFIER, build_info_plist
from x265_stub import compile_x265_stub, is_x265_library

from engine.version import VERSION

analysis = Analysis(
    [str(ROOT / "main.py")],
    pathex=[str(ROOT)],
    binaries=list_torchvision_libraries(),
    datas=[(str(ROOT / "resources"), "resources"), (str(ROOT / "docs" / "*.md"), "docs")],
    excludes=EXCLUDED_MODULES,
)
binaries = remove_unused_files(analysis.binaries)
datas = remove_unused_files(analysis.datas)

for index, (destination, source, type_code) in enumerate(binaries):
    if type_code == "BINARY" and is_x265_library(Path(source)):
        stub_path = compile_x265_stub(Path(source), ASSET_DIRECTORY)
        binaries[index] = (destination, str(stub_path), type_code)

entries = [*analysis.scripts, *analysis.pure, *binaries, *datas]
write_licenses(LICENSE_DIRECTORY, (Path(source) for _, source, _ in entries if source))
datas += Tree(str(LICENSE_DIRECTORY), prefix=LICENSE_DIRECTORY.name)

module_archive = PYZ(analysis.pure)


def create_executable(name, *parts, **options):
    return EXE(
        module_archive, analysis.scripts, *parts, exclude_binaries=True, name=name, **options
    )


if sys.platform == "win32":
    # On Windows torch must load before Qt, so the bootloader shows the splash screen.
    splash = Splash(str(ASSET_DIRECTORY / "splash.png"), binaries, datas, always_on_top=False)
    resources = {
        "icon": str(ASSET_DIRECTORY / "icon.ico"),
        "version": str(ASSET_DIRECTORY / "version.txt"),
    }
    targets = [
        create_executable("Likeness", splash, console=False, **resources),
        create_executable("likeness-cli", **resources),
        splash.binaries,
    ]
elif sys.platform == "darwin":
    targets = [create_executable("likeness", console=False, target_arch=ARCHITECTURE)]
else:
    targets = [create_executable("likeness")]
collection = COLLECT(*targets, binaries, datas, name="Likeness")

if sys.platform == "darwin":
    BUNDLE(
        collection,
        name="Likeness.app",
        icon=str(ASSET_DIRECTORY / "icon.icns"),
        version=VERSION,
        bundle_identifier=BUNDLE_IDENTIFIER,
        info_plist=build_info_plist(),
    )
