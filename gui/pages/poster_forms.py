"""The Poster tab's editors of the case's `Poster`, its `Agency` and its pins' captions."""

from functools import partial
from typing import Any, Literal, override

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCompleter, QLineEdit

from engine.cases.pin_names import get_pin_name
from engine.cases.poster import MAX_POSTER_PINS, get_unpinned_poster_photo
from engine.io.hashing import hash_bytes
from engine.languages import list_presets
from gui.icons import get_icon
from gui.session.session import Session
from gui.widgets.color_picker import ColorPicker
from gui.widgets.factories import create_combo, create_form, set_combo_items, set_plain_tooltip
from gui.widgets.fields import LineField
from gui.widgets.language_picker import LanguagePicker
from gui.widgets.logo_picker import LogoPicker
from gui.widgets.session_widget import SessionWidget


class _RecordForm(SessionWidget):
    """Edits the attributes of one record of the case."""

    def __init__(self, session: Session, record_name: Literal["poster", "agency"]) -> None:
        super().__init__(session)
        self._record_name = record_name
        self.fields: dict[str, LineField] = {}
        """By attribute name."""

    def create_field(self, name: str, placeholder: str = "") -> LineField:
        field = self.fields[name] = LineField(
            self.session,
            lambda: getattr(getattr(self.session.case, self._record_name), name),
            partial(self.set_attribute, name),
        )
        field.setPlaceholderText(placeholder)
        self.add_presets(field, name)
        return field

    def add_presets(self, field: LineField, name: str) -> None:
        """Offer the texts for `name` that the poster translates, if there are any."""
        if not (presets := list(list_presets(name))):
            return
        completer = QCompleter(presets, field)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setMaxVisibleItems(len(presets))
        field.setCompleter(completer)
        completer.activated.connect(field.textEdited)  # A completion does not count as an edit.

        def show_presets() -> None:
            completer.setCompletionPrefix("")
            completer.complete()

        action = field.addAction(get_icon("menu-down"), QLineEdit.ActionPosition.TrailingPosition)
        action.setText(self.tr("Choices that are translated. Other text prints as typed."))
        action.triggered.connect(show_presets)

    def set_attribute(self, name: str, value: Any) -> None:
        record = getattr(self.session.case, self._record_name).copy_with(**{name: value})
        is_poster = self._record_name == "poster"
        self.session.update_case(
            self.tr("Edited the poster") if is_poster else self.tr("Edited the agency"),
            (self._record_name, name) if name in self.fields else None,
            **{self._record_name: record},
        )


class AppearanceForm(_RecordForm):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "poster")
        fields_by_label = {
            self.tr("Height"): self.create_field("height", self.tr("With its unit")),
            self.tr("Weight"): self.create_field("weight", self.tr("With its unit")),
            self.tr("Eyes"): self.create_field("eyes"),
            self.tr("Hair"): self.create_field("hair"),
            self.tr("Marks"): self.create_field("marks", self.tr("Scars, moles, tattoos")),
        }
        self.setLayout(create_form({**fields_by_label}))


class AgencyForm(_RecordForm):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "agency")
        self.logo_picker = LogoPicker(session)
        self.logo_picker.logo_changed.connect(self._set_logo)
        self.logo_picker.reading_failed.connect(session.error_occurred)
        self.setLayout(
            create_form(
                {
                    self.tr("Agency"): self.create_field("name"),
                    self.tr("Contact line"): self.create_field("contact"),
                    self.tr("Logo"): self.logo_picker,
                }
            )
        )

    @override
    def update_widgets(self) -> None:
        self.logo_picker.set_logo_present(is_present=bool(self.session.case.agency.logo_digest))

    def _set_logo(self, content: bytes) -> None:
        digest = hash_bytes(content) if content else None
        if digest:
            self.session.files[digest] = content
        self.set_attribute("logo_digest", digest)


class DesignForm(_RecordForm):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "poster")
        self.color_picker = ColorPicker()
        self.color_picker.color_changed.connect(
            lambda: self.set_attribute("color", self.color_picker.color)
        )
        self.language_picker = LanguagePicker()
        self.language_picker.setToolTip(self.tr("Also for the label of this case's other exports"))
        self.language_picker.languages_changed.connect(
            lambda: self.set_attribute("languages", self.language_picker.languages)
        )
        self.photo_combo = create_combo({})
        self.photo_combo.activated.connect(partial(self.set_attribute, "photo_index"))
        self.caption_fields = list(map(self._create_caption_field, range(MAX_POSTER_PINS)))
        self._form = create_form(
            {
                self.tr("Heading"): self.create_field("heading", self.tr("MISSING")),
                self.tr("Colour"): self.color_picker,
                self.tr("Language"): self.language_picker,
                self.tr("QR code"): self.create_field("link", self.tr("A web address")),
                self.tr("Photo"): self.photo_combo,
                **{
                    self.tr("Caption {}").format(number): field
                    for number, field in enumerate(self.caption_fields, 1)
                },
            }
        )
        self.setLayout(self._form)

    @override
    def update_widgets(self) -> None:
        case = self.session.case
        self.color_picker.set_color(case.poster.color)
        self.language_picker.set_languages(case.poster.languages)
        photo = get_unpinned_poster_photo(case)
        self._form.setRowVisible(self.photo_combo, photo is not None and len(case.photos) > 1)
        if photo:
            names = {f"{index} {entry.name}": entry.name for index, entry in enumerate(case.photos)}
            set_combo_items(self.photo_combo, names, list(names)[case.photos.index(photo)])
        pins = case.get_poster_pins()
        for index, field in enumerate(self.caption_fields):
            self._form.setRowVisible(field, index < len(pins))
            set_plain_tooltip(field, get_pin_name(pins[index]) if index < len(pins) else "")

    def _create_caption_field(self, index: int) -> LineField:
        field = LineField(
            self.session, partial(self._get_caption, index), partial(self._set_caption, index)
        )
        field.setPlaceholderText(self.tr("Such as: if heavier"))
        self.add_presets(field, "caption")
        return field

    def _get_caption(self, index: int) -> str:
        pins = self.session.case.get_poster_pins()
        return pins[index].caption if index < len(pins) else ""

    def _set_caption(self, index: int, caption: str) -> None:
        case = self.session.case
        edited_pin = case.get_poster_pins()[index]
        pins = [pin.copy_with(caption=caption) if pin is edited_pin else pin for pin in case.pins]
        self.session.update_case(self.tr("Edited a caption"), ("caption", index), pins=pins)
