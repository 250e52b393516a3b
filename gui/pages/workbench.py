"""The page for an open case: the inspector at the left, and the tab that the toolbar selects."""

from typing import override

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget

from gui.controllers.export_dialogs import ExportDialogs
from gui.controllers.photo_import import PhotoImporter
from gui.controllers.pins import PinController
from gui.icons import get_icon
from gui.pages.case_page import CasePage
from gui.pages.inspector import Inspector
from gui.pages.outdated_bar import OutdatedBar
from gui.pages.parameters_panel import ParametersPanel
from gui.pages.person_panel import PersonPanel
from gui.pages.photo_page import PhotoPage
from gui.pages.pins_page import PinsPage
from gui.pages.poster_page import PosterPage
from gui.pages.relatives_page import RelativesPage
from gui.pages.result_page import ResultPage
from gui.pages.retouch_panel import RetouchPanel
from gui.pages.template_panel import TemplatePanel
from gui.session.previews import PreviewRenderer
from gui.session.session import Session
from gui.shortcuts import commit_pending_text
from gui.widgets.factories import create_button, create_column, create_row, create_separator
from gui.widgets.session_widget import SessionWidget
from gui.widgets.warning_bar import WarningBar


class Workbench(SessionWidget):
    def __init__(
        self,
        session: Session,
        importer: PhotoImporter,
        pin_controller: PinController,
        export_dialogs: ExportDialogs,
    ) -> None:
        super().__init__(session)
        self._is_full_screen = False
        self.previews = PreviewRenderer(session)
        self.photo_page = PhotoPage(session)
        self.result_page = ResultPage(session, self.previews)
        self.pins_page = PinsPage(session, pin_controller, export_dialogs)
        self.case_page = CasePage(session, importer)
        self.poster_page = PosterPage(session, export_dialogs)
        self.relatives_page = RelativesPage(session)
        self.person_panel = PersonPanel(session)
        self.parameters_panel = ParametersPanel(session, self.previews, pin_controller)
        self.template_panel = TemplatePanel(session)
        self.retouch_panel = RetouchPanel(session, self.previews, self.result_page.result_view)
        self.outdated_bar = OutdatedBar(session, pin_controller)
        self.warning_bar = WarningBar()
        self.warnings_label = self.warning_bar.details_label
        # The main window's toolbar holds these two buttons.
        self.pin_button = create_button(
            self.tr("Pin this look"), pin_controller.pin_result, icon="pin-outline"
        )
        self.save_button = create_button(
            self.tr("Save picture…"),
            export_dialogs.prompt_save_image,
            role="primary",
            icon="tray-arrow-down",
        )
        for button in (self.pin_button, self.save_button):
            button.pressed.connect(self.finish_pending_edits)
        self._create_layout()
        self._add_tabs()  # Last, since Qt restyles all descendants of a reparented widget.
        self.photo_page.result_requested.connect(self.show_result_tab)
        pin_controller.suggestions_pinned.connect(
            lambda: self.tabs.setCurrentWidget(self.pins_page)
        )
        self.pins_page.relative_requested.connect(self._prompt_relative)
        self.previews.changed.connect(self.update_if_visible)
        self.tabs.currentChanged.connect(self._handle_tab_changed)
        self.inspector.currentChanged.connect(self._handle_inspector_changed)

    def show_initial_tab(self) -> None:
        """Show the Result tab if a face is selected, and otherwise the Photo tab."""
        photo = self.session.state.photo
        has_face = photo is not None and photo.landmarks is not None
        self.inspector.show_panel(self.person_panel)
        self.tabs.setCurrentWidget(self.result_page if has_face else self.photo_page)
        self.person_panel.sex_combo.setFocus()

    def show_result_tab(self) -> None:
        self.tabs.setCurrentWidget(self.result_page)

    def prompt_print_poster(self) -> None:
        self.tabs.setCurrentWidget(self.poster_page)
        self.poster_page.prompt_print()

    def finish_pending_edits(self) -> None:
        """Commit typed text and end playback, so that a command acts on the settled state."""
        commit_pending_text()
        self.result_page.timeline.playback.stop_playback()

    def set_full_screen(self, is_full_screen: bool) -> None:
        """Show only the Result tab's pictures and timeline if `is_full_screen`."""
        self._is_full_screen = is_full_screen
        if is_full_screen:
            self.show_result_tab()
        self._update_panes()

    @override
    def update_widgets(self) -> None:
        self.pin_button.setEnabled(self.session.has_result)
        self.save_button.setEnabled(self.session.has_result)
        # A bar that appeared while the timeline moves would resize the pictures.
        if not self.session.is_scrubbing:
            self.warning_bar.show_warnings(self._list_warnings())

    def _list_warnings(self) -> list[str]:
        shows_photo = self.tabs.currentWidget() in (self.photo_page, self.result_page)
        if self._is_full_screen or not shows_photo:
            return []
        result = self.previews.result
        mouth_warnings = result.mouth_warnings if result else []
        return self.previews.photo_warnings + self.session.state.resolved.warnings + mouth_warnings

    def _add_tabs(self) -> None:
        for page, icon_name, title in (
            (self.photo_page, "image-outline", self.tr("Photo")),
            (self.result_page, "account-outline", self.tr("Result")),
            (self.pins_page, "view-column-outline", self.tr("Looks")),
            (self.case_page, "clipboard-text-outline", self.tr("Case")),
            (self.poster_page, "newspaper-variant-outline", self.tr("Poster")),
            (self.relatives_page, "account-multiple-outline", self.tr("Relatives")),
        ):
            self.tabs.addTab(page, get_icon(icon_name), title)
        self.inspector.add_panels(
            self.tr("Person and look"), self.person_panel, self.parameters_panel
        )
        self.inspector.add_panels(self.tr("Hair and clothes"), self.template_panel)
        self.inspector.add_panels(self.tr("Retouch"), self.retouch_panel)

    def _create_layout(self) -> None:
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().hide()
        # Otherwise the Tab key cannot move past the hidden tab bar, which is the focus proxy.
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.inspector = Inspector()
        self._separator = create_separator(is_vertical=True)
        column = create_column(
            self.outdated_bar, self.warning_bar, self.tabs, grow=self.tabs, spacing=0
        )
        self.setLayout(create_row(self.inspector, self._separator, column, grow=column, spacing=0))

    def _prompt_relative(self) -> None:
        self.tabs.setCurrentWidget(self.relatives_page)
        self.relatives_page.prompt_photo()

    def _handle_tab_changed(self) -> None:
        if self.tabs.currentWidget() in (self.photo_page, self.case_page):
            self.inspector.show_panel(self.person_panel)  # The other panels edit the result.
        self._update_panes()

    def _handle_inspector_changed(self) -> None:
        if not self.person_panel.isVisibleTo(self.inspector):
            self.show_result_tab()
        self._update_panes()

    def _update_panes(self) -> None:
        inspected_pages = (self.photo_page, self.result_page, self.case_page)
        has_inspector = self.tabs.currentWidget() in inspected_pages and not self._is_full_screen
        self.inspector.setVisible(has_inspector)
        self._separator.setVisible(has_inspector)
        # The brushes work on the plain view, and rendering thumbnails would delay their strokes.
        is_retouching = has_inspector and self.retouch_panel.isVisibleTo(self.inspector)
        self.result_page.set_wipe_available(not is_retouching)
        self.result_page.tabs.setVisible(not (is_retouching or self._is_full_screen))
        self.update_if_visible()
