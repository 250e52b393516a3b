"""The menu bar and its keyboard shortcuts."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from engine.version import VERSION
from gui.icons import get_icon
from gui.settings import clear_recent_files, get_recent_files, get_setting, open_settings
from gui.shortcuts import Shortcut, bind_shortcuts
from gui.theme import apply_theme
from gui.widgets.prompts import prompt_choice
lazy from gui.main_window import MainWindow

_Key = QKeySequence.StandardKey


class Menus(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._case_actions: list[QAction] = []
        """Enabled while a case is open."""
        self._result_actions: list[QAction] = []
        """Enabled while there is a result."""
        menu_bar = window.menuBar()
        self._populate_file_menu(menu_bar.addMenu(self.tr("&File")))
        self._populate_edit_menu(menu_bar.addMenu(self.tr("&Edit")))
        self._populate_view_menu(menu_bar.addMenu(self.tr("&View")))
        self._populate_tools_menu(menu_bar.addMenu(self.tr("&Tools")))
        self._populate_help_menu(menu_bar.addMenu(self.tr("&Help")))
        window.session.changed.connect(self._update_actions)
        self._update_actions()

    def _populate_file_menu(self, menu: QMenu) -> None:
        files = self._window.case_files
        add = partial(self._add_action, menu)
        self.open_action = add(
            self.tr("&Open a photo or a case…"),
            files.prompt_open_file,
            _Key.Open,
            icon="folder-open-outline",
        )
        self._recent_menu = menu.addMenu(self.tr("Open &recent"))
        self._recent_menu.aboutToShow.connect(self._populate_recent_menu)
        add(self.tr("Open the sa&mple"), files.open_sample)
        menu.addSeparator()
        self.save_action = add(
            self.tr("&Save case"), files.save_case, _Key.Save, icon="content-save-outline"
        )
        self._case_actions += [
            self.save_action,
            add(self.tr("Save case &as…"), files.save_case_as, "Ctrl+Shift+S", _Key.SaveAs),
            add(self.tr("&Close case"), files.close_case, "Ctrl+W", _Key.Close),
        ]
        menu.addSeparator()
        exports = self._window.export_dialogs
        pins = self._window.pin_controller
        self.save_picture_action = add(
            self.tr("Save &picture…"), exports.prompt_save_image, "Ctrl+E", icon="tray-arrow-down"
        )
        self._result_actions += [
            self.save_picture_action,
            add(self.tr("Save compariso&n…"), exports.prompt_save_comparison),
            add(self.tr("Save age &groups…"), exports.prompt_save_age_grid),
            add(self.tr("Save &timeline as MP4 or GIF…"), exports.prompt_save_video),
            # The look is pinned first, so that its edited picture can come back to it.
            add(
                self.tr("Save &layered PSD…"),
                partial(pins.request_result_pin, exports.prompt_save_psd),
            ),
        ]
        print_poster = self._window.workbench.prompt_print_poster
        self._case_actions.append(
            add(self.tr("Pr&int poster…"), print_poster, "Ctrl+P", icon="printer-outline")
        )
        menu.addSeparator()
        add(self.tr("&Quit"), self._window.close, "Ctrl+Q", _Key.Quit)

    def _populate_edit_menu(self, menu: QMenu) -> None:
        window = self._window
        add = partial(self._add_action, menu)
        undo_stack = window.session.history.stack
        self.undo_action = undo_stack.createUndoAction(self, self.tr("&Undo"))
        self.redo_action = undo_stack.createRedoAction(self, self.tr("&Redo"))
        self.undo_action.setIcon(get_icon("undo"))
        self.redo_action.setIcon(get_icon("redo"))
        self._register_action(menu, self.undo_action, _Key.Undo)
        self._register_action(menu, self.redo_action, _Key.Redo, "Ctrl+Shift+Z", "Ctrl+Y")
        menu.addSeparator()
        add(self.tr("&Paste a photo"), window.case_files.paste_photo, _Key.Paste)
        pins = window.pin_controller
        self.pin_action = add(
            self.tr("P&in this look"), pins.pin_result, "Ctrl+D", icon="pin-outline"
        )
        self._result_actions += [
            self.pin_action,
            add(self.tr("&Suggest looks"), pins.pin_suggestions, "Ctrl+L", icon="auto-fix"),
        ]

    def _populate_view_menu(self, menu: QMenu) -> None:
        tabs = self._window.workbench.tabs
        tab_group = QActionGroup(self)
        for index in range(tabs.count()):
            show_tab = partial(tabs.setCurrentIndex, index)
            action = self._add_action(menu, tabs.tabText(index), show_tab, f"Ctrl+{index + 1}")
            action.setIcon(tabs.tabIcon(index))
            action.setCheckable(True)
            action.setChecked(index == tabs.currentIndex())
            tab_group.addAction(action)
        self.tab_actions = tab_group.actions()
        tabs.currentChanged.connect(lambda index: self.tab_actions[index].setChecked(True))
        menu.addSeparator()
        page = self._window.workbench.result_page
        self._register_action(menu, page.wipe_action, "Ctrl+I")
        self._register_action(menu, page.full_screen_action, "F11", _Key.FullScreen)
        self._case_actions += [*self.tab_actions, page.full_screen_action]
        menu.addSeparator()
        self.light_theme_action = menu.addAction(self.tr("&Light theme"))
        self.light_theme_action.setCheckable(True)
        self.light_theme_action.setChecked(get_setting("theme") == "light")
        self.light_theme_action.toggled.connect(self._set_theme)

    def _populate_tools_menu(self, menu: QMenu) -> None:
        dialogs = self._window.dialogs
        add = partial(self._add_action, menu)
        self.batch_action = add(
            self.tr("&Batch…"), dialogs.show_batch_dialog, "Ctrl+B", icon="image-multiple-outline"
        )
        add(self.tr("Cases that are &due…"), dialogs.show_due_dialog, icon="calendar-clock-outline")
        menu.addSeparator()
        add(self.tr("&Unit profile…"), dialogs.show_unit_profile)
        add(self.tr("&Models and device…"), dialogs.show_models_dialog)
        add(self.tr("&Train a model…"), dialogs.show_wizard)

    def _populate_help_menu(self, menu: QMenu) -> None:
        show_manual = self._window.dialogs.show_manual
        self.guide_action = self._add_action(
            menu, self.tr("&Guide"), show_manual, _Key.HelpContents, icon="help-circle-outline"
        )
        self._add_action(menu, self.tr("&About"), self._show_about)

    def _populate_recent_menu(self) -> None:
        menu = self._recent_menu
        menu.clear()
        for path in get_recent_files():
            label = path.name.replace("&", "&&")  # A single ampersand marks a mnemonic.
            self._add_action(menu, label, partial(self._window.case_files.open_file, path))
        menu.addSeparator()
        self._add_action(menu, self.tr("Clear this list"), self._clear_recent_files)

    def _update_actions(self) -> None:
        session = self._window.session
        for action in self._case_actions:
            action.setEnabled(session.state.photo is not None)
        for action in self._result_actions:
            action.setEnabled(session.has_result)

    def _clear_recent_files(self) -> None:
        clear_recent_files()
        self._window.start_page.update_recent_links()

    def _set_theme(self, is_light: bool) -> None:
        theme = "light" if is_light else "dark"
        open_settings().setValue("theme", theme)
        apply_theme(theme)

    def _show_about(self) -> None:
        text = self.tr(
            "Likeness {} makes an approximation of how a person may look at another age. "
            "It is a lead, never an identification, and not for face-recognition searches.\n\n"
            "Its models were trained on FairFace, All-Age-Faces, FFHQ and APPA-REAL, "
            "and are for non-commercial use.\n\n"
            "It uses Qt through PySide6, under the GNU LGPL v3. The licence texts of everything "
            'in the packaged app are in its "licences" directory.'
        )
        prompt_choice(self._window, text.format(VERSION), {self.tr("Close"): None})

    def _add_action(
        self,
        menu: QMenu,
        text: str,
        callback: Callable[[], object],
        *shortcuts: Shortcut,
        icon: str = "",
    ) -> QAction:
        action = QAction(text, menu)
        if icon:
            action.setIcon(get_icon(icon))
        action.triggered.connect(self._window.workbench.finish_pending_edits)
        # The lambda drops the signal's `checked` argument, which would fill an optional parameter.
        action.triggered.connect(lambda: callback())
        self._register_action(menu, action, *shortcuts)
        return action

    def _register_action(self, menu: QMenu, action: QAction, *shortcuts: Shortcut) -> None:
        menu.addAction(action)
        if shortcuts:
            bind_shortcuts(action, *shortcuts)
            # The window's actions keep their shortcuts in full screen, which hides the menu bar.
            self._window.addAction(action)
