"""Icons from QtAwesome's Material Design font, in the colors of the current theme."""

from functools import cache
from importlib.resources import files

import qtawesome
from PySide6.QtGui import QIcon

from gui.theme import get_theme_color

_FONT_PREFIX = "mdi6"


def get_icon(name: str, color_name: str = "text") -> QIcon:
    """Return the icon `name`, such as "pin-outline". It follows later changes of the theme."""
    icon: QIcon = _load_icon_font().icon(
        f"{_FONT_PREFIX}.{name}",
        color=get_theme_color(color_name),
        color_disabled=get_theme_color("disabled"),
        scale_factor=1.14,  # Material glyphs have their own margin.
    )
    return icon


@cache
def _load_icon_font() -> qtawesome.IconicFont:
    """Load one font from an explicit directory.

    `qtawesome.icon` would load twelve, and on Windows install them in the user's profile.
    """
    directory = files(qtawesome) / "fonts"
    names = [path.name for path in directory.iterdir() if "materialdesignicons6" in path.name]
    [font_name] = [name for name in names if name.endswith(".ttf")]
    [charmap_name] = [name for name in names if name.endswith(".json")]
    return qtawesome.IconicFont((_FONT_PREFIX, font_name, charmap_name, str(directory)))
