"""Search for the face in a PDF or TIFF whose first page has none, such as a cover letter."""

from collections.abc import Callable, Iterator, Sized
from typing import BinaryIO

from engine.arrays import ImageArray
from engine.errors import UserError
from engine.images.decoding import decode_photo

MAX_SEARCHED_PAGES = 20

type DetectFaces = Callable[[ImageArray], Sized]


def find_face_pages(
    file: BinaryIO, name: str, page_count: int, detect_faces: DetectFaces
) -> Iterator[int]:
    """Yield the 1-based number of each page from 2 to MAX_SEARCHED_PAGES that has a face."""
    for page in range(2, min(page_count, MAX_SEARCHED_PAGES) + 1):
        try:
            pixels = decode_photo(file, name, page).pixels
        except UserError:  # A damaged or oversized page must not hide the others.
            continue
        if detect_faces(pixels):
            yield page


def select_face_page(file: BinaryIO, name: str, page_count: int, detect_faces: DetectFaces) -> int:
    """Return the only page after the first that has a face, or 1 if no page has one.

    Raise UserError if that page is not certain, because each page may show another person.
    """
    pages = list(find_face_pages(file, name, page_count, detect_faces))
    if len(pages) <= 1 and page_count <= MAX_SEARCHED_PAGES:
        return pages[0] if pages else 1
    page_list = ", ".join(f"page {page}" for page in pages)
    finding = f"no face on page 1, but one on {page_list}" if pages else "no face on page 1"
    if page_count > MAX_SEARCHED_PAGES:
        finding += f". Only the first {MAX_SEARCHED_PAGES} of its {page_count} pages were searched"
    raise UserError(
        f"{name} has {finding}. Specify the page with --page, or in a job list's page column."
    )
