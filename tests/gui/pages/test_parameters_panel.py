from dataclasses import replace
from pathlib import Path

import pypdfium2
from PySide6.QtCore import QPointF

from engine.attributes import AttributeControls
from engine.cases.archive import read_case, write_case
from gui.documents.report import encode_report

AUTOMATIC = AttributeControls()


def click_slider(driver, slider, value):
    driver.click_widget(slider, QPointF(slider.map_value_to_x(value), slider.height() / 2))


def test_attribute_fields_are_automatic_until_set_and_support_undo(sample_driver):
    driver = sample_driver
    session, panel = driver.session, driver.workbench.parameters_panel
    gray_field, undo_stack = panel.gray_field, driver.session.history.stack
    assert gray_field.auto_button.isChecked()
    assert gray_field.slider.get_value() > 0.5
    session.set_controls(to_age="20")
    driver.wait_for_result()
    assert gray_field.slider.get_value() == 0
    assert session.controls.attributes == AUTOMATIC

    click_slider(driver, gray_field.slider, 0.4)
    click_slider(driver, gray_field.slider, 0.8)
    click_slider(driver, panel.beard_field.slider, 0.3)
    driver.click_widget(panel.glasses_field.checkbox)
    expected = AttributeControls(gray=0.8, beard=0.3, glasses=True)
    assert driver.wait_for_result().parameters.attributes == expected
    assert not gray_field.auto_button.isChecked()
    assert panel.beard_field.value_label.text() == "Stubble, 30%"

    driver.click_widget(gray_field.auto_button)
    assert session.controls.attributes == replace(expected, gray=None)
    driver.click_widget(panel.reset_button)
    assert session.controls.attributes == AUTOMATIC
    for _ in range(4):
        undo_stack.undo()
    assert session.controls.attributes == AttributeControls(gray=0.8)
    undo_stack.undo()
    assert session.controls.attributes == AUTOMATIC


def test_slider_changes_do_not_cancel_the_pending_draft(sample_driver):
    previews = sample_driver.workbench.previews
    displayed_values = []
    previews.changed.connect(
        lambda: displayed_values.append(previews.result.parameters.attributes.gray)
    )
    for value in (0.1, 0.2, 0.3):
        sample_driver.workbench.parameters_panel.gray_field.slider.set_value(value)
    sample_driver.wait_for_result()
    assert list(dict.fromkeys(displayed_values)) == [0.1, 0.3]


def test_suggestions_are_one_undo_step_and_keep_their_attributes(sample_driver, tmp_path):
    driver = sample_driver
    session, workbench = driver.session, driver.workbench
    driver.click_widget(workbench.parameters_panel.suggest_button)
    driver.wait_until_idle()
    assert workbench.pins_page.isVisible()
    pins = session.case.pins
    assert len({pin.result_digest for pin in pins}) == 3
    session.history.stack.undo()
    assert not session.case.pins
    session.history.stack.redo()
    driver.click_widget(workbench.pins_page.suggest_button)
    driver.wait_until_idle()
    assert session.case.pins == pins

    attributes = pins[2].parameters.attributes
    assert attributes.glasses
    write_case(tmp_path / "a.likeness", session.case, session.files)
    assert read_case(tmp_path / "a.likeness")[0].pins == pins
    report = pypdfium2.PdfDocument(
        encode_report(session.case, pins[2], session.files, Path("a.pdf"))
    )
    text = " ".join(page.get_textpage().get_text_bounded() for page in report)
    assert "Glasses yes" in text
    assert "Beard 0 (clean-shaven, automatic)" in text

    driver.window.pin_controller.restore_controls(pins[2])
    assert session.controls.attributes == attributes
    session.update_photo("", age="41")
    driver.window.pin_controller.remake_pins([pins[2]])
    driver.wait_until_idle()
    assert session.case.pins[2].parameters == replace(pins[2].parameters, from_age=41)
