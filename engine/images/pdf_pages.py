"""Rasterization of the pages of a PDF."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import pypdfium2
from PIL import Image

from engine.errors import UserError

_DPI = 300
_MAX_SIDE_PX = 7000

# It warns that it draws an XFA form's static pages only, and suggests a build from source.
logging.getLogger("pypdfium2").setLevel(logging.ERROR)


@contextmanager
def open_pdf(source: BinaryIO | bytes, name: str) -> Iterator[pypdfium2.PdfDocument]:
    try:
        document = pypdfium2.PdfDocument(source)
    except pypdfium2.PdfiumError as error:
        if error.err_code not in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise
        raise UserError(
            f"{name} needs a password or a certificate. Open it in a PDF reader, "
            "and save the photo or an unprotected copy."
        ) from error
    with document:
        document.init_forms()
        yield document


def render_pdf_page(document: pypdfium2.PdfDocument, index: int) -> Image.Image:
    """Return page `index` in RGB at up to _DPI, with the contents of its form fields."""
    page = document[index]
    # A page that was extracted from a form keeps its fields, but PDFium draws none without a form.
    if not document.formenv and _has_form_fields(page):
        page.set_mediabox(*page.get_bbox())  # Flattening ignores an inherited box.
        pypdfium2.raw.FPDFPage_Flatten(page, pypdfium2.raw.FLAT_NORMALDISPLAY)
        page = document[index]
    scale = min(_DPI / 72, _MAX_SIDE_PX / max(page.get_size()))
    image: Image.Image = page.render(scale=scale).to_pil().convert("RGB")
    return image


def _has_form_fields(page: pypdfium2.PdfPage) -> bool:
    for index in range(pypdfium2.raw.FPDFPage_GetAnnotCount(page)):
        annotation = pypdfium2.raw.FPDFPage_GetAnnot(page, index)
        subtype = pypdfium2.raw.FPDFAnnot_GetSubtype(annotation)
        pypdfium2.raw.FPDFPage_CloseAnnot(annotation)
        if subtype == pypdfium2.raw.FPDF_ANNOT_WIDGET:
            return True
    return False
