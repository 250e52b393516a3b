from unittest.mock import Mock

import numpy as np
import pypdfium2
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QPdfWriter
from PySide6.QtWidgets import QDialog

from engine.cases.archive import read_case
from engine.cases.poster import Agency
from engine.paths import get_user_directory
from gui.controllers import poster_printing
from gui.dialogs.unit_profile_dialog import UnitProfileDialog
from gui.documents.logo import decode_logo, needs_dark_background
from gui.workers.images import convert_to_array


@pytest.fixture
def printed_path(monkeypatch, tmp_path):
    """Replace the printer with a PDF file, and the print dialog with one that accepts."""
    path = tmp_path / "printed.pdf"
    printer = QPdfWriter(str(path))
    printer.setDocName = printer.setTitle

    dialog = Mock(**{"exec.return_value": QDialog.DialogCode.Accepted})
    # Not `setattr`, which would resolve the lazy imports and load the system's print library.
    monkeypatch.setitem(vars(poster_printing), "QPrinter", Mock(return_value=printer))
    monkeypatch.setitem(vars(poster_printing), "QPrintDialog", Mock(return_value=dialog))
    return path


def test_profile_design_approval_and_print(sample_driver, printed_path, save_image, tmp_path):
    driver, session = sample_driver, sample_driver.session
    page = driver.show_page(driver.workbench.poster_page)
    design_form = page.design_form
    white_logo = Image.new("RGBA", (40, 40))
    white_logo.paste("white", (10, 10, 30, 30))

    driver.click_widget(page.profile_button)
    dialog = driver.wait_for_dialog(UnitProfileDialog)
    driver.type_text(dialog.agency_field, "Police")
    driver.type_text(dialog.contact_field, "555 0100")
    driver.type_text(dialog.examiner_field, "Examiner 7")
    driver.qtbot.keyClick(dialog.language_picker.second_combo, "S")
    driver.click_widget(dialog.color_picker.swatches["#123a7a"])
    driver.click_widget(dialog.logo_picker.choose_button)
    driver.select_file(save_image(white_logo, "logo.png"))
    driver.click_widget(dialog.save_button)
    agency, poster = session.case.agency, session.case.poster
    assert (agency.name, poster.languages, poster.color) == ("Police", ("en", "es"), "#123a7a")
    assert needs_dark_background(decode_logo(session.files[agency.logo_digest]))

    driver.type_text(page.details_form.fields["name"], "Sample")
    session.update_case("", poster=poster.copy_with(marks="\u0378"))
    driver.wait_until(lambda: "U+0378" in page.status_label.text())
    assert not page.approve_button.isEnabled()
    driver.type_text(page.appearance_form.fields["marks"], "A mole")
    driver.wait_until(lambda: page.preview_view.image)
    assert "real photo alone" in page.status_label.text()
    assert page.approve_button.isEnabled()

    driver.pin_result()
    driver.show_page(page)
    caption_field = design_form.caption_fields[0]
    driver.type_text(caption_field, "if h")
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        driver.qtbot.keyClick(caption_field.completer().popup(), key)
    assert session.case.pins[0].caption == "if heavier"
    driver.qtbot.keyClick(page.layout_combo, "S")
    driver.click_widget(page.approve_button)
    assert f"by Examiner 7 on {session.case.approved_at.date()}" in page.status_label.text()

    driver.click_widget(page.save_button)
    exported = np.asarray(Image.open(driver.select_file(tmp_path / "poster.png")))
    driver.wait_until(lambda: np.array_equal(convert_to_array(page.preview_view.image), exported))

    driver.click_widget(page.print_button)
    driver.wait_until_idle()
    [printed_page] = pypdfium2.PdfDocument(printed_path.read_bytes())
    text = " ".join(printed_page.get_textpage().get_text_range().split())
    assert "DESAPARECIDA" in text and "if heavier / con más peso" in text
    assert "printer" in session.log.entries[-1].message

    driver.window.case_files.save_case()
    case, files = read_case(driver.select_file(tmp_path / "a.likeness"))
    assert case.is_approved() and agency.logo_digest in files

    def open_new_case():
        case_token = session.case_token
        driver.window.case_files.importer.open_sample()
        driver.wait_until(lambda: session.case_token is not case_token)

    open_new_case()
    assert (session.case.agency, session.case.poster) == (agency, poster)
    assert agency.logo_digest in session.files

    (get_user_directory("settings") / "unit_profile.json").write_text("{")
    open_new_case()
    assert session.case.agency == Agency()
    assert "unit profile" in driver.get_error_message()
