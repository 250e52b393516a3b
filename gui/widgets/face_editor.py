"""A photo view in which the user selects a detected face, or places and moves its landmarks."""

import math
from typing import override

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QGraphicsItem

from engine.arrays import FloatArray
from engine.errors import UserError
from engine.faces.face import Face, Points, create_validated_face, get_landmark_points
from gui.theme import ACCENT_COLOR
from gui.widgets.face_items import FaceBoxItem, LandmarkItem
from gui.widgets.zoom_view import ARROW_KEY_DIRECTIONS, ZoomView
from gui.workers.photo_loading import LoadedPhoto

# Offsets from the center of the face, in units of the distance between the eyes.
_DEFAULT_LANDMARKS = ((-0.5, -0.5), (0.5, -0.5), (0, 0.08), (-0.42, 0.59), (0.42, 0.59))
_LANDMARK_COUNT = len(_DEFAULT_LANDMARKS)
_LANDMARK_KEYS = ("1", "2", "3", "4", "5")
_CLICK_TOLERANCE_PX = 9
_KEY_STEP_PX = 2


class FaceEditor(ZoomView):
    """Scene coordinates are full-resolution photo pixels, with pixel centers at integers."""

    landmarks_committed = Signal(object)
    """Emitted with five valid landmarks when an edit ends."""
    landmarks_changed = Signal()
    """Emitted on every change of `landmarks`, during a drag too."""
    error_occurred = Signal(str)

    def __init__(self) -> None:
        super().__init__(self.tr("The photo, with its faces numbered"))
        self.setToolTip(self.tr("Scroll to zoom. Keys 1 to 5 pick a point, and arrows move it."))
        self.loaded_photo: LoadedPhoto | None = None
        self.landmarks: list[tuple[float, float]] = []
        """Has fewer than five points during manual marking."""
        self.is_marking = False
        self._is_editable = True
        self._committed_landmarks: Points | None = None
        self._keyboard_landmark_index: int | None = None
        self._press_position: QPointF | None = None
        self._face_items: list[FaceBoxItem] = []
        self._landmark_items = [LandmarkItem() for _ in range(_LANDMARK_COUNT)]
        for item in self._landmark_items:
            self.scene().addItem(item)
        self._update_overlay()

    def show_photo(self, loaded_photo: LoadedPhoto | None, landmarks: Points | None) -> None:
        """Show a photo and its stored landmarks. Unchanged arguments keep an edit in progress."""
        previous = self.loaded_photo
        is_new_photo = loaded_photo is not previous
        if is_new_photo:
            self.loaded_photo = loaded_photo
            self._create_face_items()
            has_other_strokes = (
                loaded_photo
                and previous
                and loaded_photo.key != previous.key
                and previous.has_pixel_grid(loaded_photo.key)
            )
            if not has_other_strokes:
                self.zoom_state.set_zoom()
        preview = loaded_photo.preview if loaded_photo else None
        self.set_image(preview, hint=self.tr("Reading the photo…"))
        if is_new_photo or landmarks != self._committed_landmarks:
            self._committed_landmarks = landmarks
            self._revert_landmarks()

    def set_editable(self, is_editable: bool) -> None:
        """Hide the faces and landmarks and ignore their edits, unless `is_editable`."""
        self._is_editable = is_editable
        self._revert_landmarks()

    def start_manual_marking(self) -> None:
        self.landmarks = []
        self.is_marking = True
        self.setFocus()
        self._notify_landmarks_changed()

    def get_face(self) -> Face | None:
        """Return the face that `landmarks` define, or None if they are incomplete or invalid."""
        try:
            return create_validated_face(self.landmarks)
        except UserError:
            return None

    def get_face_options(self) -> tuple[dict[str, str], str | None]:
        """Return combo box items for the detected faces, and the key of the selected one."""
        faces = {str(index): item.face for index, item in enumerate(self._face_items)}
        labels = {key: self.tr("Face {}").format(int(key) + 1) for key in faces}
        selected_key = next((key for key, face in faces.items() if self._is_selected(face)), None)
        return labels, selected_key

    def get_instruction(self) -> str:
        """Return the text that tells the user what to do next."""
        if not self.loaded_photo:
            return ""
        face_count = len(self.loaded_photo.faces)
        if self.is_marking:
            instructions = (
                self.tr("Click the eye on the picture's left."),
                self.tr("Click the other eye."),
                self.tr("Click the tip of the nose."),
                self.tr("Click the mouth's corner on the picture's left."),
                self.tr("Click the mouth's other corner."),
            )
            prefix = "" if face_count else self.tr("No face was found, so mark it by hand. ")
            return prefix + instructions[len(self.landmarks)]
        if not self.landmarks:
            return self.tr("This photo shows {} faces. Click the person.").format(face_count)
        return self.tr(
            "If a point is off an eye, the nose or a corner of the mouth, drag it there."
        )

    def map_to_view(self, points: FloatArray) -> list[QPointF]:
        """Return the viewport positions of `points`, shape (N, 2), in photo pixels."""
        transform = self.viewportTransform()
        return [transform.map(QPointF(x, y)) for x, y in points.tolist()]

    def map_to_photo(self, position: QPointF) -> tuple[float, float]:
        """Return the photo coordinates of a viewport `position`, rounded to 0.01 px."""
        return _round_point(self._map_to_scene(position))

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press_position = event.position()
        # Hit areas overlap on a small face, and the scene gives the press to the topmost item.
        point = self.map_to_photo(event.position())
        for item, landmark in zip(self._landmark_items, self.landmarks, strict=False):
            item.setZValue(1 + 1 / (1 + math.dist(point, landmark)))
        super().mousePressEvent(event)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        item = self.scene().mouseGrabberItem()
        if isinstance(item, LandmarkItem):
            self.landmarks[self._landmark_items.index(item)] = _round_point(item.pos())
            self._notify_landmarks_changed()

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        was_dragging_landmark = isinstance(self.scene().mouseGrabberItem(), LandmarkItem)
        super().mouseReleaseEvent(event)
        press_position = self._press_position
        self._press_position = None
        if was_dragging_landmark:
            self._commit_landmarks()
        elif self._is_editable and self.loaded_photo and press_position is not None:
            if (event.position() - press_position).manhattanLength() > _CLICK_TOLERANCE_PX:
                return
            point = self.map_to_photo(event.position())
            if self.is_marking:
                self._add_landmark(point)
            else:
                self._select_face_at(point)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        index = self._keyboard_landmark_index
        if not self._is_editable:
            super().keyPressEvent(event)
        elif self.loaded_photo and event.text() in _LANDMARK_KEYS:
            self._keyboard_landmark_index = _LANDMARK_KEYS.index(event.text())
            if len(self.landmarks) < _LANDMARK_COUNT:
                self._place_default_landmarks()
            self._update_overlay()
        elif event.key() in ARROW_KEY_DIRECTIONS and index is not None and self.get_face():
            step = ARROW_KEY_DIRECTIONS[event.key()] * (_KEY_STEP_PX / self.transform().m11())
            self.landmarks[index] = _round_point(QPointF(*self.landmarks[index]) + step)
            self._commit_landmarks()
        elif event.key() == Qt.Key.Key_Escape and (index is not None or self._committed_landmarks):
            self._keyboard_landmark_index = None
            self._revert_landmarks()
        else:
            super().keyPressEvent(event)

    @override
    def _get_image_scene_rect(self) -> QRectF:
        return get_photo_rect(self.loaded_photo) if self.loaded_photo else QRectF()

    @override
    def _update_overlay(self) -> None:
        viewport_origin = self._map_to_scene(QPointF())
        for face_item in self._face_items:
            face_item.setVisible(self._is_editable)
            face_item.set_highlighted(self._is_selected(face_item.face))
            face_item.update_badge_position(viewport_origin, self.transform().m11())
        for index, item in enumerate(self._landmark_items):
            has_point = self.image is not None and index < len(self.landmarks)
            item.setVisible(self._is_editable and has_point)
            item.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIsMovable, not self.is_marking)
            is_keyboard_target = index == self._keyboard_landmark_index
            item.setBrush(Qt.GlobalColor.yellow if is_keyboard_target else ACCENT_COLOR)
            if item.isVisible():
                item.setPos(*self.landmarks[index])

    def _create_face_items(self) -> None:
        for item in self._face_items:
            self.scene().removeItem(item)
        faces = self.loaded_photo.faces if self.loaded_photo else ()
        self._face_items = [FaceBoxItem(face, number) for number, face in enumerate(faces, 1)]
        for item in self._face_items:
            self.scene().addItem(item)

    def _is_selected(self, face: Face) -> bool:
        edited_face = self.get_face()
        return edited_face is not None and edited_face.overlaps(face)

    def _select_face_at(self, point: tuple[float, float]) -> None:
        """Of the faces whose boxes contain `point`, select the one with the nearest center."""
        faces = [
            item.face
            for item in self._face_items
            if item.polygon().containsPoint(QPointF(*point), Qt.FillRule.OddEvenFill)
        ]
        nearest_face = min(faces, key=lambda face: math.dist(face.center, point), default=None)
        if nearest_face and not self._is_selected(nearest_face):
            self.landmarks_committed.emit(get_landmark_points(nearest_face))

    def _add_landmark(self, point: tuple[float, float]) -> None:
        self.landmarks.append(point)
        if len(self.landmarks) == _LANDMARK_COUNT:
            self._commit_landmarks()
        else:
            self._notify_landmarks_changed()

    def _place_default_landmarks(self) -> None:
        """Put a face at the center of the view, so that marking needs no mouse."""
        center = self.get_image_area().center()
        eye_distance_px = self.viewport().height() / 5
        self.landmarks = [
            self.map_to_photo(center + QPointF(x, y) * eye_distance_px)
            for x, y in _DEFAULT_LANDMARKS
        ]
        self._commit_landmarks()

    def _commit_landmarks(self) -> None:
        try:
            create_validated_face(self.landmarks)
        except UserError as error:
            self.error_occurred.emit(str(error))
            self._revert_landmarks()
            return
        self.is_marking = False
        self._notify_landmarks_changed()
        self.landmarks_committed.emit(tuple(self.landmarks))

    def _revert_landmarks(self) -> None:
        """Discard the edit in progress. Manual marking restarts if there is no face to select."""
        self.landmarks = list(self._committed_landmarks or ())
        self.is_marking = bool(self.loaded_photo and not self._face_items and not self.landmarks)
        self._notify_landmarks_changed()

    def _notify_landmarks_changed(self) -> None:
        self._update_overlay()
        self.landmarks_changed.emit()


def get_photo_rect(loaded_photo: LoadedPhoto) -> QRectF:
    """Return the photo's bounds in landmark coordinates, where pixel centers are integers."""
    height, width = loaded_photo.pixels.shape[:2]
    return QRectF(-0.5, -0.5, width, height)


def _round_point(point: QPointF) -> tuple[float, float]:
    return round(point.x(), 2), round(point.y(), 2)
