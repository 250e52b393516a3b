"""Extracts a poster's text and images from a case, excluding its notes and internal pins."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from PySide6.QtGui import QImage

from engine.age_estimates import estimate_current_age
from engine.cases.case import Case
from engine.date_parsing import parse_date
from engine.errors import UserError
from engine.io.hashing import FileContents
from engine.languages import (
    Languages,
    translate_date,
    translate_phrase,
    translate_preset,
)
from gui.documents.logo import decode_logo
from gui.documents.poster_portraits import Portrait, create_portraits
from gui.documents.text_layout import join_phrases
lazy from engine.faces.detection import FaceDetector

_MAX_DESCRIPTION_LINE_COUNT = 8  # More lines than this are joined into a paragraph.
_TIME_OF_DAY = re.compile(r"\d:\d\d|\d\s*[ap]\.?m\b", re.IGNORECASE)


@dataclass(frozen=True)
class Fact:
    label: str
    values: list[str]
    """The distinct translations."""


@dataclass(frozen=True)
class PosterContent:
    languages: Languages
    color: str
    headings: list[str]
    name: str
    portraits: list[Portrait]
    facts: list[Fact]
    description_lines: list[str]
    appeal: str
    contact: str
    agency: str
    case_number: str
    """With its label."""
    link: str
    logo: QImage | None
    draft_mark: str
    """Empty if the poster is approved."""
    is_name_in_details: bool = False
    """Set by the layout, if the faces are then much larger than with the name above them."""

    @property
    def is_draft(self) -> bool:
        return bool(self.draft_mark)

    @property
    def has_generated_image(self) -> bool:
        return any(portrait.is_generated for portrait in self.portraits)


def build_poster_content(
    case: Case, files: FileContents, detector: FaceDetector | None = None
) -> PosterContent:
    """Return the content. `detector` finds the bystanders, and is created if it is needed."""
    person, poster, agency = case.person, case.poster, case.agency
    heading = poster.heading.strip() or translate_phrase("heading_missing", "en")
    case_number = person.case_number.strip()
    return PosterContent(
        languages=poster.languages,
        color=poster.color,
        headings=translate_preset("heading", heading, poster.languages, person.sex),
        name=person.name.strip(),
        portraits=create_portraits(case, files, detector),
        facts=_list_facts(case),
        description_lines=_split_description(person.description),
        appeal=_translate_label("appeal", case) if agency.contact.strip() else "",
        contact=agency.contact.strip(),
        agency=agency.name.strip(),
        case_number=case_number
        and join_phrases([_translate_label("case_number", case), case_number], " "),
        link=poster.link.strip(),
        logo=decode_logo(files[agency.logo_digest]) if agency.logo_digest else None,
        draft_mark="" if case.is_approved() else _translate_label("draft", case),
    )


def _translate_label(key: str, case: Case) -> str:
    """Return the distinct translations of the phrase `key` on one line."""
    phrases = _remove_duplicates(
        translate_phrase(key, language, sex=case.person.sex) for language in case.poster.languages
    )
    return join_phrases(phrases)


def _list_facts(case: Case) -> list[Fact]:
    person, poster = case.person, case.poster
    languages = poster.languages
    values_by_key = {
        "missing_since": _translate_typed_date(person.missing_since, languages),
        "missing_from": [person.missing_from],
        "born": _translate_typed_date(person.birth_date, languages),
        "age_now": _translate_current_age(person.birth_date, languages),
        "sex": [translate_phrase(person.sex, language) for language in languages if person.sex],
        "height": [poster.height],
        "weight": [poster.weight],
        "eyes": translate_preset("eyes", poster.eyes, languages, person.sex),
        "hair": translate_preset("hair", poster.hair, languages, person.sex),
        "marks": [poster.marks],
    }
    return [
        Fact(_translate_label(key, case), distinct_values)
        for key, values in values_by_key.items()
        if (distinct_values := _remove_duplicates(values))
    ]


def _remove_duplicates(strings: Iterable[str]) -> list[str]:
    """Return the distinct, non-blank `strings`."""
    return list(dict.fromkeys(filter(None, map(str.strip, strings))))


def _translate_typed_date(text: str, languages: Languages) -> list[str]:
    """Return `text` as typed for English, and also if a translation would lose part of it."""
    try:
        date_range = parse_date(text, "")
    except UserError:
        return [text]
    if _TIME_OF_DAY.search(text):
        return [text]
    return [text if code == "en" else translate_date(date_range, code) for code in languages]


def _translate_current_age(birth_date: str, languages: Languages) -> list[str]:
    """Return the age today, or an empty list if `birth_date` is empty or invalid."""
    try:
        age = estimate_current_age(parse_date(birth_date, ""), date.today())
    except UserError:
        return []
    years = str(int(age.years))
    if not age.is_approximate:
        return [years]
    return [translate_phrase("about", language, value=years) for language in languages]


def _split_description(description: str) -> list[str]:
    lines = [" ".join(line.split()) for line in description.splitlines() if line.strip()]
    return lines if len(lines) <= _MAX_DESCRIPTION_LINE_COUNT else [" ".join(lines)]
