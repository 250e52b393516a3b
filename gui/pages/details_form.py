"""The form for the fields of `Person` that the poster displays."""

from functools import partial

from PySide6.QtWidgets import QWidget

from engine.cases.case import MAX_DESCRIPTION_LENGTH
from gui.session.session import Session
from gui.widgets.factories import create_form
from gui.widgets.fields import LineField, TextField

DETAILS_PANEL_WIDTH_PX = 380


class DetailsForm(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        labels = {
            "name": self.tr("Name"),
            "case_number": self.tr("Case number"),
            "missing_since": self.tr("Missing since"),
            "missing_from": self.tr("Missing from"),
            "description": self.tr("Description"),
        }
        self.fields = {name: self._create_field(name, label) for name, label in labels.items()}
        """The editor of each `Person` attribute, by attribute name."""
        self.setLayout(create_form({labels[name]: field for name, field in self.fields.items()}))

    def _create_field(self, attribute_name: str, label: str) -> QWidget:
        get_text = partial(self._get_text, attribute_name)
        set_text = partial(self._set_text, attribute_name, label)
        if attribute_name != "description":
            return LineField(self._session, get_text, set_text)
        field = TextField(self._session, get_text, set_text, MAX_DESCRIPTION_LENGTH)
        field.setMaximumHeight(110)
        return field

    def _get_text(self, attribute_name: str) -> str:
        return str(getattr(self._session.case.person, attribute_name))

    def _set_text(self, attribute_name: str, label: str, text: str) -> None:
        self._session.update_person(self.tr("Edited: {}").format(label), **{attribute_name: text})
