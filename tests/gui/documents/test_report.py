from pathlib import Path

import cv2
import numpy as np
import pypdfium2

from engine.cases.case import Person, get_timestamp
from engine.cases.external_edits import create_edited_pin
from engine.cases.pins import decode_pin_images
from engine.cases.poster import compute_poster_digest
from engine.headline import format_headline
from engine.images.label_band import add_label_band
from gui.documents.report import encode_report


def test_report_lists_digests_and_escapes_html(themed_application, pinned_case):
    case, files = pinned_case
    [pin] = case.pins
    case = case.copy_with(person=Person(name="<i>Sample</i>"))
    document = pypdfium2.PdfDocument(encode_report(case, pin, files, Path("report.pdf")))
    text = " ".join(page.get_textpage().get_text_bounded() for page in document)
    for expected in ("<i>Sample</i>", pin.photo.file_digest, pin.result_digest, *pin.model_digests):
        assert expected in text


def test_report_names_the_examiners_and_an_external_edit(themed_application, pinned_case):
    case, files = pinned_case
    base = case.pins[0].copy_with(examiner="First examiner")
    pin, new_files = create_edited_pin(
        base, files, files[base.original_digest], "edited.png", "Second examiner"
    )
    case = case.copy_with(pins=[pin.copy_with(is_on_poster=True)])
    case = case.copy_with(
        approved_digest=compute_poster_digest(case),
        approved_by="Third examiner",
        approved_at=get_timestamp(),
    )
    content = encode_report(case, case.pins[0], files | new_files, Path("report.pdf"))
    pages = pypdfium2.PdfDocument(content)
    text = " ".join(page.get_textpage().get_text_bounded() for page in pages)
    for expected in ("First examiner", "Second examiner", "Third examiner approved", "edited.png"):
        assert expected in text
    assert "Edited outside Likeness" in text


def test_internal_look_is_marked_in_its_embedded_image(themed_application, pinned_case):
    case, files = pinned_case
    pin = case.pins[0].copy_with(is_internal=True, device="CPU, float32 and int8")
    page = pypdfium2.PdfDocument(encode_report(case, pin, files, Path("report.pdf")))[0]
    _original, image = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
    pixels = np.asarray(image.get_bitmap().to_pil().convert("RGB"))
    result = decode_pin_images(pin, files)[1]
    expected = add_label_band(result, format_headline(pin.parameters), is_internal=True)
    band_rows = slice(len(result) - len(expected), None)
    assert cv2.absdiff(pixels[band_rows], expected[band_rows]).mean() < 3
    assert "CPU, 32-bit and 8-bit numbers" in page.get_textpage().get_text_bounded()
