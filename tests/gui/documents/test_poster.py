import io
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
import pytest
from PIL import Image

from engine.cases.case import Person, Photo
from engine.cases.poster import Agency, Poster, compute_poster_digest
from engine.errors import UserError
from engine.faces.face import get_landmark_points
from engine.images.encoding import encode_png
from engine.images.label_detection import has_label_band
from engine.images.portrait_alignment import render_crop
from engine.io.hashing import hash_bytes
from gui.documents.poster import LAYOUT_SIZES, encode_poster, list_poster_elements, render_poster
from gui.documents.poster_content import build_poster_content
from gui.documents.poster_elements import FillElement, PortraitElement, select_text_color
from gui.workers.images import convert_to_array

pytestmark = pytest.mark.usefixtures("themed_application")

LINK = "https://example.org/missing/04417"


@pytest.fixture(scope="module")
def full_case(pinned_case):
    """An unapproved case with every field of the poster, and its files."""
    case, files = pinned_case
    person = case.person.copy_with(
        missing_since="3 March 2009", missing_from="Springfield", description="Last seen at noon."
    )
    poster = Poster(
        height="170 cm", weight="60 kg", eyes="Blue", hair="Grey", marks="A mole", link=LINK
    )
    agency = Agency(name="Police", contact="555 0100")
    return case.copy_with(person=person, poster=poster, agency=agency), files


def render_pixels(case, files, layout, detector=None):
    return convert_to_array(render_poster(build_poster_content(case, files, detector), layout))


def approve_case(case):
    return case.copy_with(approved_digest=compute_poster_digest(case))


@pytest.mark.parametrize("layout", LAYOUT_SIZES)
def test_maximum_length_text_stays_inside_margins_without_overlap(pinned_case, layout):
    case, files = pinned_case
    case = case.copy_with(
        person=Person(name="W" * 200, missing_from="Ж " * 100, description="a\n" * 500),
        agency=Agency(name="م" * 200, contact="5" * 200),
        poster=Poster(heading="H" * 200, marks="痣" * 200, link="x" * 200, languages=("ar", "de")),
        pins=[case.pins[0].copy_with(caption="c" * 200)] * 3,
    )
    content = build_poster_content(approve_case(case), files)
    elements = list_poster_elements(content, layout)
    rects = [element.rect for element in elements if not isinstance(element, FillElement)]
    for first, second in combinations(rects, 2):
        assert not first.adjusted(0.1, 0.1, -0.1, -0.1).intersects(second)
    pixels = convert_to_array(render_poster(content, layout))
    margin = pixels.shape[1] * 3 // 100
    assert pixels[margin:-margin, margin:-margin].min() == 0
    pixels[margin:-margin, margin:-margin] = 255
    assert pixels.min() == 255


@pytest.mark.parametrize("layout", LAYOUT_SIZES)
@pytest.mark.parametrize("pin_count", range(4))
def test_portraits_are_large_and_approval_moves_nothing(full_case, detector, layout, pin_count):
    case, files = full_case
    case = case.copy_with(pins=case.pins * pin_count)
    draft, approved = (
        list_poster_elements(build_poster_content(variant, files, detector), layout)
        for variant in (case, approve_case(case))
    )
    assert len(draft) > len(approved)
    assert [element.rect for element in draft[: len(approved)]] == [e.rect for e in approved]
    rects = [element.rect for element in approved if isinstance(element, PortraitElement)]
    assert len(rects) == pin_count + 1
    page_area = 1e6 * LAYOUT_SIZES[layout].height() / LAYOUT_SIZES[layout].width()
    assert sum(rect.width() * rect.height() for rect in rects) > 0.28 * page_area


def test_rendered_faces_have_level_eyes_at_one_scale(full_case, detector):
    faces = detector.detect_faces(render_pixels(*full_case, "square"))
    assert len(faces) == 2
    eye_distance_px = faces[0].eye_distance_px
    assert faces[1].eye_distance_px == pytest.approx(eye_distance_px, rel=0.05)
    assert np.ptp([face.landmarks[:2, 1] for face in faces]) < 0.06 * eye_distance_px


@pytest.mark.parametrize(("layout", "size_pt"), [("a4", (595, 842)), ("letter", (612, 792))])
def test_pdf_matches_the_preview_and_has_text_metadata_and_qr_code(full_case, layout, size_pt):
    pdf_bytes = encode_poster(build_poster_content(*full_case), layout, Path("poster.pdf"))
    [page] = pypdfium2.PdfDocument(pdf_bytes)
    assert page.get_size() == pytest.approx(size_pt, abs=1)
    assert b"compositeSynthetic" in pdf_bytes
    text = " ".join(page.get_textpage().get_text_range().split())
    for expected in ("170 cm", "60 kg", "Blue", "Grey", "A mole", "555 0100", "DRAFT"):
        assert expected in text
    pixels = np.asarray(page.render(scale=2).to_pil().convert("RGB"))
    assert cv2.QRCodeDetector().detectAndDecode(pixels[-300:, -300:])[0] == LINK
    first, second = (
        cv2.resize(image, (100, 140), interpolation=cv2.INTER_AREA)
        for image in (pixels, render_pixels(*full_case, layout))
    )
    assert cv2.absdiff(first, second).mean() < 3


