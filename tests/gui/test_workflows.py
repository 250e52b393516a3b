"""End-to-end tests of the main use cases, through the main window."""

import socket
import tempfile
from datetime import date

import cv2
import numpy as np
import pillow_heif
import pypdfium2
import pytest
from PIL import ExifTags, Image

from engine.cases.archive import read_case, write_case
from engine.images.decoding import read_photo
from engine.paths import get_user_directory

CURRENT_YEAR = date.today().year


def extract_pdf_text(path):
    """Return the text of all pages, with whitespace collapsed."""
    with pypdfium2.PdfDocument(path) as document:
        text = " ".join(page.get_textpage().get_text_range() for page in document)
    return " ".join(text.split())


def save_poster(driver, path):
    driver.click_widget(driver.show_page(driver.workbench.poster_page).save_button)
    return driver.select_file(path)


def test_faded_child_photo_to_approved_poster_uses_no_socket_or_temporary_file(
    driver, portrait, save_image, tmp_path, monkeypatch
):
    temporary_directory = tmp_path / "temporary"
    temporary_directory.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    monkeypatch.setenv("TMPDIR", str(temporary_directory))
    monkeypatch.setattr(socket.socket, "__init__", lambda *_: pytest.fail("A socket was created."))
    faded_path = save_image((portrait * [0.5, 0.45, 0.35] + 100).astype(np.uint8), "school.jpg")
    pillow_heif.from_pillow(Image.fromarray(portrait)).save(tmp_path / "album.heic")
    workbench = driver.workbench

    driver.open_file(faded_path)
    driver.click_widget(driver.show_page(workbench.photo_page).fading_checkbox)
    driver.enter_person(birth_date=f"1 Jan {CURRENT_YEAR - 21}", photo_date=str(CURRENT_YEAR - 16))
    parameters = driver.wait_for_result().parameters
    assert (int(parameters.from_age), parameters.to_age) == (5, 21)
    driver.pin_result()
    driver.click_widget(driver.show_page(workbench.pins_page).add_relative_button)
    driver.select_file(save_image(portrait[:, ::-1], "mother.png"))
    assert workbench.relatives_page.isVisible()
    driver.type_text(driver.show_page(workbench.case_page).notes_field, "an informant")
    driver.click_widget(workbench.case_page.add_button)
    driver.select_file(tmp_path / "album.heic")

    poster_page = driver.show_page(workbench.poster_page)
    name_field = poster_page.details_form.fields["name"]
    driver.type_text(name_field, "<b>=1+1 ../x")
    driver.type_text(poster_page.contact_field, "Call 555 0100")
    driver.wait_until(lambda: poster_page.preview_view.image)
    assert "DRAFT" in extract_pdf_text(save_poster(driver, tmp_path / "draft.pdf"))
    driver.click_widget(poster_page.approve_button)
    poster_text = extract_pdf_text(save_poster(driver, tmp_path / "poster.pdf"))
    for expected in (
        "<b>=1+1 ../x",
        "PHOTO, AGED 5",
        f"in {CURRENT_YEAR - 16}",
        "AGE-PROGRESSED TO 21",
    ):
        assert expected in poster_text
    assert "DRAFT" not in poster_text
    assert "informant" not in poster_text
    assert "/" not in driver.window.export_dialogs.get_default_stem()

    driver.window.case_files.save_case()
    case, files = read_case(driver.select_file(tmp_path / "a.likeness"))
    assert files[case.photos[0].file_digest] == faded_path.read_bytes()
    assert (len(case.photos), len(case.relatives)) == (2, 1)
    assert case.is_approved()
    assert any("Approved" in entry.message for entry in case.log)
    driver.type_text(name_field, "Another")
    assert not driver.session.case.is_approved()

    driver.window.shut_down()
    home_directory = get_user_directory("logs").parent
    remaining_paths = [*temporary_directory.rglob("*"), *home_directory.rglob("*")]
    remaining_files = [path for path in remaining_paths if path.is_file()]
    assert remaining_files == [home_directory / "settings/window.ini"]


def test_group_photo_exports_only_the_selected_face_without_metadata(
    driver, portrait, detector, save_image, tmp_path
):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (51.0, 30.0, 0.0)
    group_photo = cv2.resize(np.tile(portrait[:330, 165:285], (1, 9, 1)), None, fx=0.88, fy=0.88)
    window = driver.window
    workbench = driver.workbench

    driver.open_file(save_image(group_photo, "wedding.jpg", exif=exif, quality=95))
    driver.enter_person("M", photo_date="about 2001", from_age="31")
    assert "9 faces" in workbench.photo_page.instruction_label.text()
    assert not workbench.save_button.isEnabled()
    editor = workbench.photo_page.editor
    face = driver.session.photo_decoder.loaded_photo.faces[4]
    driver.click_widget(editor.viewport(), editor.map_to_view(face.center[None])[0])
    assert driver.wait_for_result().parameters.to_age >= 56
    assert "pixels between the eyes" in workbench.warnings_label.text()
    for body_weight in (0, 0.6, -0.6, 1):
        workbench.parameters_panel.body_weight_slider.set_value(body_weight)
        driver.pin_result()
    assert len(driver.session.case.pins) == 4
    assert len(driver.session.case.get_poster_pins()) == 3

    layout_combo = workbench.poster_page.layout_combo
    layout_combo.setCurrentIndex(layout_combo.findData("square"))
    poster_path = save_poster(driver, tmp_path / "square.png")
    pin = driver.session.case.pins[1]
    window.export_dialogs.prompt_save_pin(pin)
    image_path = driver.select_file(tmp_path / "pin.png")
    for path, expected_face_count in ((image_path, 1), (poster_path, 4)):
        assert len(detector.detect_faces(read_photo(path))) == expected_face_count
        assert not Image.open(path).getexif()

    window.export_dialogs.prompt_save_report(pin)
    report_text = extract_pdf_text(driver.select_file(tmp_path / "report.pdf"))
    digests = (pin.photo.file_digest, pin.result_digest, pin.model_digests[0])
    for expected in (*digests, "Weight 0.6", "face is small", "lead"):
        assert expected in report_text
    assert str(tmp_path) not in report_text
    window.pin_controller.start_verification(pin)
    assert driver.answer_prompt("Close").startswith("Identical")

    window.case_files.importer.open_photo(poster_path)
    driver.wait_until_idle()
    assert "made by Likeness" in driver.get_error_message()


def test_due_dialog_lists_corrupt_then_due_then_current_cases(driver, pinned_case, tmp_path):
    case, files = pinned_case
    write_case(tmp_path / "current.likeness", case, files)
    write_case(tmp_path / "unpinned.likeness", case.copy_with(pins=()), files)
    (tmp_path / "corrupt.likeness").write_text("")
    dialog = driver.window.dialogs.show_due_dialog()
    dialog.scan_directory(tmp_path)
    driver.wait_until_idle()
    corrupt_status, *statuses = [row[-1] for row in dialog.table.rows]
    assert corrupt_status.startswith("corrupt.likeness")
    assert statuses == ["Due", "Up to date"]
