"""Generate the packaged app's icons, splash image and Windows version resource."""

import shutil
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageQt
from PySide6.QtGui import QImageReader

from engine.paths import ICON_PATH
from engine.version import VERSION

_ICON_SIZE_PX = 1024
# 040904B0 and [1033, 1200] both mean US English in UTF-16.
_VERSION_RESOURCE_TEMPLATE = """VSVersionInfo(
  ffi=FixedFileInfo(filevers={version_tuple}, prodvers={version_tuple}),
  kids=[
    StringFileInfo([StringTable("040904B0", [
      StringStruct("ProductName", "Likeness"),
      StringStruct("FileDescription", "Likeness"),
      StringStruct("ProductVersion", "{version}")])]),
    VarFileInfo([VarStruct("Translation", [1033, 1200])])])
"""


def write_assets(output_directory: Path) -> None:
    shutil.rmtree(output_directory, ignore_errors=True)
    output_directory.mkdir(parents=True)
    icon = _render_icon()
    icon.save(output_directory / "icon.ico")
    icon.save(output_directory / "icon.icns")
    _render_splash(icon).save(output_directory / "splash.png")
    version_tuple = (*map(int, VERSION.split(".")), 0)
    resource = _VERSION_RESOURCE_TEMPLATE.format(version_tuple=version_tuple, version=VERSION)
    (output_directory / "version.txt").write_text(resource, encoding="utf-8")


def _render_icon() -> Image.Image:
    reader = QImageReader(str(ICON_PATH))
    reader.setScaledSize(reader.size() * (_ICON_SIZE_PX / reader.size().width()))
    return ImageQt.fromqimage(reader.read())


def _render_splash(icon: Image.Image) -> Image.Image:
    splash = Image.new("RGB", (440, 240), "#19232d")
    small_icon = icon.resize((96, 96))
    splash.paste(small_icon, (172, 40), mask=small_icon)
    font = ImageFont.load_default(22)
    ImageDraw.Draw(splash).text((220, 180), "Likeness is starting", font=font, anchor="mm")
    return splash
