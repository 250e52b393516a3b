"""The relationship, the age, the sex and the face of the selected relative."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from engine.ages import Sex
from engine.errors import UserError
from gui.controllers.relatives import RelativeController
from gui.session.session import Session
from gui.widgets.factories import (
    create_button,
    create_column,
    create_combo,
    create_form,
    create_label,
    create_row,
    set_optional_text,
)
from gui.widgets.fields import LineField

_SEXES_BY_RELATIONSHIP: dict[str, Sex] = {
    "Mother": "female",
    "Father": "male",
    "Sister": "female",
    "Brother": "male",
    "Grandmother": "female",
    "Grandfather": "male",
    "Aunt": "female",
    "Uncle": "male",
    "Daughter": "female",
    "Son": "male",
}


class RelativeForm(QWidget):
    def __init__(self, session: Session, controller: RelativeController) -> None:
        super().__init__()
        self._session = session
        self._controller = controller
        self._index = 0
        self.relationship_combo = create_combo(
            {relationship: self.tr(relationship) for relationship in _SEXES_BY_RELATIONSHIP}
        )
        self.relationship_field = LineField(
            session, lambda: self._get_text("relationship"), self._set_relationship
        )
        self.relationship_field.setPlaceholderText(self.tr("Choose or type"))
        self.relationship_combo.setLineEdit(self.relationship_field)
        self.relationship_combo.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.relationship_combo.setCompleter(None)  # type: ignore[arg-type]
        self.relationship_combo.textActivated.connect(self._set_relationship)
        self.age_field = LineField(
            session,
            lambda: self._get_text("age"),
            lambda text: self._update_relative(self.tr("Gave a relative's age"), age=text),
        )
        self.sex_combo = create_combo({"female": self.tr("Female"), "male": self.tr("Male")})
        self.sex_combo.activated.connect(
            lambda: self._update_relative(
                self.tr("Gave a relative's sex"), sex=self.sex_combo.currentData()
            )
        )
        self.error_label = create_label(role="caution", wrap=True)
        self.face_button = create_button(
            self.tr("Choose the face…"), lambda: controller.prompt_face(self._index)
        )
        self.remove_button = create_button(
            self.tr("Remove"), lambda: controller.remove_relative(self._index)
        )
        form = create_form(
            {
                self.tr("Relationship"): self.relationship_combo,
                self.tr("Age in photo"): self.age_field,
                self.tr("Sex"): self.sex_combo,
            }
        )
        buttons = create_row(self.face_button, self.remove_button, grow=self.face_button)
        self.setLayout(create_column(form, self.error_label, buttons))

    def show_relative(self, index: int) -> None:
        self._index = index
        relative = self._session.case.relatives[index]
        for field, text in (
            (self.relationship_field, relative.relationship),
            (self.age_field, relative.age),
        ):
            if field.text() != text:  # setText would move the cursor.
                field.setText(text)
        self.sex_combo.setCurrentIndex(self.sex_combo.findData(relative.sex))
        error_message = ""
        try:
            relative.parse_age()
        except UserError as error:
            error_message = str(error)
        set_optional_text(self.error_label, error_message)

    def _get_text(self, field_name: str) -> str:
        relatives = self._session.case.relatives
        return getattr(relatives[self._index], field_name) if self._index < len(relatives) else ""

    def _set_relationship(self, text: str) -> None:
        """Store `text`, and the sex that it implies if it is one of the listed relationships."""
        if text == self._get_text("relationship"):  # QComboBox also activates on focus loss.
            return
        combo = self.relationship_combo
        relationship = combo.itemData(combo.findText(text.strip(), Qt.MatchFlag.MatchFixedString))
        changes = {"sex": _SEXES_BY_RELATIONSHIP[relationship]} if relationship else {}
        self._update_relative(self.tr("Gave a relationship"), relationship=text, **changes)

    def _update_relative(self, log_message: str, **changes: Any) -> None:
        self._controller.update_relative(self._index, log_message, **changes)
