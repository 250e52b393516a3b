from dataclasses import replace

from engine.paths import SAMPLE_PHOTO_PATH


def test_age_grid_tile_sets_model_and_age_as_one_undo_step(sample_driver):
    driver = sample_driver
    page = driver.workbench.result_page
    driver.window.resize(1366, 740)
    page.tabs.setCurrentIndex(1)
    driver.wait_until(page.age_grid.is_complete)
    assert len(page.age_grid.tiles) == 18
    assert page.result_view.get_image_rect().height() >= 500
    driver.click_widget(page.age_grid.tiles[12])
    parameters = driver.wait_for_result().parameters
    assert (parameters.model, parameters.to_age) == ("aem", 25)
    driver.window.menus.undo_action.trigger()
    assert driver.wait_for_result().parameters.model == "cain"
    assert driver.workbench.person_panel.to_age_field.text() == "70"
    driver.window.menus.redo_action.trigger()
    assert driver.wait_for_result().parameters.to_age == 25


def test_out_of_range_age_shows_an_error_and_clears_the_result(sample_driver):
    workbench = sample_driver.workbench
    sample_driver.enter_person(to_age="95")
    assert "from 1 to 90" in workbench.person_panel.error_label.text()
    assert workbench.result_page.result_view.image is None
    assert not workbench.save_button.isEnabled()


def test_sex_translation_is_opt_in_and_its_pin_is_internal(sample_driver):
    driver = sample_driver
    style_panel = driver.workbench.result_page.style_panel
    assert not style_panel.isVisible()
    driver.click_widget(driver.workbench.parameters_panel.translate_sex_checkbox)
    driver.wait_until(style_panel.tile_grid.is_complete)
    assert [tile.text() for tile in style_panel.tile_grid.tiles[:2]] == ["Average", "Style 1"]
    assert driver.workbench.result_page.result_view.title.startswith("INTERNAL")
    driver.click_widget(style_panel.tile_grid.tiles[3])
    seeded_style = driver.wait_for_result().parameters.presentation.style
    driver.click_widget(style_panel.reference_button)
    driver.select_file(SAMPLE_PHOTO_PATH)
    assert driver.wait_for_result().parameters.presentation.style != seeded_style
    driver.pin_result()
    assert driver.session.case.pins[0].is_internal
    assert driver.session.case.get_poster_pins() == []


def test_tile_outside_the_ages_of_a_model_says_why_it_is_empty(sample_driver):
    session = sample_driver.session
    models = session.model_catalog.models
    header = models[0].header.model_copy(update={"age_range": (20, 60)})
    models[0] = replace(models[0], header=header)
    session.set_controls(to_age="50")
    tiles = sample_driver.workbench.result_page.decade_grid.tiles
    reasons = {tile.text(): tile.empty_reason for tile in tiles if not tile.isEnabled()}
    expected_ages = ("5", "15", "65", "75", "85")
    assert reasons == dict.fromkeys(expected_ages, "This model covers only ages 20 to 60")
