"""The headings and choices of a job table's columns, in the window's words."""

import re
from collections.abc import Mapping
from functools import cache

from PySide6.QtCore import QCoreApplication

from engine.portrait_options import STUDIO_CHOICES

_SEXES = ("female", "male")
_BOOLEANS = ("yes", "no")
CHOICES_BY_COLUMN: dict[str, tuple[str, ...]] = {
    "sex": _SEXES,
    "presentation": _SEXES,
    "grey": ("auto", "no", "25%", "50%", "75%", "100%"),
    "hairline": ("auto", "full", "receding", "bald"),
    "beard": ("auto", "no", "stubble", "full"),
    "glasses": ("auto", *_BOOLEANS),
    "mirror_template": _BOOLEANS,
    "template_hair_colour": _BOOLEANS,
    **STUDIO_CHOICES,
}
_COMMAND_LINE_REMEDIES = {
    ", or add --overwrite": "",
    "Add --overwrite, or choose another name": "Move that file, or enter another Save as name",
    "Add --overwrite, or choose another output directory": "Choose another folder under Save in",
    "with --template-face, or in a job list's template_face column": "under template_face",
    "with --face, or in a job list's face column": "under Face",
}


@cache
def get_column_headings() -> Mapping[str, str]:
    """Return the heading of each column that the table offers, in the table's order."""

    def tr(text: str) -> str:
        return QCoreApplication.translate("column_texts", text)

    return {
        "photo": tr("Photo"),
        "sex": tr("Sex"),
        "from_age": tr("Age in photo"),
        "to_age": tr("Age to show"),
        "birth_date": tr("Born"),
        "photo_date": tr("Photo taken"),
        "template": tr("Template"),
        "face": tr("Face"),
        "page": tr("Page"),
        "grey": tr("Grey hair"),
        "hairline": tr("Hairline"),
        "beard": tr("Beard"),
        "glasses": tr("Glasses"),
        "mouth": tr("Mouth"),
        "backdrop": tr("Backdrop"),
        "template_face": tr("Template face"),
        "mirror_template": tr("Mirror the template"),
        "template_hair_colour": tr("Template's hair colour"),
        "output": tr("Save as"),
    }


def format_heading(column: str) -> str:
    return get_column_headings().get(column) or column.replace("_", " ").capitalize()


def localize_message(message: str) -> str:
    """Return an engine message with headings for column names, and no command-line options."""
    for text, replacement in _COMMAND_LINE_REMEDIES.items():
        message = message.replace(text, replacement)
    columns = (*get_column_headings(), "current_age")
    # A one-word name is also an English word, so it is replaced only as a message's subject.
    compound_names = "|".join(column for column in columns if "_" in column)
    pattern = rf"^({'|'.join(columns)})(?= is )|(?<!\S)({compound_names})(?![\w/\\-]|\.\w)"
    return re.sub(pattern, lambda match: format_heading(match[0]), message)
