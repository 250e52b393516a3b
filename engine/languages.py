"""The languages of exports, and their phrases, which are in resources/translations."""

import math
import tomllib
from functools import cache
from typing import Literal, cast, get_args

from engine.age_estimates import Age
from engine.ages import Sex
from engine.dates import DateRange
from engine.errors import UserError
from engine.paths import RESOURCE_DIRECTORY

Language = Literal["en", "es", "fr", "de", "pt", "zh", "ar"]
type Languages = tuple[Language, ...]
"""One language or two. The first one sets the direction of a poster's layout."""

LANGUAGE_CODES: Languages = get_args(Language)
ENGLISH: Languages = ("en",)
MAX_LANGUAGE_COUNT = 2
_PLURAL_CATEGORIES = {0: "zero", 1: "one", 2: "two"} | dict.fromkeys(range(3, 11), "few")


def parse_languages(text: str) -> Languages:
    """Parse one or two codes, such as "es" or "en,es"."""
    codes = text.lower().replace("+", " ").replace(",", " ").split()
    is_count_valid = 1 <= len(set(codes)) == len(codes) <= MAX_LANGUAGE_COUNT
    if not (is_count_valid and set(codes) <= set(LANGUAGE_CODES)):
        raise UserError(
            f'The language is "{text}". Specify one of {", ".join(LANGUAGE_CODES)}, or two '
            "different ones, as in en,es."
        )
    return cast("Languages", tuple(codes))


def is_right_to_left(language: Language) -> bool:
    return language == "ar"


@cache
def load_phrases(language: Language) -> dict[str, str | dict[str, str]]:
    with (RESOURCE_DIRECTORY / "translations" / f"{language}.toml").open("rb") as file:
        return tomllib.load(file)


def translate_phrase(
    key: str, language: Language, *, sex: Sex | None = None, count: int = -1, **values: object
) -> str:
    """Return the phrase `key` with `values` filled in, in its variant for `sex` or `count`."""
    phrase = load_phrases(language)[key]
    if isinstance(phrase, dict):
        phrase = phrase.get(sex or _PLURAL_CATEGORIES.get(count, "other"), phrase["other"])
    return phrase.format(count=count, **values)


def translate_lines(key: str, languages: Languages, age: Age | None = None) -> str:
    """Return the phrase `key` as one line for each language. `age` fills its {age} field."""
    return "\n".join(
        translate_phrase(key, language, age=age and translate_age(age, language))
        for language in languages
    )


def translate_age(age: Age, language: Language) -> str:
    """Return the age in whole years as it stands in a phrase, such as "about 6" or "6 ans"."""
    text = translate_phrase("years", language, count=math.floor(age.years))
    return translate_phrase("about", language, value=text) if age.is_approximate else text


def translate_date(date_range: DateRange, language: Language) -> str:
    """Return the day, month or year that `date_range` covers, with the month's name."""
    first, last = date_range.earliest, date_range.latest
    key = (
        "day_date" if first == last else "month_date" if first.month == last.month else "year_date"
    )
    month = translate_phrase(f"month_{first.month}", language)
    text = translate_phrase(
        key, language, count=first.day, day=first.day, month=month, year=first.year
    )
    return translate_phrase("about", language, value=text) if date_range.is_approximate else text


def list_presets(field_name: str) -> dict[str, str]:
    """Return the keys of the phrases that `field_name` offers, by their English text."""
    keys = (key for key in load_phrases("en") if key.startswith(f"{field_name}_"))
    return {translate_phrase(key, "en"): key for key in keys}


def translate_preset(
    field_name: str, text: str, languages: Languages, sex: Sex | None
) -> list[str]:
    """Return the distinct translations if `text` is a preset of `field_name`, or else `text`."""
    text = text.strip()
    normalized = text.casefold().replace("gray", "grey").replace("blonde", "blond")
    for preset, key in list_presets(field_name).items():
        if preset.casefold() == normalized:
            translations = (
                text if language == "en" else translate_phrase(key, language, sex=sex)
                for language in languages
            )
            return list(dict.fromkeys(translations))
    return [text]