@pytest.mark.parametrize("language", ["en", "ar"])
def test_pdf_portraits_are_whole_images_at_300_dpi_in_their_rects(pinned_case, language):
    case, files = pinned_case
    content = build_poster_content(case.copy_with(poster=Poster(languages=(language,))), files)
    [page] = pypdfium2.PdfDocument(encode_poster(content, "letter", Path("poster.pdf")))
    images = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
    elements = list_poster_elements(content, "letter")
    portraits = [element for element in elements if isinstance(element, PortraitElement)]
    assert len(portraits) == 2
    for image, portrait in zip(images, portraits, strict=True):
        left, top, right, bottom = (0.612 * edge for edge in portrait.rect.getCoords())
        if language == "ar":
            left, right = 612 - right, 612 - left
        assert image.get_bounds() == pytest.approx((left, 792 - bottom, right, 792 - top), abs=0.3)
        pixels = np.asarray(image.get_bitmap().to_pil().convert("RGB"))
        assert 72 * pixels.shape[1] / (right - left) > 290
        expected = render_crop(portrait.image, portrait.box, pixels.shape[1::-1])
        assert cv2.absdiff(pixels, expected).mean() < 1


def test_arabic_mirrors_the_layout_but_not_the_photo(pinned_case):
    case, files = pinned_case
    content = build_poster_content(case.copy_with(poster=Poster(languages=("ar",))), files)
    assert content.headings == ["مفقودة"]
    elements = list_poster_elements(content, "story")
    photo = next(element for element in elements if isinstance(element, PortraitElement))
    left, top, right, bottom = (round(1.08 * edge) for edge in photo.rect.getCoords())
    pixels = convert_to_array(render_poster(content, "story"))[
        top:bottom, 1080 - right : 1080 - left
    ]
    expected = render_crop(photo.image, photo.box, pixels.shape[1::-1])
    assert cv2.absdiff(pixels, expected).mean() < 5


def test_photo_alone_has_no_generated_label_and_blurs_a_bystander(pinned_case, portrait, detector):
    pixels = np.tile(portrait[:330, 165:285], (1, 3, 1))
    content = encode_png(pixels)
    landmarks = get_landmark_points(detector.detect_faces(pixels)[1])
    photo = Photo(file_digest=hash_bytes(content), name="a.png", landmarks=landmarks)
    internal_pin = pinned_case[0].pins[0].copy_with(is_internal=True)
    case = pinned_case[0].copy_with(photos=[photo], pins=[internal_pin])
    poster_content = build_poster_content(case, {photo.file_digest: content}, detector)
    [real_portrait] = poster_content.portraits
    assert len(detector.detect_faces(real_portrait.image.pixels)) == 1
    image = Image.open(io.BytesIO(encode_poster(poster_content, "square", Path("poster.jpg"))))
    assert "xmp" not in image.info
    assert not has_label_band(np.asarray(image))
    assert b"digitalsourcetype" not in encode_poster(poster_content, "a4", Path("poster.pdf"))


def test_paper_layout_rejects_non_pdf_suffix(pinned_case):
    with pytest.raises(UserError, match=r"poster\.png.*\.pdf"):
        encode_poster(build_poster_content(*pinned_case), "a4", Path("poster.png"))


def test_character_without_a_font_is_reported(pinned_case):
    case, files = pinned_case
    with pytest.raises(UserError, match=r"U\+0378 in \"A \u0378"):
        render_pixels(case.copy_with(poster=Poster(marks="A \u0378")), files, "a4")


@pytest.mark.parametrize(
    ("background", "expected"),
    [
        ("#ffff00", "#000000"),
        ("#808080", "#000000"),
        ("#707070", "#ffffff"),
        ("#0000ff", "#ffffff"),
    ],
)
def test_heading_has_the_color_with_more_contrast(background, expected):
    assert select_text_color(background) == expected


@pytest.mark.parametrize("layout", LAYOUT_SIZES)
def test_draft_mark_covers_nothing_on_a_poster_without_a_footer(pinned_case, layout):
    *elements, strip, _fill, _text = list_poster_elements(
        build_poster_content(*pinned_case), layout
    )
    assert not any(element.rect.intersects(strip.rect) for element in elements)
