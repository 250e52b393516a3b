import io

import numpy as np
import pytest

from engine.errors import UserError
from engine.images.decoding import decode_photo


def encode_form_pdf(catalog_entries=b"", trailer_entries=b""):
    """Return a PDF whose 72 × 36 pt page has a red button field on its left half."""
    return b"""%%PDF-1.7
1 0 obj <</Type/Catalog/Pages 2 0 R%b>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1/MediaBox[0 0 72 36]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/Annots[4 0 R]>> endobj
4 0 obj <</Type/Annot/Subtype/Widget/FT/Btn/Ff 65536/T(Photo)/F 4/P 3 0 R/Rect[0 0 36 36]
/AP<</N 5 0 R>>>> endobj
5 0 obj <</Type/XObject/Subtype/Form/BBox[0 0 36 36]/Length 23>> stream
1 0 0 rg 0 0 36 36 re f
endstream endobj
trailer <</Size 6/Root 1 0 R%b>>
""" % (catalog_entries, trailer_entries)


@pytest.mark.parametrize("catalog_entries", [b"/AcroForm<</Fields[4 0 R]>>", b""])
def test_form_field_is_rendered(catalog_entries):
    pixels = decode_photo(io.BytesIO(encode_form_pdf(catalog_entries)), "a.pdf").pixels
    assert pixels.shape == (150, 300, 3)
    assert pixels[75, [75, 225]].tolist() == [[255, 0, 0], [255, 255, 255]]


@pytest.mark.parametrize(
    "prefix", [b"\xef\xbb\xbf", b"\r\n", b"X-Header: value\r\n" * 200], ids=len
)
def test_bytes_before_signature_are_skipped(portrait, save_image, prefix):
    content = save_image(portrait[:40, :40], "a.pdf").read_bytes()
    actual, expected = (
        decode_photo(io.BytesIO(data), "a.pdf").pixels for data in (prefix + content, content)
    )
    assert np.array_equal(actual, expected)


def test_signature_in_jpeg_comment_is_ignored(portrait, save_image):
    with save_image(portrait, "a.jpg", comment="%PDF-1.7").open("rb") as file:
        assert decode_photo(file, "a.jpg").pixels.shape == portrait.shape


def test_encrypted_pdf_raises_password_error():
    digest = b"<" + b"ab" * 32 + b">"
    encryption = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O%b/U%b>>" % (digest, digest)
    with pytest.raises(UserError, match="needs a password"):
        decode_photo(io.BytesIO(encode_form_pdf(trailer_entries=encryption)), "a.pdf")
