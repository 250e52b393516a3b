"""The editor of the unit's profile and of the examiner's name."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QCheckBox, QDialog, QLineEdit, QWidget

from engine.cases.poster import Agency
from engine.cases.record import MAX_LINE_LENGTH
from engine.errors import UserError
from gui.documents.logo import decode_logo
from gui.examiner import get_examiner_name, set_examiner_name
from gui.session.session import Session
from gui.unit_profile import UnitProfile, load_profile_or_defaults, save_unit_profile
from gui.widgets.color_picker import ColorPicker
from gui.widgets.factories import (
    STRETCH,
    create_button,
    create_column,
    create_container,
    create_form,
    create_label,
    create_row,
    set_optional_text,
)
from gui.widgets.language_picker import LanguagePicker
from gui.widgets.logo_picker import LogoPicker
from gui.widgets.single_line_validator import SingleLineValidator

_THUMBNAIL_SIZE = QSize(110, 44)


class UnitProfileDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(self.tr("Unit profile"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session = session
        profile = load_profile_or_defaults(session)
        self.agency_field = self._create_field(profile.agency)
        self.contact_field = self._create_field(profile.contact)
        self.examiner_field = self._create_field(get_examiner_name())
        self.language_picker = LanguagePicker()
        self.language_picker.set_languages(profile.languages)
        self.color_picker = ColorPicker()
        self.color_picker.set_color(profile.color)
        self.logo_picker = LogoPicker(session)
        self.logo_picker.logo_changed.connect(self._set_logo)
        self.logo_picker.reading_failed.connect(self._show_error)
        self._logo = b""
        self._logo_label = create_label()
        self._logo_label.setFixedSize(_THUMBNAIL_SIZE)
        self.error_label = create_label(role="caution", wrap=True)
        self.apply_checkbox = QCheckBox(self.tr("Apply it to the open case too"))
        self.apply_checkbox.setEnabled(bool(session.case.photos))
        # A case that names an agency may be another unit's, so it is not overwritten by default.
        self.apply_checkbox.setChecked(
            bool(session.case.photos) and session.case.agency == Agency()
        )
        self.save_button = create_button(self.tr("Save"), self._save_profile, role="primary")
        self.save_button.setDefault(True)
        self._create_layout()
        self._set_logo(profile.logo)

    def _create_layout(self) -> None:
        logo_row = create_row(self.logo_picker, self._logo_label, grow=self.logo_picker)
        form = create_form(
            {
                self.tr("Agency"): self.agency_field,
                self.tr("Contact line"): self.contact_field,
                self.tr("Logo"): create_container(logo_row),
                self.tr("Colour"): self.color_picker,
                self.tr("Language"): self.language_picker,
                self.tr("Examiner"): self.examiner_field,
            }
        )
        introduction = self.tr(
            "Every new case starts with a copy of these. The examiner's name goes in the log, the "
            "approval and the method report, but not on the poster."
        )
        cancel_button = create_button(self.tr("Cancel"), self.reject)
        self.setLayout(
            create_column(
                create_label(introduction, "hint", wrap=True),
                form,
                self.error_label,
                create_row(self.apply_checkbox, STRETCH, cancel_button, self.save_button),
                margin=14,
                spacing=12,
            )
        )
        self.setMinimumWidth(480)

    def _create_field(self, text: str) -> QLineEdit:
        field = QLineEdit(text, maxLength=MAX_LINE_LENGTH)
        field.setValidator(SingleLineValidator(field))
        message = self.tr("This field is limited to {} characters. The text was truncated.")
        field.inputRejected.connect(lambda: self._show_error(message.format(MAX_LINE_LENGTH)))
        return field

    def _show_error(self, message: str) -> None:
        set_optional_text(self.error_label, message)

    def _set_logo(self, content: bytes) -> None:
        self._logo = content
        self._show_error("")
        self.logo_picker.set_logo_present(is_present=bool(content))
        self._logo_label.clear()
        if content:
            thumbnail = decode_logo(content).scaled(
                _THUMBNAIL_SIZE,
                Qt.AspectRatioMode.KeepAspectRatio,
                Qt.TransformationMode.SmoothTransformation,
            )
            self._logo_label.setPixmap(QPixmap.fromImage(thumbnail))

    def _save_profile(self) -> None:
        profile = UnitProfile(
            agency=self.agency_field.text(),
            contact=self.contact_field.text(),
            logo=self._logo,
            languages=self.language_picker.languages,
            color=self.color_picker.color,
        )
        try:
            save_unit_profile(profile)
        except UserError as error:
            self._show_error(str(error))
            return
        set_examiner_name(self.examiner_field.text())
        if self.apply_checkbox.isChecked():
            case, files = profile.copy_to_case(self._session.case)
            self._session.files |= files
            log_message = self.tr("Applied the unit profile")
            self._session.update_case(log_message, agency=case.agency, poster=case.poster)
        self.accept()
