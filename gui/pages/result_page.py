"""The Result tab: the original and the result, the timeline, and a column of thumbnails."""

from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QTabWidget, QToolButton

from engine.age_estimates import format_age
from engine.headline import format_headline
from engine.images.label_band import DISCLAIMER
from gui.icons import get_icon
from gui.pages.age_grid import create_age_grid, create_decade_grid
from gui.pages.style_panel import StylePanel
from gui.pages.timeline import Timeline
from gui.session.previews import PreviewRenderer
from gui.session.session import Session
from gui.widgets.factories import (
    ICON_SIZE,
    create_column,
    create_container,
    create_row,
    create_scroll_area,
)
from gui.widgets.session_widget import SessionWidget
from gui.widgets.wipe_view import WipeView
from gui.widgets.zoom_view import ZoomState, ZoomView

_MIN_THUMBNAIL_COLUMN_WIDTH_PX = 190
_PICTURE_TO_THUMBNAIL_WIDTH_RATIO = 5


class ResultPage(SessionWidget):
    def __init__(self, session: Session, previews: PreviewRenderer) -> None:
        super().__init__(session)
        self._previews = previews
        self._zoom_state = ZoomState()
        self.original_view = ZoomView(self.tr("The original"), self._zoom_state)
        self.result_view = ZoomView(self.tr("The result"), self._zoom_state)
        self.wipe_view = WipeView(self.tr("The original wiped over the result"), self._zoom_state)
        self.wipe_action = QAction(
            get_icon("compare"), self.tr("Before and after w&ipe"), self, checkable=True
        )
        self.wipe_action.toggled.connect(self.update_if_visible)
        self.full_screen_action = QAction(
            get_icon("fullscreen"), self.tr("&Full screen"), self, checkable=True
        )
        self.timeline = Timeline(session, previews)
        self.decade_grid = create_decade_grid(session)
        self.age_grid = create_age_grid(session)
        self.style_panel = StylePanel(session)
        self._create_tabs()
        self._create_layout()
        previews.changed.connect(self.update_if_visible)

    def set_wipe_available(self, is_available: bool) -> None:
        self.wipe_action.setEnabled(is_available)
        if not is_available:
            self.wipe_action.setChecked(False)

    def _create_tabs(self) -> None:
        self.tabs = QTabWidget(documentMode=True, usesScrollButtons=False)
        self.tabs.setMinimumWidth(_MIN_THUMBNAIL_COLUMN_WIDTH_PX)
        self.tabs.tabBar().setObjectName("compact")  # Selects a rule in resources/style.qss.
        self.tabs.tabBar().setExpanding(True)
        areas = [
            create_scroll_area(create_column(widget, margin=4))
            for widget in (self.decade_grid, self.age_grid, self.style_panel)
        ]
        self._age_grid_area = areas[1]
        titles = (self.tr("Timeline"), self.tr("Age groups"), self.tr("Styles"))
        for area, title in zip(areas, titles, strict=True):
            self.tabs.addTab(area, title)
        # The range changes when the tiles are first laid out. The queue lets the layout finish.
        for signal in (
            self.tabs.currentChanged,
            self._age_grid_area.verticalScrollBar().rangeChanged,
        ):
            signal.connect(self._scroll_to_selected_group, Qt.ConnectionType.QueuedConnection)

    def _scroll_to_selected_group(self) -> None:
        if tile := self.age_grid.get_selected_tile():
            self._age_grid_area.ensureWidgetVisible(tile, 0, self._age_grid_area.height() // 2)

    def _create_layout(self) -> None:
        timeline_row = create_row(self.timeline, grow=self.timeline, spacing=2)
        timeline_row.setContentsMargins(8, 3, 6, 2)
        for action in (self.wipe_action, self.full_screen_action):
            button = QToolButton()
            button.setIconSize(ICON_SIZE)
            button.setDefaultAction(action)
            timeline_row.addWidget(button)
        view_row = create_row(self.original_view, self.result_view, self.wipe_view, spacing=2)
        views = create_container(view_row, role="canvas")
        layout = create_row(spacing=0)
        picture_column = create_column(views, timeline_row, grow=views, spacing=0)
        layout.addLayout(picture_column, _PICTURE_TO_THUMBNAIL_WIDTH_RATIO)
        layout.addWidget(self.tabs, 1)
        self.setLayout(layout)

    @override
    def update_widgets(self) -> None:
        self._update_original_view()
        self._update_result_views()
        is_wipe_enabled = self.wipe_action.isChecked()
        self.original_view.setVisible(not is_wipe_enabled)
        self.result_view.setVisible(not is_wipe_enabled)
        self.wipe_view.setVisible(is_wipe_enabled)
        self._update_style_tab()

    def _update_original_view(self) -> None:
        original = self._previews.original
        if original is None:
            self._zoom_state.set_zoom(1.0)
        age = self.session.state.resolved.ages.age_in_photo
        title = (
            self.tr("PHOTO")
            if age is None
            else self.tr("PHOTO AT {}").format(format_age(age).upper())
        )
        photo = self.session.state.photo
        self.original_view.set_image(original, title, photo.name if photo else "")
        self.wipe_view.original = original

    def _update_result_views(self) -> None:
        preview = self._previews.result
        for view in (self.result_view, self.wipe_view):
            if preview is None:
                view.set_image(None, hint=self._get_placeholder_text())
            else:
                headline = format_headline(preview.parameters)
                if preview.parameters.presentation:
                    headline = self.tr("INTERNAL: {}").format(headline)
                view.set_image(preview.image, headline, DISCLAIMER)

    def _update_style_tab(self) -> None:
        index = self.tabs.count() - 1
        translate_sex = self.session.controls.translate_sex
        if translate_sex != self.tabs.isTabVisible(index):
            self.tabs.setTabVisible(index, translate_sex)
            self.tabs.setCurrentIndex(index if translate_sex else 0)

    def _get_placeholder_text(self) -> str:
        """Return the current error, or else a prompt for the first missing input."""
        session = self.session
        resolved = session.state.resolved
        if error_message := resolved.error_message or self._previews.error_message:
            return error_message
        if session.photo_decoder.loaded_photo is None:
            return self.tr("Reading the photo…")
        if session.subject is None:
            return self.tr("Choose the person's face under Photo.")
        if session.case.person.sex is None:
            return self.tr("Choose the person's sex, on the left.")
        if resolved.base_parameters is None:
            return self.tr("Give their age in the photo, or the two dates.")
        if resolved.parameters is None:
            return self.tr("Give the age to show or their birth date, or drag the timeline.")
        return ""
