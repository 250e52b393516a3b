import pytest

from engine.cases.poster import Poster
from engine.images.label_detection import has_label_band
from gui.documents.poster import render_poster
from gui.documents.poster_content import build_poster_content
from gui.workers.images import convert_to_array


@pytest.mark.usefixtures("themed_application")
@pytest.mark.parametrize(
    ("layout", "language", "pin_count"),
    [
        ("a4", "en", 1),
        ("letter", "en", 2),
        ("square", "en", 3),
        ("story", "en", 1),
        ("letter", "es", 1),
        ("story", "fr", 3),
        ("square", "de", 1),
        ("a4", "pt", 2),
        ("square", "zh", 3),
        ("a4", "ar", 3),
    ],
)
def test_poster_without_metadata_is_recognized(pinned_case, layout, language, pin_count):
    case, files = pinned_case
    case = case.copy_with(pins=case.pins * pin_count, poster=Poster(languages=(language,)))
    assert has_label_band(
        convert_to_array(render_poster(build_poster_content(case, files), layout))
    )
