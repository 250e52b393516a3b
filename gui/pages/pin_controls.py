"""The controls below one pin on the Looks tab: its name, its two flags and its actions."""

from collections.abc import Callable
from typing import Any

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QLineEdit, QMenu, QPushButton, QWidget

from engine.cases.case import Pin
from engine.cases.pin_names import format_default_pin_name
from engine.cases.poster import MAX_POSTER_PINS
from engine.cases.record import MAX_LINE_LENGTH
from gui.controllers.edited_pins import EditedPinImporter
from gui.controllers.export_dialogs import ExportDialogs
from gui.controllers.pins import PinController
from gui.session.session import Session
from gui.widgets.factories import STRETCH, create_column, create_row, set_plain_tooltip
from gui.widgets.prompts import prompt_choice


class PinControls(QWidget):
    def __init__(
        self,
        session: Session,
        pin: Pin,
        controller: PinController,
        export_dialogs: ExportDialogs,
        edit_importer: EditedPinImporter,
    ) -> None:
        super().__init__()
        self._session = session
        self._controller = controller
        self._pin = pin
        self.name_field = QLineEdit(pin.name, maxLength=MAX_LINE_LENGTH)
        self.name_field.setObjectName("name")  # Selects a rule in resources/style.qss.
        self.name_field.setAccessibleName(self.tr("Name of the look"))
        self.name_field.setAcceptDrops(False)  # The main window handles dropped files.
        self.name_field.editingFinished.connect(self._commit_name)
        self.poster_checkbox = QCheckBox(self.tr("On the poster"))
        self.poster_checkbox.clicked.connect(
            lambda is_checked: self._update_pin(self.tr("Poster"), is_on_poster=is_checked)
        )
        self.internal_checkbox = QCheckBox(self.tr("Internal"))
        self.internal_checkbox.clicked.connect(self._set_internal)
        self.actions_button = QPushButton(self.tr("Actions"))
        self.actions_button.setObjectName("menu")  # Selects a rule in resources/style.qss.
        self.actions_button.setMenu(self._create_menu(export_dialogs, edit_importer))
        row = create_row(self.poster_checkbox, self.internal_checkbox, STRETCH, self.actions_button)
        self.setLayout(create_column(self.name_field, row, margin=6, spacing=6))

    def show_pin(self, pin: Pin) -> None:
        """Show the current name and flags of the pin, which change without a new image."""
        if pin.name != self._pin.name:  # Otherwise the field may hold uncommitted text.
            self.name_field.setText(pin.name)
        self._pin = pin
        default_name = format_default_pin_name(pin)
        self.name_field.setPlaceholderText(default_name)
        set_plain_tooltip(
            self.name_field, self.tr("{}\nType to name this look.").format(default_name)
        )
        case = self._session.case
        poster_pins = case.get_poster_pins()
        is_outdated = bool(case.list_changed_facts(pin))
        can_add = len(poster_pins) < MAX_POSTER_PINS and not (pin.is_internal or is_outdated)
        self.poster_checkbox.setChecked(pin in poster_pins)
        self.poster_checkbox.setEnabled(pin in poster_pins or can_add)
        self.internal_checkbox.setChecked(pin.is_internal)
        for action in self._export_actions:
            action.setEnabled(not is_outdated)

    def get_focus_chain(self) -> list[QWidget]:
        return [self.name_field, self.poster_checkbox, self.internal_checkbox, self.actions_button]

    def _create_menu(self, dialogs: ExportDialogs, edit_importer: EditedPinImporter) -> QMenu:
        menu = QMenu(self.actions_button)
        controller = self._controller

        def add_action(text: str, callback: Callable[[Pin], None]) -> QAction:
            return menu.addAction(text, lambda: callback(self._pin))

        self._export_actions = [
            add_action(self.tr("Save picture…"), dialogs.prompt_save_pin),
            add_action(self.tr("Save layered PSD…"), dialogs.prompt_save_psd),
        ]
        add_action(self.tr("Bring back an edited picture…"), edit_importer.prompt_import)
        menu.addSeparator()
        add_action(self.tr("Save method report…"), dialogs.prompt_save_report)
        add_action(self.tr("Verify"), controller.start_verification)
        menu.addSeparator()
        add_action(self.tr("Make again"), lambda pin: controller.remake_pins([pin]))
        add_action(self.tr("Return to these settings"), controller.restore_controls)
        add_action(
            self.tr("Remove"), lambda pin: controller.remove_pin(self._session.case.pins.index(pin))
        )
        return menu

    def _commit_name(self) -> None:
        self._update_pin(self.tr("Named a look"), name=self.name_field.text().strip())

    def _update_pin(self, log_message: str, **changes: Any) -> None:
        pins = self._session.case.pins
        if self._pin in pins:  # The field also commits when the removal of its pin hides it.
            self._controller.update_pin(pins.index(self._pin), log_message, **changes)

    def _set_internal(self, is_internal: bool) -> None:
        """Set the pin's `is_internal` flag. Clearing it on a sex translation needs confirmation."""

        def update_flags() -> None:
            log_message = (
                self.tr("Marked internal") if is_internal else self.tr("Cleared for publication")
            )
            self._update_pin(log_message, is_internal=is_internal, is_on_poster=False)

        if is_internal or not self._pin.parameters.presentation:
            update_flags()
            return
        self.internal_checkbox.setChecked(True)
        prompt_choice(
            self.window(),
            self.tr("Publishing this look may out the person. Clear it for publication?"),
            {self.tr("Clear it"): update_flags, self.tr("Keep it internal"): None},
        )
