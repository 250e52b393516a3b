from PIL import Image
from psd_tools import PSDImage

from engine.cases.pins import decode_pin_images


def trigger_action(controls, text):
    [action] = [item for item in controls.actions_button.menu().actions() if item.text() == text]
    action.trigger()


def test_psd_comes_back_as_a_logged_look_that_is_not_on_the_poster(sample_driver, tmp_path):
    driver, session = sample_driver, sample_driver.session
    window = driver.window
    window.pin_controller.request_result_pin(window.export_dialogs.prompt_save_psd)
    path = driver.select_file(tmp_path / "look.psd")
    document = PSDImage.open(path)
    document.create_pixel_layer(Image.new("RGB", (9, 9), "brown"), "Mole", 300, 300)
    document.save(path)

    page = driver.show_page(driver.workbench.pins_page)
    for _ in range(2):
        trigger_action(page.pin_controls[0], "Bring back an edited picture…")
        driver.select_file(path)
    assert "already pinned" in driver.get_error_message()
    base, pin = session.case.pins
    assert pin.external_edit.base_digest == base.result_digest
    assert session.case.get_poster_pins() == [base]
    assert "look.psd, edited outside Likeness" in session.log.entries[-1].message

    edited_case = session.case
    trigger_action(page.pin_controls[1], "Make again")
    assert "without those edits" in driver.answer_prompt("Cancel")
    driver.wait_until_idle()
    assert session.case is edited_case
    trigger_action(page.pin_controls[1], "Make again")
    driver.answer_prompt("Make again")
    driver.wait_until_idle()
    assert [pin.result_digest for pin in session.case.get_poster_pins()] == [base.result_digest]
    assert session.case.pins[1:] == (pin.copy_with(is_replaced=True),)


def test_picture_of_an_internal_look_stays_internal_on_another_look(sample_driver, save_image):
    driver, session = sample_driver, sample_driver.session
    driver.pin_result()
    session.set_controls(translate_sex=True)
    driver.pin_result()
    public_pin, internal_pin = session.case.pins
    pixels = decode_pin_images(internal_pin, session.files)[1]
    importer = driver.workbench.pins_page.edit_importer
    for divisor, button_text, base in (
        (2, "Add to that look", internal_pin),
        (3, "Add to this look", public_pin),
    ):
        importer.import_file(public_pin, save_image(pixels // divisor))
        assert 'another look, "Age 70, as a man"' in driver.answer_prompt(button_text)
        driver.wait_until_idle()
        pin = session.case.pins[-1]
        assert (pin.is_internal, pin.rendered_digest) == (True, base.result_digest)
    assert "does not match" in session.log.entries[-1].message

    importer.import_file(public_pin, save_image(pixels[::-1]))
    assert "another person" in driver.answer_prompt("Cancel")
    assert len(session.case.pins) == 4
