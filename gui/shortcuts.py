"""Keyboard shortcuts: their bindings, their tooltips, and their priority over text fields."""

from typing import override

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QWidget

type Shortcut = QKeySequence.StandardKey | str


def bind_shortcuts(action: QAction, *shortcuts: Shortcut) -> None:
    """Bind each of `shortcuts` to `action`. Its menu item and its tooltip display the first.

    A standard key expands to all of its bindings on this platform, whereas QAction.setShortcut
    would bind only the first. Duplicates are removed, because Qt treats a sequence that is
    registered twice as ambiguous and does not trigger the action.
    """
    sequences: list[QKeySequence] = []
    for shortcut in shortcuts:
        if isinstance(shortcut, str):
            bindings = [QKeySequence(shortcut)]
        else:
            bindings = QKeySequence.keyBindings(shortcut)
        for binding in bindings:
            if binding not in sequences:
                sequences.append(binding)
    action.setShortcuts(sequences)
    if sequences:
        key_text = sequences[0].toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{action.iconText().rstrip('…')} ({key_text})")


def commit_pending_text() -> None:
    """Make the focused field apply its text, if it waits for the end of editing to do so."""
    field = QApplication.focusWidget()
    if isinstance(field, QAbstractSpinBox):
        field.interpretText()
    elif isinstance(field, QLineEdit) and field.isModified():
        field.editingFinished.emit()


class ShortcutFilter(QObject):
    """Gives the shortcuts of `window`'s actions priority over the focused field's editing keys.

    A text field otherwise claims Ctrl+E (end of line), Ctrl+D (delete), Ctrl+Z and others, by
    accepting their ShortcutOverride event. Only the focused widget is filtered, because an
    application event filter would call Python for every event of every object.
    """

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._move_filter)

    def _move_filter(self, old_widget: QWidget | None, new_widget: QWidget | None) -> None:
        if old_widget is not None:
            old_widget.removeEventFilter(self)
        if new_widget is not None and new_widget.window() is self._window:
            new_widget.installEventFilter(self)

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride:
            return False
        assert isinstance(event, QKeyEvent)
        if not self._is_window_shortcut(event):
            return False
        commit_pending_text()
        event.ignore()
        return True

    def _is_window_shortcut(self, event: QKeyEvent) -> bool:
        if event.matches(QKeySequence.StandardKey.Paste):
            # A field pastes text, and the window pastes an image.
            content = QApplication.clipboard().mimeData()
            return bool(content and content.hasImage() and not content.hasText())
        sequence = QKeySequence(event.keyCombination())
        return any(sequence in action.shortcuts() for action in self._window.actions())
