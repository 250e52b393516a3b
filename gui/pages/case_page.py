"""The Case tab: the person's details, internal notes, photo list and log."""

from dataclasses import replace
from typing import override

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from engine.cases.case import MAX_NOTES_LENGTH, LogEntry, shift_index
from engine.cases.record import MAX_LINE_LENGTH
from gui.controllers.photo_import import PhotoImporter
from gui.examiner import get_examiner_name, set_examiner_name
from gui.pages.details_form import DETAILS_PANEL_WIDTH_PX, DetailsForm
from gui.session.session import Session
from gui.widgets.factories import (
    STRETCH,
    create_button,
    create_column,
    create_container,
    create_form,
    create_label,
    create_row,
)
from gui.widgets.fields import TextField
from gui.widgets.prompts import prompt_open_photo
from gui.widgets.session_widget import SessionWidget
from gui.widgets.text_table import TextTable


class CasePage(SessionWidget):
    def __init__(self, session: Session, importer: PhotoImporter) -> None:
        super().__init__(session)
        self.details_form = DetailsForm(session)
        self.notes_field = TextField(
            session,
            lambda: session.case.person.notes,
            lambda text: session.update_person(self.tr("Edited the notes"), notes=text),
            MAX_NOTES_LENGTH,
        )
        self.notes_field.setAccessibleName(self.tr("Internal notes"))
        self.notes_field.setPlaceholderText(
            self.tr("These stay in the case file. No export has them.")
        )
        self.photo_table = TextTable(
            self.tr("Photos"),
            {self.tr("In use"): 60, self.tr("File"): 190, self.tr("Taken"): 100, "SHA-256": 0},
        )
        self.photo_table.activated.connect(self._activate_selected_photo)
        self.photo_table.setMaximumHeight(170)
        self.log_table = TextTable(
            self.tr("Log"), {self.tr("When"): 125, self.tr("Examiner"): 100, self.tr("What"): 0}
        )
        self.log_table.selectionModel().selectionChanged.connect(self._show_selected_entry)
        self.entry_view = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.entry_view.setAccessibleName(self.tr("The selected log entry"))
        self.entry_view.setPlaceholderText(self.tr("Select an entry to read all of it."))
        self.entry_view.setMaximumHeight(96)
        self.examiner_field = QLineEdit(maxLength=MAX_LINE_LENGTH)
        self.examiner_field.setToolTip(
            self.tr("Your name, for the log, approvals and method reports of every case")
        )
        self.examiner_field.textEdited.connect(set_examiner_name)
        dialog_title = self.tr("Another photo of the person")
        self.add_button = create_button(
            self.tr("Add a photo…"),
            lambda: prompt_open_photo(self, dialog_title, importer.add_photo),
        )
        self.activate_button = create_button(
            self.tr("Work on this photo"), self._activate_selected_photo
        )
        self.remove_button = create_button(self.tr("Remove"), self._remove_selected_photo)
        self._create_layout()

    def _create_layout(self) -> None:
        left_column = create_column(
            create_label(self.tr("Details"), "heading"),
            self.details_form,
            create_label(self.tr("Internal notes"), "heading"),
            self.notes_field,
            grow=self.notes_field,
        )
        right_column = create_column(
            create_label(self.tr("Photos of the person"), "heading"),
            self.photo_table,
            create_row(self.add_button, self.activate_button, self.remove_button, STRETCH),
            create_row(
                create_label(self.tr("Log"), "heading"),
                STRETCH,
                create_form({self.tr("E&xaminer"): self.examiner_field}),
            ),
            self.log_table,
            self.entry_view,
            grow=self.log_table,
        )
        left_panel = create_container(left_column, DETAILS_PANEL_WIDTH_PX)
        self.setLayout(create_row(left_panel, right_column, grow=right_column, margin=8))

    @override
    def update_widgets(self) -> None:
        state = self.session.state
        self.photo_table.set_rows(
            [
                (
                    self.tr("Yes") if index == state.photo_index else "",
                    photo.name,
                    photo.date_taken,
                    photo.file_digest,
                )
                for index, photo in enumerate(state.case.photos)
            ]
        )
        if self.photo_table.get_selected_row() is None:
            self.photo_table.selectRow(state.photo_index)
        for button in (self.activate_button, self.remove_button):
            button.setEnabled(len(state.case.photos) > 1)
        if not self.examiner_field.hasFocus():
            self.examiner_field.setText(get_examiner_name())
        self.log_table.set_rows(
            [
                (
                    f"{entry.timestamp:%Y-%m-%d %H:%M}",
                    entry.examiner,
                    " ".join(". ".join(self._format_entry(entry)).split()),
                )
                for entry in reversed(self.session.log.entries)
            ]
        )
        self._show_selected_entry()

    def _format_entry(self, entry: LogEntry) -> list[str]:
        empty = self.tr("(empty)")
        return [
            entry.message,
            *(
                f"{change.label}: {change.old or empty} → {change.new or empty}"
                for change in entry.changes
            ),
        ]

    def _show_selected_entry(self) -> None:
        row = self.log_table.get_selected_row()
        lines = [] if row is None else self._format_entry(self.session.log.entries[-1 - row])
        self.entry_view.setPlainText("\n".join(lines))

    def _activate_selected_photo(self) -> None:
        index = self.photo_table.get_selected_row() or 0
        self.session.apply_state(replace(self.session.state, photo_index=index))

    def _remove_selected_photo(self) -> None:
        state = self.session.state
        removed_index = self.photo_table.get_selected_row() or 0
        case = state.case.remove_photo(removed_index)
        self.session.apply_state(
            replace(state, case=case, photo_index=shift_index(state.photo_index, removed_index)),
            self.tr("Removed the photo {}").format(state.case.photos[removed_index].name),
        )
