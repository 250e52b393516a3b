import io

import pytest
from PIL import Image

from engine.errors import UserError
from engine.images.page_search import MAX_SEARCHED_PAGES, select_face_page


def select_black_page(file_format, page_count, black_pages):
    """Run the search with a detector that finds one face on every black page."""
    first, *others = (
        Image.new("RGB", (8, 8), "black" if page in black_pages else "white")
        for page in range(1, page_count + 1)
    )
    file = io.BytesIO()
    first.save(file, file_format, save_all=True, append_images=others)
    return select_face_page(file, "a", page_count, lambda pixels: [1] * int(pixels.mean() < 99))


@pytest.mark.parametrize("file_format", ["PDF", "TIFF"])
@pytest.mark.parametrize(("black_pages", "expected_page"), [([], 1), ([2], 2), ([4], 4)])
def test_only_page_with_face_is_selected(file_format, black_pages, expected_page):
    assert select_black_page(file_format, 4, black_pages) == expected_page


def test_several_pages_with_faces_are_listed():
    with pytest.raises(UserError, match=r"page 2, page 4\. Specify the page"):
        select_black_page("TIFF", 4, [2, 4])


def test_incomplete_search_selects_no_page():
    with pytest.raises(UserError, match=r"page 2\. Only the first 20 of its 21 pages"):
        select_black_page("TIFF", MAX_SEARCHED_PAGES + 1, [2])
