"""The menu that adds, renames and removes entries of the template library."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QInputDialog, QLineEdit, QMenu, QWidget

from engine.cases.record import MAX_LINE_LENGTH
from engine.templates.library import LibraryEntry
from gui.controllers.templates import TemplateController
from gui.session.session import Session
from gui.widgets.prompts import prompt_choice, prompt_open_photo


class TemplateLibraryMenu(QMenu):
    def __init__(self, parent: QWidget, session: Session, controller: TemplateController) -> None:
        super().__init__(parent)
        self._parent = parent
        self._session = session
        self._controller = controller
        self._entry: LibraryEntry | None = None
        self.add_file_action = self.addAction(self.tr("Add a photo…"), self._prompt_file)
        self.add_current_action = self.addAction(
            self.tr("Add the template in use…"), self._prompt_add_current
        )
        self.addSeparator()
        self.rename_action = self.addAction(self.tr("Rename…"), self._prompt_rename)
        self.remove_action = self.addAction(self.tr("Remove…"), self._prompt_remove)

    def show_for_entry(self, entry: LibraryEntry | None, global_position: QPoint) -> None:
        """Open the menu. Its rename and remove actions apply to `entry`."""
        self._entry = entry
        template = self._session.controls.template
        references = [item.reference for item in self._controller.entries]
        self.add_current_action.setEnabled(bool(template and template.reference not in references))
        self.rename_action.setEnabled(entry is not None)
        self.remove_action.setEnabled(entry is not None)
        self.popup(global_position)

    def _prompt_file(self) -> None:
        title = self.tr("A portrait for the library")
        prompt_open_photo(self._parent, title, self._controller.add_file_to_library)

    def _prompt_add_current(self) -> None:
        if template := self._session.controls.template:
            reference = template.reference
            content = self._session.files[reference.file_digest]
            self._prompt_name(
                self.tr("The photo will be offered for every case that you open.\nIts name:"),
                PurePath(reference.name).stem,
                lambda name: self._controller.add_to_library(name, reference, content),
            )

    def _prompt_rename(self) -> None:
        if entry := self._entry:
            rename = partial(self._controller.rename_entry, entry)
            self._prompt_name(self.tr("The template's name:"), entry.name, rename)

    def _prompt_remove(self) -> None:
        if entry := self._entry:
            text = self.tr('Remove "{}" from the library? Cases that use it keep their own copy.')
            remove = partial(self._controller.remove_entry, entry)
            callbacks = {self.tr("Remove"): remove, self.tr("Cancel"): None}
            prompt_choice(self._parent, text.format(entry.name), dict(callbacks))

    def _prompt_name(self, label: str, default_name: str, on_accept: Callable[[str], None]) -> None:
        """Call `on_accept` with the entered name, or with `default_name` if it is blank."""
        dialog = QInputDialog(self._parent)
        dialog.setWindowTitle(self.tr("Template library"))
        dialog.setLabelText(label)
        dialog.setTextValue(default_name)
        if field := dialog.findChild(QLineEdit):
            field.setMaxLength(MAX_LINE_LENGTH)
        dialog.textValueSelected.connect(
            lambda name: on_accept(name.strip() or default_name[:MAX_LINE_LENGTH])
        )
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
