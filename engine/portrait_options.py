"""Parsing the template, mouth and backdrop options, which `age` and job lists share."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from engine.errors import UserError
from engine.studio.parameters import BACKDROP_LABELS, MOUTH_LABELS, Backdrop, Mouth, Studio

TEMPLATE_OPTIONS = ("template", "template_face", "mirror_template", "template_hair_colour")
STUDIO_CHOICES = {"mouth": get_args(Mouth), "backdrop": get_args(Backdrop)}
"""The keys of both are the job list's column names, and the commands' argument names."""

_BOOLEANS_BY_KEYWORD = {
    **dict.fromkeys(("yes", "y", "true", "1"), True),
    **dict.fromkeys(("", "no", "n", "false", "0"), False),
}
_CHOICES_BY_SYNONYM: dict[str, str] = {"gray": "grey"} | {
    label.casefold(): choice
    for labels in (MOUTH_LABELS, BACKDROP_LABELS)
    for choice, label in labels.items()
}
_FACE_NUMBER_PATTERN = re.compile(r"(\d{1,4})([.,]0*)?")


@dataclass(frozen=True)
class TemplateOptions:
    """How to use a template file. `load_template` resolves it to a `Template`."""

    face_number: int | None = None
    is_mirrored: bool = False
    keeps_hair_color: bool = True


def parse_template_options(texts_by_option: Mapping[str, Any]) -> TemplateOptions | None:
    """Return the options, or None if "template" is empty. Any key may be missing."""
    face_text = texts_by_option.get("template_face", "")
    face_match = _FACE_NUMBER_PATTERN.fullmatch(face_text)
    if face_text and not face_match:
        raise UserError(f'template_face is "{face_text}". Enter a whole number from 1.')
    options = TemplateOptions(
        face_number=int(face_match[1]) if face_match else None,
        is_mirrored=parse_boolean("mirror_template", texts_by_option.get("mirror_template", "")),
        keeps_hair_color=not parse_boolean(
            "template_hair_colour", texts_by_option.get("template_hair_colour", "")
        ),
    )
    if texts_by_option.get("template"):
        return options
    if options != TemplateOptions():
        raise UserError(
            "The template's face, mirroring or hair colour is set, but there is no template. "
            "Give the path of a template photo."
        )
    return None


def parse_studio(texts_by_option: Mapping[str, Any]) -> Studio:
    """Return the mouth and the backdrop. An empty or missing value selects the default."""
    values: dict[str, Any] = {}
    for option, choices in STUDIO_CHOICES.items():
        if text := texts_by_option.get(option, ""):
            values[option] = normalize_choice(text)
            if values[option] not in choices:
                raise UserError(
                    f'{option} is "{text}". Enter {", ".join(choices[:-1])} or {choices[-1]}. '
                    "If this is a column with another meaning, rename it."
                )
    if values.get("mouth") == "template" and not texts_by_option.get("template"):
        raise UserError('mouth is "template", but there is no template. Give one, or use "closed".')
    return Studio(**values)


def normalize_choice(text: str) -> str:
    keyword = text.strip().casefold()
    return _CHOICES_BY_SYNONYM.get(keyword, keyword)


def parse_boolean(option: str, text: str) -> bool:
    if (value := _BOOLEANS_BY_KEYWORD.get(text.strip().casefold())) is None:
        raise UserError(f'{option} is "{text}". Enter yes or no.')
    return value
