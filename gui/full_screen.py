"""The full-screen view: the main window with only the result, its label and the timeline."""

from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence

from gui.icons import get_icon
lazy from gui.main_window import MainWindow

_YEARS_BY_KEY = {
    Qt.Key.Key_Left: -1,
    Qt.Key.Key_Right: 1,
    Qt.Key.Key_PageDown: -5,
    Qt.Key.Key_PageUp: 5,
}


class FullScreenController(QObject):
    """Follows the Result tab's full-screen action."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        page = window.workbench.result_page
        self._toggle_action = page.full_screen_action
        self._toggle_action.toggled.connect(self._set_full_screen)
        window.workbench.tabs.currentChanged.connect(self._leave_for_other_tab)
        # The window has these actions only in full screen, where no field needs their keys.
        callbacks = {Qt.Key.Key_Escape: self.leave_full_screen} | {
            key: partial(page.timeline.step_age, years) for key, years in _YEARS_BY_KEY.items()
        }
        self._key_actions = []
        for key, callback in callbacks.items():
            action = QAction(self, shortcut=QKeySequence(key))
            action.triggered.connect(lambda _checked=False, callback=callback: callback())
            self._key_actions.append(action)

    @property
    def is_active(self) -> bool:
        return self._toggle_action.isChecked()

    def leave_full_screen(self) -> None:
        self._toggle_action.setChecked(False)

    def _leave_for_other_tab(self) -> None:
        workbench = self._window.workbench
        if workbench.tabs.currentWidget() is not workbench.result_page:
            self.leave_full_screen()

    def _set_full_screen(self, is_full_screen: bool) -> None:
        window = self._window
        self._toggle_action.setIcon(get_icon("fullscreen-exit" if is_full_screen else "fullscreen"))
        window.workbench.set_full_screen(is_full_screen)
        for bar in (window.menuBar(), window.toolbar, window.statusBar()):
            bar.setVisible(not is_full_screen)
        # Changing only this flag keeps a maximized window maximized.
        state = window.windowState() & ~Qt.WindowState.WindowFullScreen
        if is_full_screen:
            window.setWindowState(state | Qt.WindowState.WindowFullScreen)
            window.addActions(self._key_actions)
            window.workbench.result_page.timeline.slider.setFocus()
        else:
            window.setWindowState(state)
            for action in self._key_actions:
                window.removeAction(action)
