from datetime import date

from PySide6.QtWidgets import QWidget

from engine.images.preprocessing import Preprocessing
from engine.paths import SAMPLE_PHOTO_PATH
from engine.retouching.source_parameters import SourceRetouching
from engine.retouching.strokes import Stroke
from gui.documents.poster_content import build_poster_content

YEAR = date.today().year


def test_birth_date_change_blocks_publication_until_one_undoable_remake(sample_driver, tmp_path):
    driver = sample_driver
    session, workbench = driver.session, driver.workbench
    session.update_photo("", age="", date_taken=str(YEAR - 18))
    session.update_person("", name="Sample", birth_date=f"about {YEAR - 24}")
    session.set_controls(to_age="", body_weight=0.5)
    driver.pin_result()
    poster_page = driver.show_page(workbench.poster_page)
    driver.type_text(poster_page.contact_field, "555 0100")
    driver.click_widget(poster_page.approve_button)
    photo, result = build_poster_content(session.case, session.files).portraits
    assert photo.title == "PHOTO, AGED ABOUT 6"
    assert result.title.startswith("AGE-PROGRESSED TO ABOUT 2")

    driver.enter_person(birth_date=f"1 Jan {YEAR - 34}")
    session.set_controls(body_weight=0)
    outdated_case = session.case
    assert "the birth date changed" in workbench.outdated_bar.message_label.text()
    assert not any(map(QWidget.isEnabled, (poster_page.approve_button, poster_page.save_button)))
    driver.window.exporter.export_poster("a4", tmp_path / "poster.pdf")
    driver.window.exporter.export_pin(session.case.pins[0], tmp_path / "pin.png")
    driver.wait_until_idle()
    assert "outdated" in driver.get_error_message()
    assert not list(tmp_path.iterdir())

    driver.click_widget(workbench.outdated_bar.remake_button)
    driver.wait_until_idle()
    content = build_poster_content(session.case, session.files)
    titles = [portrait.title for portrait in content.portraits]
    assert titles == ["PHOTO, AGED 16", "AGE-PROGRESSED TO 34"]
    assert content.is_draft
    assert session.case.pins[0].parameters.body_weight == 0.5
    assert not workbench.outdated_bar.isVisible()

    session.history.stack.undo()
    assert session.case == outdated_case
    assert workbench.outdated_bar.isVisible()


def test_blur_holds_in_the_report_and_after_the_photo_is_removed(sample_driver, tmp_path):
    driver, session = sample_driver, sample_driver.session
    exporter = driver.window.exporter
    driver.pin_result()
    exporter.export_report(session.case.pins[0], tmp_path / "before.pdf")
    stroke = Stroke("blur", (session.state.photo.landmarks[2],), 20)
    retouching = SourceRetouching(session.photo_decoder.loaded_photo.source.size, None, (stroke,))
    session.update_photo("", preprocessing=Preprocessing(retouching=retouching))
    other_path = tmp_path / "other.jpg"
    other_path.write_bytes(SAMPLE_PHOTO_PATH.read_bytes() + b"\0")
    driver.window.case_files.importer.add_photo(other_path)
    driver.wait_until_idle()
    page = driver.show_page(driver.workbench.case_page)
    page.photo_table.selectRow(0)
    driver.click_widget(page.remove_button)

    [pin] = session.case.pins
    exporter.export_report(pin, tmp_path / "after.pdf")
    exporter.export_pin(pin, tmp_path / "pin.png")
    driver.wait_until_idle()
    assert "the blur changed" in driver.get_error_message()
    assert not (tmp_path / "pin.png").exists()
    assert b"/Subtype /Image" in (tmp_path / "before.pdf").read_bytes()
    assert b"/Subtype /Image" not in (tmp_path / "after.pdf").read_bytes()
    driver.window.pin_controller.restore_controls(pin)
    assert "sample.jpg was removed" in driver.get_error_message()


def test_restoring_controls_restores_fading_and_reports_a_missing_model(sample_driver, pinned_case):
    session = sample_driver.session
    pin = pinned_case[0].pins[0]
    pin = pin.copy_with(
        photo=pin.photo.copy_with(preprocessing=Preprocessing(correct_fading=True)),
        parameters=pin.parameters.replace_models(["Unit model"]),
    )
    sample_driver.window.pin_controller.restore_controls(pin)
    assert session.state.photo.preprocessing.correct_fading
    assert "Unit model is not installed" in sample_driver.get_error_message()
