import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QColorSpace, QDropEvent, QImage

from engine.paths import SAMPLE_PHOTO_PATH


def test_invalid_photo_shows_a_plain_text_error_and_keeps_the_case(sample_driver, tmp_path):
    path = tmp_path / "a&amp;b.png"
    path.write_text("notes")
    sample_driver.open_file(path)
    assert "a&amp;b.png is not a" in sample_driver.get_error_message()
    assert sample_driver.window.error_bar.message_label.textFormat() == Qt.TextFormat.PlainText
    assert sample_driver.workbench.save_button.isEnabled()


def test_dropped_or_pasted_photo_starts_a_new_case(sample_driver, two_face_photo, save_image, qapp):
    driver = sample_driver
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(save_image(two_face_photo))])
    drop_event = QDropEvent(
        QPointF(),
        Qt.DropAction.CopyAction,
        mime_data,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.NoModifier,
    )
    driver.window.dropEvent(drop_event)
    driver.wait_until_idle()
    assert driver.workbench.person_panel.from_age_field.text() == ""
    assert driver.workbench.person_panel.sex_combo.currentIndex() == -1
    assert driver.workbench.previews.result is None
    assert driver.session.subject is None

    qapp.clipboard().setImage(QImage(str(SAMPLE_PHOTO_PATH)))
    driver.window.case_files.paste_photo()
    driver.wait_until_idle()
    qapp.clipboard().clear()
    assert driver.session.subject.photo.shape == (512, 512, 3)


def test_pasted_image_is_converted_to_srgb_over_white(driver, qapp):
    image = QImage(64, 64, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(QColor(208, 116, 81))
    image.setPixelColor(0, 0, QColor(0, 0, 0, 0))
    image.setColorSpace(QColorSpace(QColorSpace.NamedColorSpace.DisplayP3))
    qapp.clipboard().setImage(image)
    driver.window.case_files.paste_photo()
    driver.wait_until_idle()
    qapp.clipboard().clear()
    pixels = driver.session.photo_decoder.loaded_photo.pixels
    assert pixels[0, 0].tolist() == [255, 255, 255]
    assert pixels[9, 9].tolist() == pytest.approx([222, 109, 72], abs=1)


def test_document_opens_at_first_page_with_face(driver, portrait, save_image):
    cover_page = Image.new("RGB", (64, 64), "white")
    pages = [cover_page, Image.fromarray(portrait)]
    driver.open_file(save_image(cover_page, "a.tif", save_all=True, append_images=pages))
    assert driver.session.state.photo.preprocessing.page == 3
    assert driver.session.subject is not None
