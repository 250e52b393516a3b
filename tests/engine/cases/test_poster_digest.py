from dataclasses import replace

import pytest
from pydantic import ValidationError

from engine.cases.poster import Poster, compute_poster_digest

POSTER_EDITS = {
    "heading": "x",
    "color": "#000000",
    "languages": ("en", "es"),
    "height": "x",
    "weight": "x",
    "eyes": "x",
    "hair": "x",
    "marks": "x",
    "link": "x",
}


def test_each_visible_field_changes_the_digest(pinned_case):
    case, _ = pinned_case
    assert Poster.model_fields.keys() - POSTER_EDITS.keys() == {"photo_index"}
    variants = [
        case,
        case.copy_with(pins=[case.pins[0].copy_with(caption="x")]),
        *(case.copy_with(poster=Poster(**{name: value})) for name, value in POSTER_EDITS.items()),
    ]
    assert len(set(map(compute_poster_digest, variants))) == len(variants)


def test_digest_without_a_pin_covers_the_photo(pinned_case):
    case = pinned_case[0].copy_with(pins=())
    [photo] = case.photos
    photos = [
        photo,
        photo.copy_with(file_digest="0" * 64),
        photo.copy_with(age="41"),
        photo.copy_with(date_taken="2001"),
        photo.copy_with(landmarks=[(x + 1, y) for x, y in photo.landmarks]),
        photo.copy_with(preprocessing=replace(photo.preprocessing, correct_fading=True)),
    ]
    variants = [case.copy_with(photos=photos, poster=Poster(photo_index=i)) for i in range(6)]
    assert len(set(map(compute_poster_digest, variants))) == len(variants)


@pytest.mark.parametrize(
    "values",
    [{"color": "red"}, {"languages": ()}, {"languages": ("en", "en")}, {"languages": ("it",)}],
)
def test_invalid_stored_value_is_refused(values):
    with pytest.raises(ValidationError):
        Poster(**values)
