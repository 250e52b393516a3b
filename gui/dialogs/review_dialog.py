"""A dialog that resolves a batch row's review: it selects the face, or confirms the ages."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QWidget

from engine.age_estimates import format_age
from engine.ages import parse_sex
from engine.batch.config import RowResult
from engine.batch.journal import Journal
from engine.cases.case import Photo
from engine.faces.face import Points, get_landmark_points
from engine.images.preprocessing import Preprocessing
from engine.io.hashing import hash_bytes
from gui.batch.column_texts import localize_message
from gui.dialogs.age_review_panel import AgeReviewPanel
from gui.widgets.aligned_view import AlignedView
from gui.widgets.error_bar import ErrorBar
from gui.widgets.face_editor import FaceEditor
from gui.widgets.factories import (
    STRETCH,
    create_button,
    create_column,
    create_combo,
    create_container,
    create_label,
    create_row,
    set_combo_items,
    set_optional_text,
)
from gui.workers.context import WorkerContext
from gui.workers.photo_loading import LoadedPhoto, load_photo, read_photo_bytes
from gui.workers.task import Task, create_single_step
from gui.workers.thread import WorkerThread

_SIDEBAR_WIDTH_PX = 300


class ReviewDialog(QDialog):
    """Is accepted once the decision has been recorded in the batch's journal."""

    def __init__(
        self, parent: QWidget, worker: WorkerThread, output_directory: Path, row_result: RowResult
    ) -> None:
        super().__init__(parent)
        row, review = row_result.row, row_result.review
        assert review
        self.setWindowTitle(self.tr("Line {}: {}").format(row.line_number, row.photo_path.name))
        self._worker = worker
        self._output_directory = output_directory
        self._review = review

        self.error_bar = ErrorBar()
        self.instruction_label = create_label(role="heading", wrap=True)
        self.editor = FaceEditor()
        self.editor.landmarks_changed.connect(self._update_instruction)
        self.editor.landmarks_committed.connect(self._set_landmarks)
        self.editor.error_occurred.connect(self.error_bar.show_message)
        self.face_combo = create_combo({}, self.tr("Face"))
        self.face_combo.setPlaceholderText(self.tr("Choose the person"))
        self.face_combo.activated.connect(self._select_face)
        self.mark_button = create_button(
            self.tr("Mark a face by hand"), self.editor.start_manual_marking
        )
        self.age_panel: AgeReviewPanel | None = None
        accept_text = self.tr("Use this face")
        if review.reason == "ages":
            accept_text = self.tr("Use these ages")
            self.age_panel = AgeReviewPanel(row, localize_message(row_result.message))
            self.age_panel.ages_changed.connect(self._update_accept_button)
        self.accept_button = create_button(accept_text, self._save_decision, role="primary")
        self._create_layout(row_result)
        self.resize(980, 600)

        self._show_photo(None)
        load_task = Task(
            create_single_step(partial(_load_photo_page, row.photo_path, review.page)),
            on_step=self._show_photo,
            on_failure=self.error_bar.show_message,
        )
        worker.submit_task(load_task)
        self.finished.connect(lambda: worker.cancel_task(load_task))
        self.finished.connect(self.deleteLater)

    def _create_layout(self, row_result: RowResult) -> None:
        if self.age_panel:
            controls: list[QWidget] = [self.age_panel]
        else:
            assert row_result.ages
            description = self.tr("The list says: {}, aged {}.").format(
                parse_sex(row_result.row.table_row.get_text("sex")),
                format_age(row_result.ages.from_age),
            )
            controls = [AlignedView(self.editor), create_label(description)]
        sidebar = create_column(
            *controls,
            self.face_combo,
            self.mark_button,
            STRETCH,
            create_row(create_button(self.tr("Cancel"), self.reject), self.accept_button),
        )
        body = create_row(
            self.editor, create_container(sidebar, _SIDEBAR_WIDTH_PX), grow=self.editor
        )
        self.setLayout(
            create_column(self.error_bar, self.instruction_label, body, grow=body, margin=10)
        )

    def _needs_face(self) -> bool:
        """Return whether to offer the face controls, which spares a row a second review."""
        photo = self.editor.loaded_photo
        return not self.age_panel or (photo is not None and len(photo.faces) != 1)

    def _update_instruction(self) -> None:
        instruction = self.editor.get_instruction() if self._needs_face() else ""
        set_optional_text(self.instruction_label, instruction)
        self._update_accept_button()

    def _update_accept_button(self) -> None:
        decision = self.age_panel.ages if self.age_panel else self.editor.get_face()
        self.accept_button.setEnabled(decision is not None)

    def _show_photo(
        self, loaded_photo: LoadedPhoto | None, landmarks: Points | None = None
    ) -> None:
        self.editor.show_photo(loaded_photo, landmarks)
        self._update_instruction()
        self.face_combo.setVisible(self._needs_face())
        self.mark_button.setVisible(self._needs_face())
        set_combo_items(self.face_combo, *self.editor.get_face_options())

    def _set_landmarks(self, landmarks: Points) -> None:
        self._show_photo(self.editor.loaded_photo, landmarks)

    def _select_face(self, index: int) -> None:
        if loaded_photo := self.editor.loaded_photo:
            self._set_landmarks(get_landmark_points(loaded_photo.faces[index]))

    def _save_decision(self) -> None:
        review = self._review
        face = self.editor.get_face()
        ages = self.age_panel.ages if self.age_panel else None

        def record_decision(_: WorkerContext) -> None:
            journal = Journal(self._output_directory)
            if face:
                journal.record_chosen_face(review.row_id, face, review.page)
            if ages:
                journal.record_confirmed_ages(review.row_id, review.job_key, ages)

        self.setEnabled(False)
        task = Task(
            create_single_step(record_decision),
            on_success=self.accept,
            on_failure=self._show_save_error,
            is_uninterruptible=True,
        )
        self._worker.submit_task(task)

    def _show_save_error(self, message: str) -> None:
        self.setEnabled(True)
        self.error_bar.show_message(message)


def _load_photo_page(path: Path, page: int, context: WorkerContext) -> LoadedPhoto:
    content = read_photo_bytes(path)
    photo = Photo(
        file_digest=hash_bytes(content), name=path.name, preprocessing=Preprocessing(page)
    )
    return load_photo(context, photo, content)
