"""A dialog in which the user selects or marks one face in a relative's or a template's photo."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QWidget

from engine.faces.face import Points, get_landmark_points
from engine.faces.reference import FaceReference
from gui.widgets.error_bar import ErrorBar
from gui.widgets.face_editor import FaceEditor
from gui.widgets.factories import (
    STRETCH,
    create_button,
    create_column,
    create_combo,
    create_label,
    create_row,
    set_combo_items,
)
from gui.workers.imported_photo import ImportedPhoto

type ReferenceCallback = Callable[[FaceReference], object]


class FaceDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        imported: ImportedPhoto,
        landmarks: Points | None,
        on_accept: ReferenceCallback,
    ) -> None:
        """`landmarks` is the initial selection."""
        super().__init__(parent)
        self.setWindowTitle(self.tr("Choose the face in {}").format(imported.photo.name))
        self._imported = imported
        self.error_bar = ErrorBar()
        self.instruction_label = create_label(role="heading", wrap=True)
        self.editor = FaceEditor()
        self.face_combo = create_combo({}, self.tr("Face"))
        self.face_combo.setPlaceholderText(self.tr("Choose a face"))
        self.face_combo.setMinimumContentsLength(14)
        self.mark_button = create_button(
            self.tr("Mark a face by hand"), self.editor.start_manual_marking
        )
        self.accept_button = create_button(self.tr("Use this face"), self.accept, role="primary")
        cancel_button = create_button(self.tr("Cancel"), self.reject)
        footer = create_row(
            self.face_combo, self.mark_button, STRETCH, cancel_button, self.accept_button
        )
        rows = self.error_bar, self.instruction_label, self.editor, footer
        self.setLayout(create_column(*rows, grow=self.editor, margin=10))
        self.resize(860, 600)

        faces = imported.loaded_photo.faces
        self.face_combo.setVisible(len(faces) > 1)
        self.face_combo.activated.connect(
            lambda index: self._set_landmarks(get_landmark_points(faces[index]))
        )
        self.editor.landmarks_changed.connect(self._update_widgets)
        self.editor.landmarks_committed.connect(self._set_landmarks)
        self.editor.error_occurred.connect(self.error_bar.show_message)
        self.accepted.connect(
            lambda: on_accept(imported.create_reference(tuple(self.editor.landmarks)))
        )
        self.finished.connect(self.deleteLater)
        self._set_landmarks(landmarks)

    def _set_landmarks(self, landmarks: Points | None) -> None:
        self.editor.show_photo(self._imported.loaded_photo, landmarks)
        self._update_widgets()

    def _update_widgets(self) -> None:
        self.instruction_label.setText(self.editor.get_instruction())
        self.accept_button.setEnabled(self.editor.get_face() is not None)
        set_combo_items(self.face_combo, *self.editor.get_face_options())


def resolve_reference(
    parent: QWidget, imported: ImportedPhoto, on_resolved: ReferenceCallback
) -> None:
    """Call `on_resolved` with the only face in `imported`, or else with the user's selection."""
    if landmarks := imported.get_single_face_landmarks():
        on_resolved(imported.create_reference(landmarks))
    else:
        FaceDialog(parent, imported, None, on_resolved).open()
