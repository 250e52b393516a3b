"""The batch dialog's entries that apply to every row."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.errors import UserError
from engine.languages import parse_languages
from engine.models.library import DEFAULT_AGING_MODEL
from gui.batch.document import JobDocument
from gui.batch.list_files import ListFileController
from gui.session.session import Session
from gui.unit_profile import load_profile_or_defaults
from gui.widgets.combos import create_framing_combo
from gui.widgets.factories import (
    create_button,
    create_combo,
    create_container,
    create_form,
    create_row,
    set_combo_items,
)
from gui.widgets.language_picker import LanguagePicker
from gui.widgets.prompts import prompt_directory

_BUTTON_WIDTH_PX = 124
_OPTIONS_WIDTH_PX = 220
_LANGUAGE_WIDTH_PX = 370


class SettingsForm(QWidget):
    """Mirrors its fields into `document.settings`."""

    def __init__(
        self, parent: QWidget, session: Session, document: JobDocument, files: ListFileController
    ) -> None:
        super().__init__(parent)
        self._session = session
        self._document = document
        self._files = files
        self._list_path = document.list_file.path if document.list_file else None
        self.jobs_file_edit = QLineEdit(str(self._list_path or ""))
        self.jobs_file_edit.setAccessibleName(self.tr("Job list"))
        self.jobs_file_edit.setPlaceholderText(self.tr("Optional: a spreadsheet or a CSV file"))
        self.output_directory_edit = QLineEdit(document.settings.get("output_directory", ""))
        self.output_directory_edit.setAccessibleName(self.tr("Save in"))
        self._default_output_text = document.settings.get("suggested_directory", "")
        self.model_combo = create_combo({})
        self.framing_combo = create_framing_combo()
        self._combos = {"model": self.model_combo, "framing": self.framing_combo}
        self._update_model_combo()
        for name, combo in self._combos.items():
            if (index := combo.findData(document.settings.get(name))) >= 0:
                combo.setCurrentIndex(index)
        self.language_picker = LanguagePicker()
        languages = load_profile_or_defaults(session).languages
        with suppress(UserError):
            languages = parse_languages(document.settings.get("languages", ""))
        self.language_picker.set_languages(languages)
        self.save_button = create_button(
            self.tr("Save list…"), files.prompt_save_list, icon="content-save-outline"
        )
        self.open_directory_button = create_button(
            self.tr("Open folder"), self._open_output_directory, icon="folder-open-outline"
        )
        self._create_layout()

        self._store_settings()
        self.jobs_file_edit.returnPressed.connect(self._open_typed_list)
        self.output_directory_edit.textChanged.connect(self._store_settings)
        for combo in self._combos.values():
            combo.currentIndexChanged.connect(self._store_settings)
        self.language_picker.languages_changed.connect(self._store_settings)
        session.changed.connect(self._update_model_combo)
        document.changed.connect(self._show_document)
        self._show_document()

    def parse_path(self, field: QLineEdit) -> Path:
        """Return the path in `field`. Raise UserError unless it is absolute."""
        if not (path := Path(_unquote_path(field.text()))).is_absolute():
            message = self.tr('{} must be a full path, not "{}". Click Choose… to select one.')
            raise UserError(message.format(field.accessibleName(), field.text()))
        return path

    def suggest_output_directory(self, directory: Path | None) -> None:
        """Fill in `directory`, unless the user has entered another."""
        if self.output_directory_edit.text() in ("", self._default_output_text):
            self._default_output_text = str(directory or "")
            self.output_directory_edit.setText(self._default_output_text)

    def _create_layout(self) -> None:
        list_row = create_row(
            self.jobs_file_edit,
            create_button(self.tr("Choose…"), self._files.prompt_open_list),
            self.save_button,
        )
        output_row = create_row(
            self.output_directory_edit,
            create_button(self.tr("Choose…"), self._prompt_output_directory),
            self.open_directory_button,
        )
        for button in (self.save_button, self.open_directory_button):
            button.setMinimumWidth(_BUTTON_WIDTH_PX)
        rows = {
            self.tr("&Job list"): create_container(list_row),
            self.tr("&Save in"): create_container(output_row),
        }
        fields = self.jobs_file_edit, self.output_directory_edit
        for row, field in zip(rows.values(), fields, strict=True):
            row.setFocusProxy(field)  # The form label's mnemonic focuses the row.
        path_form = create_form(rows)
        option_form = create_form(
            {self.tr("&Model"): self.model_combo, self.tr("&Framing"): self.framing_combo}
        )
        language_form = create_form({self.tr("&Label"): self.language_picker})
        self.setLayout(
            create_row(
                path_form,
                create_container(option_form, _OPTIONS_WIDTH_PX),
                create_container(language_form, _LANGUAGE_WIDTH_PX),
                grow=path_form,
                spacing=14,
            )
        )

    def _store_settings(self) -> None:
        settings = {name: combo.currentData() or "" for name, combo in self._combos.items()}
        settings["output_directory"] = _unquote_path(self.output_directory_edit.text())
        settings["languages"] = ",".join(self.language_picker.languages)
        settings["suggested_directory"] = self._default_output_text
        self._document.set_settings(settings)

    def _show_document(self) -> None:
        list_file = self._document.list_file
        self.save_button.setEnabled(bool(self._document.table.entries))
        path = list_file.path if list_file else None
        if path != self._list_path:
            self._list_path = path
            self.jobs_file_edit.setText(str(path or ""))

    def _update_model_combo(self) -> None:
        model_titles = self._session.model_catalog.get_titles(translate_sex=False)
        model_name = self.model_combo.currentData()
        if model_name not in model_titles:
            model_name = DEFAULT_AGING_MODEL
        set_combo_items(self.model_combo, model_titles, model_name)

    def _open_typed_list(self) -> None:
        with self._document.report_errors():
            self._files.open_list(self.parse_path(self.jobs_file_edit))

    def _prompt_output_directory(self) -> None:
        prompt_directory(
            self, self.tr("Save in"), lambda path: self.output_directory_edit.setText(str(path))
        )

    def _open_output_directory(self) -> None:
        with self._document.report_errors():
            directory = self.parse_path(self.output_directory_edit)
            if not directory.is_dir():
                raise UserError(self.tr("{} does not exist yet. Run creates it.").format(directory))
            if not QDesktopServices.openUrl(QUrl.fromLocalFile(directory)):
                message = self.tr("No file manager could be started. The results are in {}.")
                raise UserError(message.format(directory))


def _unquote_path(text: str) -> str:
    return text.strip(' "')  # Windows Explorer's "Copy as path" adds quotation marks.
