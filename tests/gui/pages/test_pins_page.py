from dataclasses import replace

from PySide6.QtCore import Qt

from engine.render_parameters import Presentation


def test_cards_are_level_and_their_controls_edit_the_right_pin(driver, pinned_case):
    case, files = pinned_case
    [pin] = case.pins
    internal_pin = pin.copy_with(
        parameters=replace(pin.parameters, presentation=Presentation()),
        is_internal=True,
        is_on_poster=False,
    )
    session = driver.session
    session.load_case(case.copy_with(pins=(pin, internal_pin)), files)
    page = driver.show_page(driver.workbench.pins_page)
    driver.wait_until(lambda: all(view.image for view in page.views))
    tops, heights = zip(
        *((view.get_image_rect().top(), view.get_image_rect().height()) for view in page.views),
        strict=True,
    )
    assert max(tops) - min(tops) < 1.5
    assert max(heights) - min(heights) < 1.5

    controls = page.pin_controls[1]
    assert not controls.poster_checkbox.isEnabled()
    for answer, expected_flag in (("Keep it internal", True), ("Clear it", False)):
        driver.click_widget(controls.internal_checkbox)
        assert "may out the person" in driver.answer_prompt(answer)
        assert session.case.pins[1].is_internal == expected_flag
        assert controls.internal_checkbox.isChecked() == expected_flag
    driver.type_text(controls.name_field, "Second\r")
    actions = page.pin_controls[0].actions_button.menu().actions()
    next(action for action in actions if action.text() == "Remove").trigger()
    assert [pin.name for pin in session.case.pins] == ["Second"]
    assert [controls.name_field.text() for controls in page.pin_controls] == ["Second"]


def test_cards_of_unchanged_pins_are_kept_in_order(driver, pinned_case):
    case, files = pinned_case
    [pin] = case.pins
    pins = tuple(
        pin.copy_with(name=str(index), photo=pin.photo.copy_with(name=f"{index}.jpg"))
        for index in range(5)
    )
    session = driver.session
    session.load_case(case.copy_with(pins=pins), files)
    page = driver.show_page(driver.workbench.pins_page)
    driver.wait_until(lambda: len(page.views) == 6 and all(view.image for view in page.views))
    first, _, *others = page.pin_controls
    driver.window.pin_controller.remove_pin(1)
    assert page.pin_controls == [first, *others]
    assert all(view.image for view in page.views)

    session.update_case("", pins=pins)
    driver.wait_until(lambda: all(view.image for view in page.views))
    assert [controls.name_field.text() for controls in page.pin_controls] == list("01234")
    positions = [view.mapTo(page, view.rect().topLeft()).x() for view in page.views]
    assert positions == sorted(set(positions))
    driver.focus_widget(first.actions_button)
    driver.qtbot.keyClick(first.actions_button, Qt.Key.Key_Tab)
    assert page.views[2].hasFocus()

    session.load_case(case, files)
    driver.show_page(page)
    assert [view.image for view in page.views] == [None, None]
