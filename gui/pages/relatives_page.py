"""The Relatives tab: the list, the selected relative's facts, and the comparison."""

from functools import partial
from typing import override

from PySide6.QtCore import Qt

from engine.cases.relatives import Relative
from gui.controllers.relatives import RelativeController
from gui.pages.relative_comparison import RelativeComparison
from gui.pages.relative_form import RelativeForm
from gui.pages.resemblance_panel import ResemblancePanel
from gui.session.session import Session
from gui.widgets.factories import (
    STRETCH,
    create_button,
    create_column,
    create_container,
    create_label,
    create_row,
    create_scroll_area,
    create_separator,
)
from gui.widgets.photo_drop_filter import PhotoDropFilter
from gui.widgets.prompts import prompt_open_photo
from gui.widgets.session_widget import SessionWidget
from gui.widgets.thumbnail_list import Thumbnail, ThumbnailList
from gui.workers.face_thumbnails import load_relative_thumbnail

_SIDEBAR_WIDTH_PX = 280
_ICON_SIDE_PX = 48


class RelativesPage(SessionWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._index = 0
        self.controller = RelativeController(session, self)
        self.controller.relative_added.connect(self._select_last_relative)
        PhotoDropFilter(self, self.controller.add_relative)
        self.relative_list = ThumbnailList(session.worker, self.tr("Relatives"), _ICON_SIDE_PX)
        self.relative_list.currentRowChanged.connect(self._select_relative)
        self.add_button = create_button(
            self.tr("Add a relative's photo…"), self.prompt_photo, icon="account-plus-outline"
        )
        self.form = RelativeForm(session, self.controller)
        self.resemblance_panel = ResemblancePanel(session)
        self.comparison = RelativeComparison(session)
        self.first_add_button = create_button(
            self.add_button.text(), self.prompt_photo, role="primary", icon="account-plus-outline"
        )
        self._create_layout()

    def _create_layout(self) -> None:
        hint = self.tr("Compare the person with a parent or a sibling, both at the same age.")
        self._empty_state = create_container(
            create_column(
                STRETCH,
                create_row(STRETCH, create_label(hint, "hint"), STRETCH),
                create_row(STRETCH, self.first_add_button, STRETCH),
                STRETCH,
                spacing=14,
            )
        )
        self._sidebar = create_scroll_area(
            create_column(
                self.add_button,
                self.relative_list,
                self.form,
                create_separator(),
                self.resemblance_panel,
                grow=self.relative_list,
            )
        )
        self._sidebar.setFixedWidth(_SIDEBAR_WIDTH_PX)
        self._sidebar.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        main_column = create_column(self._empty_state, self.comparison)
        self.setLayout(
            create_row(main_column, self._sidebar, grow=main_column, margin=10, spacing=12)
        )

    def prompt_photo(self) -> None:
        prompt_open_photo(self, self.tr("A relative's photo"), self.controller.add_relative)

    @override
    def update_widgets(self) -> None:
        relatives = self.session.case.relatives
        self._index = max(0, min(self._index, len(relatives) - 1))
        relative = relatives[self._index] if relatives else None
        thumbnails = list(map(self._create_thumbnail, relatives))
        self.relative_list.set_thumbnails(thumbnails, self._index)
        if relative:
            self.form.show_relative(self._index)
        self.comparison.show_relative(relative)
        self.resemblance_panel.show_relative(relative)
        self._empty_state.setVisible(not relatives)
        self.form.setVisible(bool(relatives))
        self.comparison.setVisible(bool(relatives))
        self._sidebar.setVisible(bool(relatives or self.session.controls.resemblance))

    def _create_thumbnail(self, relative: Relative) -> Thumbnail:
        age = relative.get_valid_age()
        detail = self.tr("No age yet") if age is None else self.tr("Aged {:g}").format(age)
        if relative.reference is None:
            detail = self.tr("No face chosen yet")
        return Thumbnail(
            f"{relative.title}\n{detail}",
            relative.name,
            relative.reference or relative.preview_digest,
            partial(load_relative_thumbnail, relative, self.session.files),
        )

    def _select_relative(self, index: int) -> None:
        self._index = index
        self.update_widgets()

    def _select_last_relative(self) -> None:
        self._select_relative(len(self.session.case.relatives) - 1)
        self.form.relationship_combo.setFocus()
