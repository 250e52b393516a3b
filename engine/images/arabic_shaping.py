"""Shaping and reordering of one line of Arabic, for Pillow's basic layout engine.

Pillow's complex layout needs FriBiDi, which its Windows and macOS wheels lack. This module covers
what labels contain: letters without vowel marks, punctuation, numbers and Latin words.
"""

import re
import unicodedata
from functools import cache

ARABIC_CHARACTERS = "\u0600-\u06ff\ufe70-\ufefc"
_LETTER_PRESENTATION_FORMS = range(0xFE80, 0xFEFD)
_FORM_TAGS = {
    (False, False): "<isolated>",
    (False, True): "<initial>",
    (True, False): "<final>",
    (True, True): "<medial>",
}
"""By whether the letter joins the previous one, and whether it joins the next one."""
_LETTER_OR_LIGATURE = re.compile("\u0644[\u0622\u0623\u0625\u0627]|.")  # Lam with an alef.
_LEFT_TO_RIGHT_CHARACTER = f"[^\\W{ARABIC_CHARACTERS}]"
_LEFT_TO_RIGHT_RUN_OR_CHARACTER = re.compile(
    f"{_LEFT_TO_RIGHT_CHARACTER}(?:[^{ARABIC_CHARACTERS}]*{_LEFT_TO_RIGHT_CHARACTER})?|."
)


def convert_to_visual_order(line: str) -> str:
    """Return `line` in presentation forms from left to right, or unchanged if it has no Arabic."""
    if not re.search(f"[{ARABIC_CHARACTERS}]", line):
        return line
    return "".join(reversed(_LEFT_TO_RIGHT_RUN_OR_CHARACTER.findall(_join_letters(line))))


def _join_letters(line: str) -> str:
    forms = _get_presentation_forms()
    letters = _LETTER_OR_LIGATURE.findall(line)
    shaped_letters = []
    joins_previous = False
    for letter, next_letter in zip(letters, [*letters[1:], ""], strict=True):
        joins_next = (letter, "<initial>") in forms and (next_letter, "<final>") in forms
        shaped_letters.append(forms.get((letter, _FORM_TAGS[joins_previous, joins_next]), letter))
        joins_previous = joins_next
    return "".join(shaped_letters)


@cache
def _get_presentation_forms() -> dict[tuple[str, str], str]:
    """Return each presentation form by its letters and its tag in the Unicode database."""
    forms = {}
    for form in map(chr, _LETTER_PRESENTATION_FORMS):
        tag, *code_points = unicodedata.decomposition(form).split()
        forms["".join(chr(int(code_point, 16)) for code_point in code_points), tag] = form
    return forms
