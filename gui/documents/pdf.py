"""In-memory PDF encoding, with XMP metadata that marks the content as synthetic."""

import io
from collections.abc import Callable
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QBuffer, QMarginsF, QRectF
from PySide6.QtGui import QPageSize, QPainter, QPdfWriter
lazy import pypdfium2

from engine.arrays import ImageArray
from engine.errors import UserError
from engine.images.encoding import build_xmp_packet

_RESOLUTION_DPI = 300
_POINTS_PER_PX = 72 / _RESOLUTION_DPI
_JPEG_QUALITY = 94  # As in QPdfWriter.


class ImageOverlay:
    """Images for the first page of a PDF, which cover what was painted there.

    QPainter.drawImage holds the GIL while it compresses an image, which blocks the GUI thread for
    up to 100 ms. Pillow and PDFium do not.
    """

    def __init__(self) -> None:
        self._images: list[tuple[QRectF, ImageArray]] = []

    def add_image(self, painter: QPainter, rect: QRectF, pixels: ImageArray) -> None:
        """Record `pixels` at `rect`, which is in the coordinates of `painter` on a QPdfWriter."""
        self._images.append((painter.transform().mapRect(rect), pixels))

    def insert_images(self, content: bytes) -> bytes:
        """Return the PDF `content`, from `encode_pdf`, with the recorded images."""
        output = io.BytesIO()
        with pypdfium2.PdfDocument(content) as document:
            page = document[0]
            for rect, pixels in self._images:
                jpeg = io.BytesIO()
                Image.fromarray(pixels).save(jpeg, "JPEG", quality=_JPEG_QUALITY, subsampling=0)
                image = pypdfium2.PdfImage.new(document)
                image.load_jpeg(jpeg, inline=True)
                # An image fills the unit square. PDF's origin is the bottom left of the page.
                box = pypdfium2.PdfMatrix(
                    rect.width(), 0, 0, rect.height(), rect.x(), -rect.bottom()
                )
                image.set_matrix(
                    box.scale(_POINTS_PER_PX, _POINTS_PER_PX).translate(0, page.get_height())
                )
                page.insert_obj(image)
            page.gen_content()
            document.save(output)
        return output.getvalue()


def encode_pdf(
    path: Path,
    title: str,
    page_size: QPageSize.PageSizeId,
    draw_pages: Callable[[QPdfWriter], None],
    *,
    is_generated: bool = True,
) -> bytes:
    """Return the PDF that `draw_pages` paints. `path` is only validated, not written.

    Clear `is_generated` if it has no generated image, so that the metadata claims none.
    """
    if path.suffix.lower() != ".pdf":
        raise UserError(f"Cannot save a PDF as {path.name}. Use a file name that ends in .pdf.")
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(title)
    if is_generated:
        writer.setCreator("Likeness")
        writer.setDocumentXmpMetadata(build_xmp_packet(title, is_montage=True).encode())
    writer.setPageSize(QPageSize(page_size))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(_RESOLUTION_DPI)
    draw_pages(writer)
    return bytes(buffer.data().data())
