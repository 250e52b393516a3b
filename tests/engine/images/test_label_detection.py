import io

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont, ImageOps

from engine.errors import UserError
from engine.images import label_detection
from engine.images.decoding import decode_source_photo
from engine.images.label_band import add_label_band, render_caption
from engine.images.label_detection import has_label_band
from engine.images.preprocessing import Preprocessing
from engine.languages import LANGUAGE_CODES


@pytest.fixture(scope="module")
def result(portrait):
    return Image.fromarray(add_label_band(portrait, "AGE-PROGRESSED TO 65", is_internal=True))


def encode_file(image, file_format="JPEG", **options):
    stream = io.BytesIO()
    image.save(stream, file_format, **options)
    return stream


@settings(max_examples=25)
@given(
    scale=st.floats(0.4, 1.5),
    degrees=st.sampled_from([0, 90, 180, 270]) | st.integers(0, 359),
    is_mirrored=st.booleans(),
    border_px=st.integers(0, 40),
    border_color=st.sampled_from(["white", "black", "gray"]),
    quality=st.integers(40, 95),
)
def test_band_is_detected_in_transformed_copy(
    result, scale, degrees, is_mirrored, border_px, border_color, quality
):
    image = ImageOps.expand(ImageOps.scale(result, scale), border_px, border_color)
    image = image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=border_color)
    stream = encode_file(ImageOps.mirror(image) if is_mirrored else image, quality=quality)
    assert has_label_band(np.asarray(Image.open(stream)))


@pytest.mark.parametrize("width", [120, 150, 180])
def test_wrapped_band_is_detected(portrait, width):
    assert has_label_band(add_label_band(portrait[:200, :width], "AGE-PROGRESSED TO 65"))


@pytest.mark.parametrize("language", LANGUAGE_CODES)
def test_band_is_detected_in_every_language(portrait, language):
    assert has_label_band(add_label_band(portrait[:200, :180], "A", languages=(language,)))
    image = Image.fromarray(add_label_band(portrait, "A", languages=(language,)))
    image = ImageOps.scale(image, 0.7).rotate(11, Image.Resampling.BICUBIC, expand=True)
    assert has_label_band(np.asarray(Image.open(encode_file(image, quality=70))))


def test_band_of_an_earlier_release_is_detected(request):
    path = request.config.rootpath / "tests/fixtures/format_1/batch/output/one-at-70.png"
    assert has_label_band(np.asarray(Image.open(path)))


def test_faded_print_on_scanned_pdf_page_is_refused(result):
    page = Image.new("RGB", (2480, 3508), "white")
    page.paste(result.rotate(3, expand=True, fillcolor="white"), (300, 900))
    stream = encode_file(page.point(lambda level: 60 + level * 0.7), "PDF", resolution=300)
    with pytest.raises(UserError, match="made by Likeness"):
        decode_source_photo(stream, "scan.pdf", Preprocessing())


def test_screenshot_that_format_1_case_stores_still_opens(result):
    stream = encode_file(ImageOps.expand(result, 20, "white"))
    assert decode_source_photo(stream, "a.jpg", Preprocessing(square_pixels=False)).page_count == 1


@pytest.mark.parametrize(
    "caption",
    [
        "Last seen near the station. Call the police at once.",
        "MISSING SINCE 1998",
        "Photo is shown age-progressed to 21 years",
        "Computer-generated document, no signature required.",
        "Computer-enhanced photograph, not to scale",
        "Documento generado digitalmente, no requiere firma.",
        "此图为警方提供的监控图像",
        "صورة قديمة التقطت بواسطة العائلة في المدرسة",
    ],
)
def test_unrelated_caption_is_not_detected(portrait, caption):
    assert not has_label_band(np.vstack([portrait, render_caption(512, caption, 18)]))


def test_random_text_is_not_detected():
    rng = np.random.default_rng(0)
    page = Image.new("RGB", (600, 900))
    for top in range(0, 900, 25):
        text = "".join(rng.choice(list("Computer-generated approximation"), rng.integers(20, 55)))
        font = ImageFont.load_default(int(rng.integers(10, 20)))
        ImageDraw.Draw(page).text((10, top), text, font=font)
    assert not has_label_band(np.asarray(page))


@pytest.mark.parametrize("shape", [(1, 1), (1, 9000), (9000, 2), (300, 300)])
def test_stripes_of_any_shape_are_not_detected(shape):
    stripes = np.zeros((*shape, 3), np.uint8)
    stripes[::9] = stripes[1::9, ::3] = 255
    assert not has_label_band(stripes)


@pytest.mark.parametrize("seed", range(3))
def test_compacting_the_mask_does_not_change_the_lines(seed, monkeypatch):
    generator = np.random.default_rng(seed)
    gray = np.zeros((500, 600), np.uint8)
    for text in ("a line of some light text", "another line of light text", "a", "b", "cd"):
        layer = np.zeros_like(gray)
        x, y = generator.integers(0, 480, 2).tolist()
        cv2.putText(layer, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.45, 255)
        matrix = cv2.getRotationMatrix2D((x, y), generator.uniform(-40, 40), 1)
        gray |= cv2.warpAffine(layer, matrix, gray.shape[::-1])

    def find_lines():
        lines = label_detection._find_text_lines(gray)
        return sorted((*line.center, line.length_px, line.thickness_px) for line in lines)

    actual = find_lines()
    monkeypatch.setattr(
        label_detection,
        "_compact_mask",
        lambda mask: (mask, *(np.arange(length, dtype=np.int32) for length in mask.shape)),
    )
    assert actual == find_lines() != []
