from collections import Counter

import pytest
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtTest import QTest

from engine.cases.case import Case

StandardKey = QKeySequence.StandardKey
PLATFORM_REDO_BINDINGS = {
    "windows": ["Ctrl+Y", "Ctrl+Shift+Z", "Alt+Shift+Backspace"],
    "macos": ["Ctrl+Shift+Z"],
    "x11": ["Ctrl+Y"],
}


def get_bound_sequences(window):
    return [key.toString() for action in window.findChildren(QAction) for key in action.shortcuts()]


def find_action(window, text):
    [action] = [action for action in window.findChildren(QAction) if action.text() == text]
    return action


@pytest.mark.parametrize("platform", PLATFORM_REDO_BINDINGS)
def test_every_redo_shortcut_triggers_redo(create_driver, monkeypatch, platform):
    get_native_bindings = QKeySequence.keyBindings

    def get_platform_bindings(key):
        if key == StandardKey.Redo:
            return [QKeySequence(text) for text in PLATFORM_REDO_BINDINGS[platform]]
        return get_native_bindings(key)

    monkeypatch.setattr(QKeySequence, "keyBindings", get_platform_bindings)
    driver = create_driver(start_worker=False)
    driver.window.activateWindow()
    driver.wait_until(driver.window.isActiveWindow)
    driver.session.set_controls(to_age="50")
    for shortcut in {"Ctrl+Y", "Ctrl+Shift+Z", *PLATFORM_REDO_BINDINGS[platform]}:
        QTest.keySequence(driver.window, QKeySequence("Ctrl+Z"))
        assert driver.session.controls.to_age == ""
        QTest.keySequence(driver.window, QKeySequence(shortcut))
        assert driver.session.controls.to_age == "50", shortcut


def test_all_standard_bindings_are_bound_exactly_once(create_driver):
    binding_counts = Counter(get_bound_sequences(create_driver(start_worker=False).window))
    assert set(binding_counts.values()) == {1}
    for name in ("Open", "Save", "SaveAs", "Close", "Quit", "Undo", "Redo", "Paste"):
        for binding in QKeySequence.keyBindings(StandardKey[name]):
            assert binding.toString() in binding_counts
    assert {"Ctrl+Shift+S", "Ctrl+W", "Ctrl+Q"} <= binding_counts.keys()


def test_undo_and_redo_actions_track_the_stack_and_keep_their_labels(create_driver):
    driver = create_driver(start_worker=False)
    actions = (driver.window.menus.undo_action, driver.window.menus.redo_action)
    assert [action.isEnabled() for action in actions] == [False, False]
    driver.session.update_person("Edited: Name", name="A")
    assert [action.isEnabled() for action in actions] == [True, False]
    driver.session.update_person("Edited the notes", notes="B")
    driver.window.menus.undo_action.trigger()
    assert [action.isEnabled() for action in actions] == [True, True]
    assert [action.text() for action in actions] == ["&Undo", "&Redo"]
    driver.session.load_case(Case(), {})
    assert [action.isEnabled() for action in actions] == [False, False]


def test_about_names_qt_and_the_license_directory(create_driver):
    driver = create_driver(start_worker=False)
    find_action(driver.window, "&About").trigger()
    text = driver.answer_prompt("Close")
    for expected in ("Qt", "PySide6", "LGPL v3", '"licences"'):
        assert expected in text
