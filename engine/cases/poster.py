"""The stored parts of the poster, and the digest that its approval covers."""

import json
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field

from engine.cases.record import Digest, Items, Record, ShortText
from engine.io.hashing import hash_bytes
from engine.languages import ENGLISH, MAX_LANGUAGE_COUNT, Language, Languages

if TYPE_CHECKING:
    from engine.cases.case import Case, Photo

MAX_POSTER_PINS = 3
DEFAULT_COLOR = "#c8102e"
LANGUAGE_NAMES: dict[Language, str] = {
    "en": "English",
    "es": "Spanish",
    "fr": "French",
    "de": "German",
    "pt": "Portuguese",
    "zh": "Chinese",
    "ar": "Arabic",
}


def _validate_languages(languages: Languages) -> Languages:
    if not 1 <= len(set(languages)) == len(languages) <= MAX_LANGUAGE_COUNT:
        raise ValueError("languages must hold one language, or two different ones")
    return languages


type Color = Annotated[str, Field(pattern="^#[0-9a-f]{6}$")]
type LanguageList = Annotated[Items[Language], AfterValidator(_validate_languages)]


class Agency(Record):
    name: ShortText = ""
    contact: ShortText = ""
    logo_digest: Digest | None = None

    def describe_settings(self) -> dict[str, str]:
        logo = f"SHA-256 {self.logo_digest}" if self.logo_digest else ""
        return {"Agency": self.name, "Contact line": self.contact, "Logo": logo}


class Poster(Record):
    """The design of the poster, and the details that only it shows."""

    heading: ShortText = ""
    """An empty heading prints "MISSING" in each language."""
    color: Color = DEFAULT_COLOR
    languages: LanguageList = ENGLISH
    """They also apply to the label band of the case's other exports."""
    height: ShortText = ""
    weight: ShortText = ""
    eyes: ShortText = ""
    hair: ShortText = ""
    marks: ShortText = ""
    link: ShortText = ""
    """The content of the QR code."""
    photo_index: int = Field(default=0, ge=0)
    """The photo that the poster shows while it has no pin."""

    def describe_settings(self) -> dict[str, str]:
        return {
            "Heading": self.heading,
            "Colour": self.color,
            "Language": " and ".join(LANGUAGE_NAMES[language] for language in self.languages),
            "Height": self.height,
            "Weight": self.weight,
            "Eyes": self.eyes,
            "Hair": self.hair,
            "Marks": self.marks,
            "QR code": self.link,
            "Poster photo": str(self.photo_index + 1),
        }


def get_unpinned_poster_photo(case: "Case") -> "Photo | None":
    """Return the photo that the poster shows alone, or None if the poster has a pin."""
    if case.get_poster_pins() or not case.photos:
        return None
    return case.photos[min(case.poster.photo_index, len(case.photos) - 1)]


def compute_poster_digest(case: "Case") -> str:
    """Return a digest of the poster's content, so that any edit invalidates the approval.

    Saved approvals depend on the order of `fields`. A field that format 3 added counts only when
    it is not at its default, so an earlier approval holds until such a field is set.
    """
    pins = case.get_poster_pins()
    fields = [
        case.person.name,
        case.person.case_number,
        case.person.sex,
        case.person.birth_date,
        case.person.missing_since,
        case.person.missing_from,
        case.person.description,
        case.agency.name,
        case.agency.contact,
        case.agency.logo_digest,
        *(pin.result_digest + case.get_current_photo(pin).date_taken for pin in pins),
    ]
    digest = hash_bytes("\0".join(field or "" for field in fields).encode())
    added_fields = case.poster.model_dump(
        mode="json", exclude_defaults=True, exclude={"photo_index"}
    )
    if any(pin.caption for pin in pins):
        added_fields["captions"] = [pin.caption for pin in pins]
    if photo := get_unpinned_poster_photo(case):
        added_fields["photo"] = photo.model_dump(
            mode="json", exclude_defaults=True, exclude={"name", "retouching"}
        )
    if not added_fields:
        return digest
    return hash_bytes(json.dumps([digest, added_fields], sort_keys=True).encode())
