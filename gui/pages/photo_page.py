"""The Photo tab: face selection, landmark editing and preprocessing."""

from dataclasses import replace
from typing import override

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QSpinBox

from engine.cases.photo_geometry import transfer_retouching
from engine.faces.alignment import FRAME_PX
from engine.faces.face import Points, get_landmark_points
from engine.retouching.parameters import Retouching
from gui.pages.source_tool_bar import SourceToolBar
from gui.session.session import Session
from gui.widgets.aligned_view import AlignedView
from gui.widgets.face_editor import FaceEditor
from gui.widgets.factories import (
    STRETCH,
    create_button,
    create_column,
    create_combo,
    create_container,
    create_form,
    create_label,
    create_row,
    set_combo_items,
)
from gui.widgets.session_widget import SessionWidget
from gui.workers.photo_loading import get_photo_key


class PhotoPage(SessionWidget):
    result_requested = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.editor = FaceEditor()
        self.instruction_label = create_label(role="heading", wrap=True)
        self.editor.landmarks_committed.connect(self._set_landmarks)
        self.editor.error_occurred.connect(session.error_occurred)
        self.tool_bar = SourceToolBar(session, self.editor)
        self.editor.landmarks_changed.connect(self._update_instruction)
        self.face_combo = create_combo({})
        self.face_combo.setPlaceholderText(self.tr("Choose the person"))
        self.face_combo.activated.connect(self._select_face)
        self.page_spin_box = QSpinBox(minimum=1)
        self.page_spin_box.setKeyboardTracking(False)
        self.page_spin_box.valueChanged.connect(self._select_page)
        self.fading_checkbox = QCheckBox(self.tr("Correct a faded print"))
        self.fading_checkbox.setToolTip(self.tr("The file itself never changes"))
        self.fading_checkbox.clicked.connect(self._set_fading_correction)
        self.rotate_left_button = create_button(
            self.tr("Turn left"), lambda: self._rotate_photo(is_clockwise=False)
        )
        self.rotate_right_button = create_button(
            self.tr("Turn right"), lambda: self._rotate_photo(is_clockwise=True)
        )
        self.manual_marking_button = create_button(
            self.tr("Mark a face by hand"), self._start_manual_marking
        )
        self.result_button = create_button(
            self.tr("See the result"), self.result_requested.emit, role="primary"
        )
        self._form = create_form(
            {self.tr("Fa&ce"): self.face_combo, self.tr("&Page"): self.page_spin_box}
        )
        self._create_layout()

    def _create_layout(self) -> None:
        side_column = create_column(
            create_label(self.tr("What the model sees"), "heading"),
            AlignedView(self.editor),
            self._form,
            create_row(self.rotate_left_button, self.rotate_right_button),
            self.manual_marking_button,
            self.fading_checkbox,
            STRETCH,
            self.result_button,
        )
        editor_column = create_column(
            self.instruction_label, self.editor, self.tool_bar, grow=self.editor
        )
        side_panel = create_container(side_column, FRAME_PX)
        self.setLayout(create_row(editor_column, side_panel, grow=editor_column, margin=8))

    @override
    def update_widgets(self) -> None:
        loaded_photo = self.session.photo_decoder.loaded_photo
        photo = self.session.state.photo
        if self.session.photo_decoder.previous_photo and self.editor.loaded_photo:
            return  # The editor keeps its photo and its zoom until the new retouching is ready.
        self.editor.show_photo(loaded_photo, photo.landmarks if photo else None)
        self.tool_bar.update_widgets()
        self.result_button.setEnabled(self.session.subject is not None)
        if not (loaded_photo and photo):
            return
        set_combo_items(self.face_combo, *self.editor.get_face_options())
        self._form.setRowVisible(self.face_combo, bool(loaded_photo.faces))
        self._form.setRowVisible(self.page_spin_box, loaded_photo.page_count > 1)
        with QSignalBlocker(self.page_spin_box):
            self.page_spin_box.setMaximum(loaded_photo.page_count)
            self.page_spin_box.setValue(photo.preprocessing.page)
        self.fading_checkbox.setChecked(photo.preprocessing.correct_fading)

    def _update_instruction(self) -> None:
        settings = self.tool_bar.tools.settings
        self.instruction_label.setText(settings.hint if settings else self.editor.get_instruction())

    def _start_manual_marking(self) -> None:
        self.tool_bar.tools.select_tool(None)
        self.editor.start_manual_marking()

    def _set_landmarks(self, landmarks: Points) -> None:
        photo, loaded_photo = self.session.state.photo, self.editor.loaded_photo
        # While a crop is pending, the editor's coordinates are those of the earlier one.
        if photo and loaded_photo and loaded_photo.has_pixel_grid(get_photo_key(photo)):
            moved_photo = photo.copy_with(landmarks=landmarks)
            self.session.update_photo(
                self.tr("Placed the face"),
                landmarks=landmarks,
                retouching=transfer_retouching(photo.retouching, photo, moved_photo),
            )

    def _select_face(self, index: int) -> None:
        if loaded_photo := self.session.photo_decoder.loaded_photo:
            self._set_landmarks(get_landmark_points(loaded_photo.faces[index]))

    def _select_page(self, page_number: int) -> None:
        if photo := self.session.state.photo:
            self.session.update_photo(
                self.tr("Chose page {}").format(page_number),
                preprocessing=replace(photo.preprocessing, page=page_number, retouching=None),
                landmarks=None,
                retouching=Retouching(),
            )

    def _set_fading_correction(self, is_enabled: bool) -> None:
        if photo := self.session.state.photo:
            self.session.update_photo(
                self.tr("Corrected fading") if is_enabled else self.tr("Took back the correction"),
                preprocessing=replace(photo.preprocessing, correct_fading=is_enabled),
            )

    def _rotate_photo(self, *, is_clockwise: bool) -> None:
        """Rotate the photo and its landmarks by 90 degrees."""
        loaded_photo = self.session.photo_decoder.loaded_photo
        photo = self.session.state.photo
        if not (loaded_photo and photo):
            return
        height, width = loaded_photo.pixels.shape[:2]
        landmarks = photo.landmarks and [
            (height - 1 - y, x) if is_clockwise else (y, width - 1 - x) for x, y in photo.landmarks
        ]
        quarter_turns = (photo.preprocessing.quarter_turns + (1 if is_clockwise else -1)) % 4
        self.session.update_photo(
            self.tr("Turned"),
            preprocessing=replace(photo.preprocessing, quarter_turns=quarter_turns),
            landmarks=landmarks,
        )
