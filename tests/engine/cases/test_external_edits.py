import io

import cv2
import numpy as np
import pytest
from PIL import Image
from psd_tools import PSDImage
from psd_tools.constants import Compression, Resource

from engine.age_estimates import Age
from engine.cases.archive import read_case, write_case
from engine.cases.edit_matching import find_origin_pin
from engine.cases.external_edits import create_edited_pin
from engine.cases.pins import decode_pin_images
from engine.cases.verification import verify_pin
from engine.errors import UserError
from engine.images.encoding import build_xmp_packet, encode_png
from engine.images.label_band import add_label_band
from engine.images.psd import encode_psd
from engine.languages import translate_lines

HEADLINE = "AGE-PROGRESSED TO 70"


@pytest.fixture(scope="module")
def images(pinned_case):
    case, files = pinned_case
    return decode_pin_images(case.pins[0], files)


@pytest.fixture(scope="module")
def psd_content(images):
    original, result = images
    xmp = build_xmp_packet(HEADLINE, is_montage=False)
    return encode_psd(original, add_label_band(result, HEADLINE), xmp)


@pytest.fixture
def import_edit(pinned_case):
    case, files = pinned_case

    def create_pin_and_image(content, base=case.pins[0]):
        pin, new_files = create_edited_pin(base, files, content, "edited.psd", "Examiner 2")
        return pin, files | new_files, decode_pin_images(pin, files | new_files)[1]

    return create_pin_and_image


def save_document(document):
    stream = io.BytesIO()
    document.save(stream)
    return stream.getvalue()


