from string import Formatter

import pytest

from engine.age_estimates import Age
from engine.date_parsing import parse_date
from engine.errors import UserError
from engine.headline import format_headline
from engine.images.text_raster import validate_glyphs
from engine.languages import (
    LANGUAGE_CODES,
    load_phrases,
    parse_languages,
    translate_age,
    translate_date,
    translate_preset,
)
from engine.render_parameters import RenderParameters


def list_fields(phrase):
    return {field for _, field, _, _ in Formatter().parse(phrase) if field}


@pytest.mark.parametrize("language", LANGUAGE_CODES)
def test_catalog_has_every_phrase_field_and_glyph(language):
    english_phrases, phrases = load_phrases("en"), load_phrases(language)
    assert phrases.keys() == english_phrases.keys()
    for key, phrase in phrases.items():
        variants = phrase if isinstance(phrase, dict) else {"other": phrase}
        assert list_fields(variants["other"]) == list_fields(english_phrases[key])
        validate_glyphs("".join(variants.values()))


def test_headline_has_one_line_for_each_language():
    headline = format_headline(RenderParameters(6, 21, "female"), ("de", "en"))
    assert headline == "DIGITAL GEALTERT AUF 21 JAHRE\nAGE-PROGRESSED TO 21"


@pytest.mark.parametrize(
    ("age", "language", "expected"),
    [
        (Age(1.5), "es", "1 año"),
        (Age(6, is_approximate=True), "fr", "6 ans environ"),
        (Age(6), "ar", "6 سنوات"),
        (Age(21), "ar", "21 سنة"),
    ],
)
def test_age_has_the_plural_form_of_its_language(age, language, expected):
    assert translate_age(age, language) == expected


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("1970-05-01", "fr", "1er mai 1970"),
        ("1970-05-17", "zh", "1970年5月17日"),
        ("May 1970", "pt", "maio de 1970"),
        ("about 2001", "de", "ca. 2001"),
    ],
)
def test_date_keeps_its_precision(text, language, expected):
    assert translate_date(parse_date(text, ""), language) == expected


def test_preset_agrees_with_the_sex_and_other_text_is_kept():
    headings = [translate_preset("heading", "Missing", ("es",), sex) for sex in ("female", "male")]
    assert headings == [["DESAPARECIDA"], ["DESAPARECIDO"]]
    assert translate_preset("heading", "MISSING", ("es",), None) == ["PERSONA DESAPARECIDA"]
    assert translate_preset("hair", "gray", ("en", "fr"), None) == ["gray", "Gris"]
    assert translate_preset("hair", "Dyed {red}", ("en", "fr"), None) == ["Dyed {red}"]


def test_languages_are_parsed_in_order():
    assert parse_languages("AR, en") == ("ar", "en")


@pytest.mark.parametrize("text", ["", "it", "en,en", "en,es,fr"])
def test_invalid_languages_are_refused(text):
    with pytest.raises(UserError, match="Specify one of en, es"):
        parse_languages(text)
