"""The Poster tab: its forms, live preview and approval."""

from datetime import date
from typing import override

from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QLabel, QWidget

from engine.cases.case import get_timestamp
from engine.cases.poster import compute_poster_digest, get_unpinned_poster_photo
from gui.controllers.export_dialogs import ExportDialogs
from gui.controllers.poster_printing import prompt_print_poster
from gui.dialogs.unit_profile_dialog import UnitProfileDialog
from gui.documents.poster import render_poster
from gui.documents.poster_content import build_poster_content
from gui.documents.text_layout import register_fonts
from gui.examiner import get_examiner_name
from gui.pages.details_form import DetailsForm
from gui.pages.poster_forms import AgencyForm, AppearanceForm, DesignForm
from gui.session.session import Session
from gui.widgets.factories import (
    STRETCH,
    create_button,
    create_column,
    create_combo,
    create_container,
    create_form,
    create_label,
    create_row,
    create_scroll_area,
)
from gui.widgets.session_widget import SessionWidget
from gui.widgets.zoom_view import ZoomView
from gui.workers.context import WorkerContext
from gui.workers.task import Task, create_single_step

_DEBOUNCE_MS = 120
_PANEL_WIDTH_PX = 350


class PosterPage(SessionWidget):
    def __init__(self, session: Session, export_dialogs: ExportDialogs) -> None:
        super().__init__(session)
        self.details_form = DetailsForm(session)
        self.appearance_form = AppearanceForm(session)
        self.design_form = DesignForm(session)
        self.agency_form = AgencyForm(session)
        self.contact_field = self.agency_form.fields["contact"]
        self.preview_view = ZoomView(self.tr("The poster"))
        self.layout_combo = create_combo(
            {
                "a4": self.tr("A4 PDF"),
                "letter": self.tr("US Letter PDF"),
                "square": self.tr("Square picture"),
                "story": self.tr("Story picture"),
            }
        )
        self.layout_combo.currentIndexChanged.connect(self.update_if_visible)
        self.profile_button = create_button(
            self.tr("Unit profile…"),
            lambda: UnitProfileDialog(session, self).open(),
            self.tr("The agency, logo and contact line for every case"),
            role="link",
        )
        self.approve_button = create_button(
            "", self._toggle_approval, self.tr("Any later change makes it a draft again")
        )
        self.print_button = create_button(self.tr("Print…"), self.prompt_print)
        self.save_button = create_button(
            self.tr("Save poster…"),
            lambda: export_dialogs.prompt_save_poster(self.layout_combo.currentData()),
            role="primary",
        )
        self.status_label = create_label(role="hint", wrap=True)
        self._case_token: object = None
        self._preview_key: object = None
        self._preview_error = ""
        self._debounce_timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self._request_preview)
        self._create_layout()

    def prompt_print(self) -> None:
        prompt_print_poster(self, self.session, self.layout_combo.currentData())

    def _create_layout(self) -> None:
        person_column = create_column(
            create_label(self.tr("Details"), "heading"),
            self.details_form,
            create_label(self.tr("Appearance"), "heading"),
            self.appearance_form,
            create_row(create_label(self.tr("Issued by"), "heading"), STRETCH, self.profile_button),
            self.agency_form,
            STRETCH,
        )
        person_panel = create_container(
            create_column(create_scroll_area(person_column)), _PANEL_WIDTH_PX
        )
        design_column = create_column(
            create_label(self.tr("Design"), "heading"),
            self.design_form,
            STRETCH,
            create_label(self.tr("Publish"), "heading"),
            create_form({self.tr("Format"): self.layout_combo}),
            self.status_label,
            create_row(self.approve_button, self.print_button, self.save_button),
        )
        design_panel = create_container(design_column, _PANEL_WIDTH_PX)
        for panel in (person_panel, design_panel):
            _align_form_labels(panel)
        self.setLayout(
            create_row(
                person_panel,
                self.preview_view,
                design_panel,
                grow=self.preview_view,
                margin=10,
                spacing=12,
            )
        )

    @override
    def update_widgets(self) -> None:
        if self._case_token is not self.session.case_token:
            # The previous case's poster must not remain visible while the new one renders.
            self._case_token = self.session.case_token
            self._preview_key = None
            self.preview_view.set_image(None)
        case = self.session.case
        preview_key = (
            compute_poster_digest(case),
            case.approved_digest,
            [case.list_changed_facts(pin) for pin in case.get_poster_pins()],
            self.layout_combo.currentData(),
            date.today(),  # The poster gives today's age.
        )
        if preview_key != self._preview_key:
            self._preview_key = preview_key
            self._preview_error = ""
            self._debounce_timer.start()
        self._update_controls()

    def _update_controls(self) -> None:
        case = self.session.case
        pins, photo = case.get_poster_pins(), get_unpinned_poster_photo(case)
        is_outdated = any(map(case.list_changed_facts, pins))
        has_face = bool(pins or (photo and photo.landmarks))
        is_exportable = has_face and not is_outdated and not self._preview_error
        is_complete = bool(case.person.name.strip() and case.agency.contact.strip())
        is_approved = case.is_approved()
        self.approve_button.setText(self.tr("Back to draft") if is_approved else self.tr("Approve"))
        self.approve_button.setEnabled(is_approved or (is_exportable and is_complete))
        self.save_button.setEnabled(is_exportable)
        self.print_button.setEnabled(is_exportable)
        if is_outdated:
            status = self.tr("A look is outdated. Make it again, then approve the poster.")
        elif self._preview_error:
            status = self._preview_error
        elif is_approved and case.approved_at:
            status = self.tr("Approved for publication by {} on {:%Y-%m-%d at %H:%M}.").format(
                case.approved_by, case.approved_at
            )
        elif is_approved:
            status = self.tr("Approved for publication.")
        elif is_complete:
            status = self.tr("A draft. Check the name and pictures, then approve it.")
        else:
            status = self.tr("A draft. Approval needs a name and a contact line.")
        if photo and not is_approved:
            status += " " + self.tr("It shows the real photo alone, until you pin a look.")
        self.status_label.setText(status)

    def _request_preview(self) -> None:
        case = self.session.case
        files = dict(self.session.files)
        layout = self.layout_combo.currentData()
        register_fonts()  # Here, because it resets the font database that this thread paints with.

        def render_preview(context: WorkerContext) -> QImage:
            return render_poster(build_poster_content(case, files, context.detector), layout)

        self.session.submit_for_case(
            Task(
                create_single_step(render_preview),
                on_step=self._show_preview,
                on_failure=lambda message: self._show_preview(None, message),
                channel=self,
            )
        )

    def _show_preview(self, image: QImage | None, error_message: str = "") -> None:
        self._preview_error = error_message
        self.preview_view.set_image(image, hint=error_message)
        self._update_controls()

    def _toggle_approval(self) -> None:
        case = self.session.case
        if case.is_approved():
            self.session.update_case(
                self.tr("Withdrew the poster's approval"),
                approved_digest=None,
                approved_by="",
                approved_at=None,
            )
        else:
            self.session.update_case(
                self.tr("Approved the poster"),
                approved_digest=compute_poster_digest(case),
                approved_by=get_examiner_name(),
                approved_at=get_timestamp(),
            )


def _align_form_labels(panel: QWidget) -> None:
    """Give the labels of every form in `panel` one width, so that the fields line up."""
    labels = [label for label in panel.findChildren(QLabel) if label.buddy()]
    width = max(label.sizeHint().width() for label in labels)
    for label in labels:
        label.setMinimumWidth(width)