def test_psd_has_source_masked_result_and_label(psd_content, images):
    original, result = images
    document = PSDImage.open(io.BytesIO(psd_content))
    source_layer, result_layer, label_layer = document
    assert [layer.name for layer in document] == ["Source", "Result", "Label"]
    assert np.array_equal(source_layer.topil(apply_icc=False).convert("RGB"), original)
    assert np.array_equal(result_layer.topil(apply_icc=False).convert("RGB"), result)
    mask = np.asarray(result_layer.mask.topil())
    assert mask[len(mask) // 2, mask.shape[1] // 2] == 255
    assert mask.min() == 0
    assert label_layer.top == len(result)
    assert label_layer.locks.complete
    assert b"compositeWithTrainedAlgorithmicMedia" in document.image_resources.get_data(
        Resource.XMP_METADATA
    )
    merged = np.asarray(Image.open(io.BytesIO(psd_content)).convert("RGB"))  # Another reader.
    assert cv2.absdiff(merged, add_label_band(result, HEADLINE)).max() <= 2


def test_edited_psd_becomes_a_pin_that_saves_and_verifies(
    psd_content, import_edit, pinned_case, pipeline, tmp_path
):
    case, _files = pinned_case
    document = PSDImage.open(io.BytesIO(psd_content))
    document[2].visible = False
    document.create_pixel_layer(Image.new("RGB", (20, 20), "red"), "Retouching", 100, 100)
    pin, files, image = import_edit(save_document(document))
    assert image[110, 110].tolist() == [255, 0, 0]
    assert (pin.examiner, pin.is_on_poster) == ("Examiner 2", False)
    assert pin.external_edit.base_digest == case.pins[0].result_digest

    write_case(tmp_path / "a.likeness", case.copy_with(pins=[pin]), files)
    case, files = read_case(tmp_path / "a.likeness")
    result = verify_pin(pipeline, case.pins[0], files)
    assert (result.outcome, result.succeeded) == ("edited outside Likeness", True)
    assert "identical" in result.explanation


@pytest.mark.parametrize("has_band", [False, True])
@pytest.mark.parametrize("scale", [1, 1.37])
def test_flat_image_is_fitted_to_the_pin(import_edit, images, has_band, scale):
    _original, result = images
    pixels = add_label_band(result, HEADLINE, is_internal=True) if has_band else result
    pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    assert cv2.absdiff(import_edit(encode_png(pixels))[2], result).mean() < 1.5


@pytest.mark.parametrize("crop", [np.s_[:, 60:], np.s_[60:]])
def test_cropped_image_is_refused(import_edit, images, crop):
    with pytest.raises(UserError, match="does not have the shape"):
        import_edit(encode_png(images[1][crop]))


@pytest.mark.parametrize("length", [5, 30, 5000, -5000])
def test_truncated_psd_is_refused(import_edit, psd_content, length):
    with pytest.raises(UserError, match=r"edited\.psd is damaged"):
        import_edit(psd_content[:length])


def test_truncated_run_length_psd_is_refused(import_edit, images):
    stream = io.BytesIO()
    PSDImage.frompil(Image.fromarray(images[1]), Compression.RLE).save(stream)
    assert import_edit(stream.getvalue())
    with pytest.raises(UserError, match="truncated"):
        import_edit(stream.getvalue()[:-500])


def test_second_edit_keeps_the_rendered_base_and_the_internal_flag(
    import_edit, images, pinned_case
):
    case, files = pinned_case
    base = case.pins[0].copy_with(is_internal=True)
    first_pin, files, _image = import_edit(encode_png(images[1] // 2), base)
    pin, _files = create_edited_pin(first_pin, files, encode_png(images[1] // 3), "b.png", "")
    assert pin.external_edit.base_digest == base.result_digest
    assert pin.is_internal


@pytest.mark.parametrize("languages", [("en",), ("ar", "zh")])
@pytest.mark.parametrize("is_internal", [False, True])
def test_recolored_band_is_removed_and_an_internal_one_marks_the_pin(
    import_edit, images, languages, is_internal
):
    title = translate_lines("progressed", languages, Age(70))
    labeled = add_label_band(images[1], title, is_internal=is_internal, languages=languages)
    pin, _files, image = import_edit(encode_png(labeled // 2 + 60))
    assert np.array_equal(image, images[1] // 2 + 60)
    assert pin.is_internal == is_internal


@pytest.mark.parametrize("crop", [np.s_[:, 12:], np.s_[20:]])
def test_slightly_cropped_image_with_a_band_is_refused(import_edit, images, crop):
    with pytest.raises(UserError, match="does not have the shape"):
        import_edit(encode_png(add_label_band(images[1], HEADLINE)[crop]))


def retouch_heavily(image):
    """Return `image` smoothed, liquified and graded, with new hair and clothes."""
    height, width = image.shape[:2]
    y, x = np.mgrid[:height, :width].astype(np.float32)
    image = cv2.bilateralFilter(image, 11, 30, 6)
    image = cv2.remap(image, x + 5 * np.sin(y / 60), y + 5 * np.sin(x / 60), cv2.INTER_CUBIC)
    image[: height // 3] = image[2 * height // 3 :] = 90
    return image // 2 + np.array([90, 60, 30], np.uint8)


@pytest.mark.parametrize(
    ("edit_image", "is_match"), [(retouch_heavily, True), (np.fliplr, False), (np.flipud, False)]
)
def test_face_must_match_the_base(import_edit, images, pinned_case, edit_image, is_match):
    [base] = pinned_case[0].pins
    pin, files, _image = import_edit(encode_png(edit_image(images[1])))
    assert find_origin_pin(pin, base, [base], files) is (base if is_match else None)


def test_edit_is_traced_to_the_pin_without_a_later_blur(import_edit, images, pinned_case):
    [sharp_pin] = pinned_case[0].pins
    blurred = images[1].copy()
    blurred[-150:, :150] = cv2.GaussianBlur(blurred[-150:, :150], (0, 0), 20)
    blurred_pin, blurred_files, _image = import_edit(encode_png(blurred))
    blurred_pin = blurred_pin.copy_with(external_edit=None)
    for image, expected_pin in ((images[1], sharp_pin), (blurred, blurred_pin)):
        pin, files, _image = import_edit(encode_png(image // 2))
        pins = [sharp_pin, blurred_pin]
        assert find_origin_pin(pin, blurred_pin, pins, files | blurred_files) is expected_pin
