from datetime import date
from unittest.mock import Mock

import pytest
from PySide6.QtCore import QPoint, Qt

from engine.pipeline import subject_cache
from gui.workers.draft_prefetching import prefetch_drafts
from gui.workers.task import Priority


def test_repeated_arrow_keys_render_only_the_final_age(sample_driver, qtbot):
    workbench = sample_driver.workbench
    previews = workbench.previews
    for _ in range(12):
        qtbot.keyClick(workbench.result_page.timeline.slider, Qt.Key.Key_Left)
    displayed_ages = set()
    previews.changed.connect(lambda: displayed_ages.add(previews.result.parameters.to_age))
    assert sample_driver.wait_for_result().parameters.to_age == 58
    assert displayed_ages == {58}
    assert workbench.person_panel.to_age_field.text() == "58"


def test_dragging_and_playback_show_drafts_then_the_exact_result(sample_driver, qtbot):
    driver = sample_driver
    previews = driver.workbench.previews
    timeline = driver.workbench.result_page.timeline
    position = QPoint(round(timeline.slider.map_value_to_x(25)), 8)
    qtbot.mousePress(timeline.slider, Qt.MouseButton.LeftButton, pos=position)
    driver.wait_until(lambda: previews.result.parameters.to_age < 26)
    assert not previews.result.is_exact
    qtbot.mouseRelease(timeline.slider, Qt.MouseButton.LeftButton)
    assert previews._pending_quality == "exact"  # There is no debounce interval after a drag.
    assert driver.wait_for_result().parameters.to_age == pytest.approx(25, abs=0.2)

    to_age = driver.session.controls.to_age
    driver.click_widget(timeline.play_button)
    driver.wait_until(lambda: previews.result.parameters.to_age > 28)
    driver.click_widget(timeline.play_button)
    assert driver.session.controls.to_age == to_age
    assert driver.wait_for_result().parameters.to_age == float(to_age)


def test_first_exact_result_follows_its_draft_in_one_task(driver):
    previews = driver.workbench.previews
    states = []
    previews.changed.connect(lambda: states.append((previews.result, set(get_preview_tasks()))))

    def get_preview_tasks():
        return (task for task in driver.window.worker.active_tasks if task.channel == "preview")

    driver.open_sample()
    driver.wait_for_result()
    draft, draft_tasks = next(state for state in states if state[0])
    exact_tasks = next(tasks for result, tasks in states if result and result.is_exact)
    assert not draft.is_exact
    assert [task.priority for task in exact_tasks] == [Priority.PREVIEW]
    assert draft_tasks == exact_tasks


def test_first_drag_after_prefetching_runs_no_decoder(driver, monkeypatch):
    monkeypatch.setattr("gui.session.previews.prefetch_drafts", prefetch_drafts)
    decode_edits = Mock(wraps=subject_cache._decode_edits)
    monkeypatch.setattr(subject_cache, "_decode_edits", decode_edits)
    driver.open_sample()
    driver.wait_until_idle()
    decode_count = decode_edits.call_count
    slider = driver.workbench.result_page.timeline.slider
    slider.setSliderDown(True)
    for age in (2, 27, 41, 88):
        slider.set_value(age)
        driver.wait_until_idle()
        assert driver.workbench.previews.result.parameters.to_age == age
    assert decode_edits.call_count == decode_count > 0


def test_playback_runs_from_the_photo_to_today_and_leaves_no_trace(sample_driver):
    session = sample_driver.session
    timeline = sample_driver.workbench.result_page.timeline
    session.update_person("", birth_date=f"1 Jan {date.today().year - 55}")
    session.set_controls(to_age="")

    def get_snapshot():
        return session.state, session.history.stack.count(), list(session.log.entries)

    expected_snapshot = get_snapshot()
    ages = []
    session.changed.connect(lambda: ages.append(session.state.resolved.parameters.to_age))
    sample_driver.click_widget(timeline.play_button)
    assert timeline.play_button.text() == "Stop"
    sample_driver.wait_until(lambda: not session.is_scrubbing)
    assert (min(ages), max(ages)) == (40, 55)
    assert get_snapshot() == expected_snapshot
    assert timeline.play_button.text() == "Play"

    sample_driver.click_widget(timeline.play_button)
    sample_driver.enter_person(to_age="33")
    sample_driver.wait_until(lambda: not session.is_scrubbing)
    assert session.controls.to_age == "33"
