"""The side panel for the person's sex, and their ages or the dates that determine them."""

from typing import override

from engine.age_estimates import format_age
from gui.session.session import Session
from gui.widgets.factories import (
    create_column,
    create_combo,
    create_form,
    create_label,
    set_combo_items,
    set_optional_text,
)
from gui.widgets.fields import LineField
from gui.widgets.session_widget import SessionWidget


class PersonPanel(SessionWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._sex_labels = {"female": self.tr("Female"), "male": self.tr("Male")}
        self.sex_combo = create_combo(self._sex_labels)
        self.sex_combo.setPlaceholderText(self.tr("Choose"))
        self.sex_combo.setToolTip(self.tr("As they appear in the photo"))
        self.sex_combo.activated.connect(
            lambda: session.update_person(self.tr("Gave the sex"), sex=self.sex_combo.currentData())
        )
        self.birth_date_field = LineField(
            session,
            lambda: session.case.person.birth_date,
            lambda text: session.update_person(self.tr("Gave the birth date"), birth_date=text),
            self.tr("Such as 17 May 2001, 2001-05-17 or 2001"),
        )
        self.photo_date_field = LineField(
            session,
            lambda: photo.date_taken if (photo := session.state.photo) else "",
            lambda text: session.update_photo(
                self.tr("Dated the photo"), merge_key="date_taken", date_taken=text
            ),
            self.tr('When it was taken, not when they went missing. "About 2001" is enough.'),
        )
        self.from_age_field = LineField(
            session,
            lambda: photo.age if (photo := session.state.photo) else "",
            lambda text: session.update_photo(
                self.tr("Gave the age in the photo"), merge_key="age", age=text
            ),
            self.tr("Leave this empty to work it out from the dates"),
        )
        self.to_age_field = LineField(
            session,
            lambda: session.controls.to_age,
            lambda text: session.set_controls(to_age=text),
            self.tr("Leave this empty for their age today"),
        )
        for field in (self.birth_date_field, self.photo_date_field):
            field.setPlaceholderText(self.tr("A date or a year"))
        self.error_label = create_label(role="caution", wrap=True)
        form = create_form(
            {
                self.tr("&Sex"): self.sex_combo,
                self.tr("&Born"): self.birth_date_field,
                self.tr("Photo ta&ken"): self.photo_date_field,
                self.tr("&Age in photo"): self.from_age_field,
                self.tr("Age to sh&ow"): self.to_age_field,
            }
        )
        heading = create_label(self.tr("Person"), "heading")
        self.setLayout(create_column(heading, form, self.error_label, spacing=6))

    @override
    def update_widgets(self) -> None:
        resolved = self.session.state.resolved
        set_combo_items(self.sex_combo, self._sex_labels, self.session.case.person.sex)
        self.from_age_field.setPlaceholderText(
            self.tr("Or give both dates")
            if resolved.ages.age_in_photo is None
            else self.tr("{}, by the dates").format(format_age(resolved.ages.age_in_photo))
        )
        self.to_age_field.setPlaceholderText(
            self.tr("1 to 90")
            if resolved.ages.current_age is None
            else self.tr("{}, their age today").format(format_age(resolved.ages.current_age))
        )
        set_optional_text(self.error_label, resolved.error_message)
