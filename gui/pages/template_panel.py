"""The "Hair and clothes" controls: the template and its options, the mouth and the backdrop."""

from dataclasses import replace
from typing import Any, override

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox

from engine.studio.parameters import BACKDROP_LABELS, MOUTH_LABELS
from engine.templates.warnings import get_template_warnings, is_closer_when_mirrored
from gui.controllers.templates import TemplateController
from gui.pages.template_library_menu import TemplateLibraryMenu
from gui.pages.template_picker import TemplatePicker
from gui.session.session import Session
from gui.widgets.factories import (
    create_button,
    create_column,
    create_combo,
    create_form,
    create_label,
    create_row,
    set_combo_items,
    set_optional_text,
)
from gui.widgets.photo_drop_filter import PhotoDropFilter
from gui.widgets.prompts import prompt_open_photo
from gui.widgets.session_widget import SessionWidget


class TemplatePanel(SessionWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.controller = TemplateController(session, self)
        self.controller.library_changed.connect(self.update_if_visible)
        PhotoDropFilter(self, self.controller.select_file)
        self.hint_label = create_label(
            self.tr("Choose a portrait of an adult to give the face its hair, neck and clothes."),
            "hint",
            wrap=True,
        )
        self.picker = TemplatePicker(session, self.controller)
        self.file_button = create_button(
            self.tr("Choose a photo…"), self.prompt_file, icon="image-outline"
        )
        self.library_menu = TemplateLibraryMenu(self, session, self.controller)
        self.library_button = create_button(
            self.tr("Library…"),
            self._show_library_menu,
            self.tr("Your unit's own templates, for every case"),
            icon="bookshelf",
        )
        self.picker.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.picker.customContextMenuRequested.connect(self._show_context_menu)
        self.warnings_label = create_label(role="caution", wrap=True)
        self._create_option_widgets()
        self.setLayout(
            create_column(
                self.hint_label,
                self.picker,
                create_row(self.file_button, self.library_button),
                self.warnings_label,
                self.mirror_checkbox,
                self._form,
                grow=self.picker,
            )
        )

    def _create_option_widgets(self) -> None:
        self.mirror_checkbox = QCheckBox()
        self.mirror_checkbox.setToolTip(self.tr("The person's face is never mirrored"))
        self.mirror_checkbox.clicked.connect(
            lambda is_checked: self._update_template(is_mirrored=is_checked)
        )
        self.hair_color_combo = create_combo(
            {"person": self.tr("The person's"), "template": self.tr("The template's")}
        )
        self.hair_color_combo.activated.connect(
            lambda index: self._update_template(keeps_hair_color=index == 0)
        )
        self.mouth_combo = create_combo({})
        self.mouth_combo.activated.connect(
            lambda: self._update_studio(mouth=self.mouth_combo.currentData())
        )
        self.backdrop_combo = create_combo({})
        self.backdrop_combo.activated.connect(
            lambda: self._update_studio(backdrop=self.backdrop_combo.currentData())
        )
        self._form = create_form(
            {
                self.tr("Hair colour"): self.hair_color_combo,
                self.tr("Mouth"): self.mouth_combo,
                self.tr("Backdrop"): self.backdrop_combo,
            }
        )

    def prompt_file(self) -> None:
        prompt_open_photo(self, self.tr("A portrait of an adult"), self.controller.select_file)

    @override
    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.controller.reload_library()  # Another window may have modified it.

    @override
    def update_widgets(self) -> None:
        template = self.session.controls.template
        subject = self.session.subject
        self.picker.update_options()
        warnings = get_template_warnings(subject.face, template) if subject else []
        if template and self._is_retouched_source(template.reference.file_digest):
            warnings.append(
                self.tr(
                    "The template is in a photo that you cropped or brushed, but it is used as "
                    "the file has it. Check its background, or choose a backdrop."
                )
            )
        set_optional_text(
            self.warnings_label, "\n\n".join(warnings + self.controller.error_messages[:1])
        )
        is_mirrored = template is not None and template.is_mirrored
        is_mirror_suggested = bool(
            subject
            and template
            and not is_mirrored
            and is_closer_when_mirrored(subject.face, template)
        )
        self.mirror_checkbox.setText(
            self.tr("Mirror the template (a closer pose)")
            if is_mirror_suggested
            else self.tr("Mirror the template")
        )
        self.mirror_checkbox.setChecked(is_mirrored)
        self.mirror_checkbox.setEnabled(template is not None)
        self.hair_color_combo.setCurrentIndex(0 if not template or template.keeps_hair_color else 1)
        self.hair_color_combo.setEnabled(template is not None)
        self._update_studio_combos()

    def _is_retouched_source(self, file_digest: str) -> bool:
        photos = (photo for photo in self.session.case.photos if photo.file_digest == file_digest)
        return any(photo.preprocessing.retouching for photo in photos)

    def _show_library_menu(self) -> None:
        position = self.library_button.mapToGlobal(self.library_button.rect().bottomLeft())
        self.library_menu.show_for_entry(self.picker.get_current_entry(), position)

    def _show_context_menu(self, position: QPoint) -> None:
        entry = self.picker.get_entry_at(position)
        self.library_menu.show_for_entry(entry, self.picker.mapToGlobal(position))

    def _update_studio_combos(self) -> None:
        controls = self.session.controls
        mouth_labels: dict[str, str] = {
            value: self.tr(label)
            for value, label in MOUTH_LABELS.items()
            if value != "template" or controls.template
        }
        backdrop_labels: dict[str, str] = {
            value: self.tr(label) for value, label in BACKDROP_LABELS.items()
        }
        set_combo_items(self.mouth_combo, mouth_labels, controls.studio.mouth)
        set_combo_items(self.backdrop_combo, backdrop_labels, controls.studio.backdrop)

    def _update_template(self, **changes: Any) -> None:
        if template := self.session.controls.template:
            self.session.set_controls(template=replace(template, **changes))

    def _update_studio(self, **changes: Any) -> None:
        self.session.set_controls(studio=replace(self.session.controls.studio, **changes))
