import pytest

from engine.cases.archive import read_case, write_case
from engine.errors import UserError
from engine.paths import get_user_directory
from gui.unit_profile import UnitProfile, save_unit_profile


def list_recovery_files():
    return list(get_user_directory("recovery").glob("*.likeness"))


def test_unsaved_work_prompts_on_close_and_is_recovered_after_a_crash(create_driver, tmp_path):
    crashed_driver = create_driver()
    crashed_driver.open_sample()
    crashed_driver.pin_result()
    crashed_driver.window.close()
    assert "unsaved work" in crashed_driver.answer_prompt("Cancel")
    crashed_driver.wait_until(list_recovery_files)
    # The operating system releases the locks of a terminated process.
    crashed_driver.window.case_files.store._recovery_copy.release_lock()

    driver = create_driver()
    driver.answer_prompt("Recover")
    driver.wait_until_idle()
    assert driver.session.case == crashed_driver.session.case
    driver.window.close()
    driver.answer_prompt("Save")
    saved_case, _files = read_case(driver.select_file(tmp_path / "a.likeness"))
    assert not driver.window.isVisible()
    assert saved_case.pins == crashed_driver.session.case.pins
    assert not list_recovery_files()


def test_locked_case_cannot_be_opened_or_overwritten(create_driver, pinned_case, tmp_path):
    case, files = pinned_case
    path = tmp_path / "a.likeness"
    write_case(path, case, files)
    original_content = path.read_bytes()
    first_driver = create_driver()
    second_driver = create_driver()
    first_driver.open_file(path)
    second_driver.open_file(path)
    assert "another window" in second_driver.get_error_message()
    with pytest.raises(UserError, match="another window"):
        second_driver.window.case_files.store.save_case(path)
    assert first_driver.session.case.pins == case.pins
    assert path.read_bytes() == original_content


def test_reopened_case_returns_to_its_photo_model_and_controls(sample_driver, portrait, save_image):
    driver, session = sample_driver, sample_driver.session
    photo_path = save_image(portrait[:300, 100:350])
    driver.window.case_files.importer.add_photo(photo_path)
    driver.wait_until_idle()
    driver.enter_person(from_age="38", to_age="55")
    driver.select_model("A")
    session.set_controls(body_weight=0.4, framing="photo")
    state = session.state
    case_path = photo_path.with_suffix(".likeness")
    driver.window.case_files.save_case()
    driver.select_file(case_path)

    driver.window.case_files.close_case()
    driver.open_file(case_path)
    assert session.state == state
    assert (session.state.photo_index, driver.wait_for_result().parameters.model) == (1, "aem")
    assert not driver.window.isWindowModified()
    page = driver.show_page(driver.workbench.case_page)
    assert "Model: CAIN → AEM" in " ".join(row[-1] for row in page.log_table.rows)


def test_unit_profile_is_not_unsaved_work_but_a_poster_edit_is(driver):
    save_unit_profile(UnitProfile(agency="Unit", languages=("es",)))
    driver.open_sample()
    store, case = driver.window.case_files.store, driver.session.case
    assert case.agency.name == "Unit"
    assert not store.has_unsaved_work()
    driver.session.update_case("Edited", poster=case.poster.copy_with(languages=("fr",)))
    assert store.has_unsaved_work()
