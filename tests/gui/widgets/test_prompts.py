from functools import partial

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from gui.widgets.prompts import prompt_choice


@pytest.mark.parametrize(
    ("key", "expected"), [(Qt.Key.Key_Return, "Save"), (Qt.Key.Key_Escape, "Cancel")]
)
def test_return_selects_first_choice_and_escape_selects_last(show_widget, qtbot, key, expected):
    parent = show_widget(QWidget())
    selected_labels = []
    labels = ("Save", "Discard", "Cancel")
    callbacks = {label: partial(selected_labels.append, label) for label in labels}
    prompt_choice(parent, "Save the changes?", callbacks)
    qtbot.keyClick(parent.findChild(QMessageBox), key)
    qtbot.waitUntil(lambda: selected_labels == [expected])
