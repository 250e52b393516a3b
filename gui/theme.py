"""The dark and light themes: QDarkStyle in neutral colors, plus the project's style sheet."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from string import Template

import qdarkstyle
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from engine.paths import ICON_PATH, STYLE_SHEET_PATH

# Both themes use one neutral background for images, because it affects perceived skin tone.
CANVAS_COLOR = QColor("#161616")
CANVAS_TEXT_COLOR = QColor("#d4d6da")
CANVAS_HINT_COLOR = QColor("#9a9ea6")
ACCENT_COLOR = QColor("#3d9fef")

_FONT_SIZE_PX = 12  # The panels fit 768 rows at this size, whatever the platform's default is.
_POINTS_PER_INCH = 72
# The value in the dark theme, then in the light theme.
_COLOR_VALUES = {
    "panel": ("#27282b", "#f4f5f7"),
    "bar": ("#1e1f21", "#e8eaed"),
    "field": ("#1a1b1d", "#ffffff"),
    "border": ("#3e4046", "#c9cdd3"),
    "button": ("#37393e", "#ffffff"),
    "hover": ("#44474d", "#dce0e6"),
    "track": ("#4a4d54", "#c4c8cf"),
    "text": ("#e6e7e9", "#1c1f24"),
    "hint": ("#a0a4ac", "#5a616b"),
    "disabled": ("#686c74", "#9ca2ab"),
    "primary": ("#2470cf", "#1f69c6"),
    "primary_hover": ("#3481e2", "#2f7ad9"),
    "on_primary": ("#ffffff", "#ffffff"),
    "selected": ("#263c59", "#d3e3f8"),
    "link": ("#6fb1ff", "#155bb3"),
    "error": ("#552624", "#fde0dd"),
    "on_error": ("#ffd9d5", "#6b1712"),
    "caution": ("#45371a", "#fdf0cd"),
    "success": ("#56c288", "#1a7f45"),
    "warning": ("#f0b13c", "#a86a00"),
    "danger": ("#f47067", "#c62f27"),
    "on_caution": ("#ffe3a8", "#533b00"),
}
_COLORS = {name: QColor(dark_value) for name, (dark_value, _) in _COLOR_VALUES.items()}
_COLOR_NAMES_BY_BASE_COLOR = {
    "COLOR_BACKGROUND_1": "panel",
    "COLOR_BACKGROUND_2": "bar",
    "COLOR_BACKGROUND_3": "panel",
    "COLOR_BACKGROUND_4": "border",
    "COLOR_BACKGROUND_5": "hover",
    "COLOR_BACKGROUND_6": "track",
    "COLOR_TEXT_1": "text",
    "COLOR_DISABLED": "disabled",
    "COLOR_ACCENT_1": "selected",
    "COLOR_ACCENT_2": "primary",
    "COLOR_ACCENT_3": "link",
}


def get_theme_color(name: str) -> QColor:
    """Return the shared QColor for a style sheet variable. `apply_theme` updates it in place."""
    return _COLORS[name]


def apply_theme(theme: str) -> None:
    """Apply the light theme if `theme` is "light", and otherwise the dark theme."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    is_light = theme == "light"
    for name, values in _COLOR_VALUES.items():
        _COLORS[name].setRgb(QColor(values[is_light]).rgb())
    if not application.styleSheet():
        application.setWindowIcon(QIcon(str(ICON_PATH)))
        font = application.font()
        dots_per_inch = application.primaryScreen().logicalDotsPerInch()
        font.setPointSizeF(_FONT_SIZE_PX * _POINTS_PER_INCH / dots_per_inch)
        application.setFont(font)
    # The color scheme selects the color of native title bars and file dialogs.
    color_scheme = Qt.ColorScheme.Light if is_light else Qt.ColorScheme.Dark
    application.styleHints().setColorScheme(color_scheme)
    base_style_sheet = _load_base_style_sheet(is_light=is_light)
    palette = application.palette()
    palette.setColor(QPalette.ColorRole.Link, _COLORS["link"])
    application.setPalette(palette)
    project_style_sheet = Template(STYLE_SHEET_PATH.read_text(encoding="utf-8")).substitute(
        {name: color.name() for name, color in _COLORS.items()},
        canvas=CANVAS_COLOR.name(),
        base="light" if is_light else "dark",
    )
    application.setStyleSheet(base_style_sheet + project_style_sheet)


@contextmanager
def suspend_style_sheet() -> Iterator[None]:
    """Remove the style sheet temporarily. Otherwise each reparenting restyles all descendants."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    style_sheet = application.styleSheet()
    application.setStyleSheet("")
    try:
        yield
    finally:
        application.setStyleSheet(style_sheet)


def _load_base_style_sheet(*, is_light: bool) -> str:
    """Return QDarkStyle's sheet with its blue-gray colors, which bias skin tones, replaced."""
    base_palette = qdarkstyle.LightPalette if is_light else qdarkstyle.DarkPalette
    replacements = {
        getattr(base_palette, attribute): _COLORS[name].name()
        for attribute, name in _COLOR_NAMES_BY_BASE_COLOR.items()
    }
    style_sheet = qdarkstyle.load_stylesheet(qt_api="pyside6", palette=base_palette)
    return re.sub("|".join(replacements), lambda match: replacements[match[0]], style_sheet)
