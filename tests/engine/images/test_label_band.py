import unicodedata

import numpy as np
import pytest

from engine.errors import UserError
from engine.headline import format_headline
from engine.images.arabic_shaping import convert_to_visual_order
from engine.images.label_band import add_label_band, render_caption
from engine.images.montage import create_montage
from engine.render_parameters import RenderParameters

IMAGE = np.full((300, 320, 3), 128, np.uint8)


def test_arabic_is_joined_and_reversed_around_numbers():
    names = [
        unicodedata.name(character).removeprefix("ARABIC ").removeprefix("LETTER ")
        for character in convert_to_visual_order("سلام 21 سنة")
    ]
    assert names == [
        "TEH MARBUTA FINAL FORM",
        "NOON MEDIAL FORM",
        "SEEN INITIAL FORM",
        "SPACE",
        "DIGIT TWO",
        "DIGIT ONE",
        "SPACE",
        "MEEM ISOLATED FORM",
        "LIGATURE LAM WITH ALEF FINAL FORM",
        "SEEN INITIAL FORM",
    ]


def test_band_height_is_the_same_at_every_age():
    languages = ("pt", "ar")
    titles = [format_headline(RenderParameters(6, age, "male"), languages) for age in (2, 9, 80)]
    images = [add_label_band(IMAGE, title, languages=languages) for title in titles]
    assert len({image.shape for image in images}) == 1
    assert not any(image[len(IMAGE) :, [0, -1]].any() for image in images)


def test_montage_shows_every_line_of_a_caption():
    montage = create_montage([[(IMAGE, "A"), (IMAGE, "A\nB")]])
    caption = render_caption(320, "A\nB", 320 // 14)
    assert np.array_equal(montage[-len(caption) :, -323:-3], caption)


def test_caption_character_without_a_glyph_is_reported():
    with pytest.raises(UserError, match=r"U\+0E01"):
        render_caption(320, "Model \u0e01", 20)
