"""The grid of templates: none, the case's own files, its relatives, and the unit's library."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import override

from PySide6.QtCore import QPoint, QSize, Qt, QTimer
from PySide6.QtGui import QImage, QMouseEvent

from engine.cases.relatives import Relative
from engine.faces.face import Face
from engine.faces.reference import FaceReference
from engine.templates.library import LibraryEntry
from engine.templates.parameters import Template
from engine.templates.warnings import get_pose_difference_degrees, get_template_warnings
from gui.controllers.relatives import RelativeController
from gui.controllers.templates import TemplateController
from gui.session.session import Session
from gui.widgets.thumbnail_list import Thumbnail, ThumbnailList
from gui.workers.face_thumbnails import (
    create_subject_thumbnail,
    load_face_thumbnail,
    load_relative_thumbnail,
)

_ICON_SIDE_PX = 84
_CELL_SIZE = QSize(93, 112)
_PREFERRED_HEIGHT_PX = 346  # Three rows.
_MAX_CACHED_ASSESSMENTS = 1024


@dataclass(frozen=True)
class _Option:
    thumbnail: Thumbnail
    reference: FaceReference | None
    select: Callable[[], object]
    entry: LibraryEntry | None = None


class TemplatePicker(ThumbnailList):
    def __init__(self, session: Session, controller: TemplateController) -> None:
        super().__init__(session.worker, self.tr("Templates"), _ICON_SIDE_PX)
        self._session = session
        self._controller = controller
        self._relative_controller = RelativeController(session, self)
        self._options: list[_Option] = []
        self._case_token = session.case_token
        self._file_references: list[FaceReference] = []
        """Templates that the user opened from files. They stay listed after being deselected."""
        self.set_grid_layout(_CELL_SIZE)
        self.setMinimumHeight(_CELL_SIZE.height() + 10)
        self.currentRowChanged.connect(self._select_option)

    def get_current_entry(self) -> LibraryEntry | None:
        return self._options[self.currentRow()].entry if self._options else None

    def get_entry_at(self, position: QPoint) -> LibraryEntry | None:
        index = self.indexAt(position)
        return self._options[index.row()].entry if index.isValid() else None

    @override
    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width(), _PREFERRED_HEIGHT_PX)

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:  # A context menu must not apply an item.
            super().mousePressEvent(event)

    def update_options(self) -> None:
        session = self._session
        template = session.controls.template
        relatives = session.case.relatives
        listed_options = [
            *(self._create_relative_option(*item) for item in enumerate(relatives)),
            *map(self._create_entry_option, sorted(self._controller.entries, key=self._rank_entry)),
        ]
        self._update_file_references([option.reference for option in listed_options])
        previous = self._options[self.currentRow()] if self._options else None
        self._options = [
            self._create_photo_option(),
            *map(self._create_file_option, self._file_references),
            *listed_options,
        ]
        selected_index = 0
        if template:
            indices = [
                index
                for index, option in enumerate(self._options)
                if option.reference == template.reference
            ]
            # A face can be both a relative and a library entry. The clicked option stays selected.
            was_entry = previous is not None and previous.entry is not None
            selected_index = indices[-1 if was_entry else 0]
        self.set_thumbnails(list(map(self._add_warnings, self._options)), selected_index)

    def _update_file_references(self, listed_references: list[FaceReference | None]) -> None:
        session = self._session
        references = self._file_references if self._case_token is session.case_token else []
        self._case_token = session.case_token
        if template := session.controls.template:
            references = [*references, template.reference]
        self._file_references = [
            reference
            for reference in dict.fromkeys(references)
            if reference not in listed_references
        ]

    def _select_option(self, index: int) -> None:
        if index >= 0:
            self._options[index].select()

    def _create_photo_option(self) -> _Option:
        subject = self._session.subject
        thumbnail = Thumbnail(
            self.tr("None"),
            self.tr("Keep the hair and clothes of the photo"),
            subject,
            lambda: create_subject_thumbnail(subject) if subject else QImage(),
        )
        return _Option(thumbnail, None, partial(self._controller.select_template, None))

    def _create_file_option(self, reference: FaceReference) -> _Option:
        load_image = partial(load_face_thumbnail, reference, self._session.files)
        tooltip = self.tr("In this case only: {}").format(reference.name)
        thumbnail = Thumbnail(reference.name, tooltip, reference, load_image)
        return _Option(thumbnail, reference, partial(self._controller.select_template, reference))

    def _create_relative_option(self, index: int, relative: Relative) -> _Option:
        def select_relative() -> None:
            if relative.reference:
                self._controller.select_template(relative.reference)
            else:
                self._relative_controller.prompt_face(index, self._controller.select_template)
                # The selection is restored, since the prompt may be canceled.
                QTimer.singleShot(0, self, self.update_options)

        thumbnail = Thumbnail(
            relative.title,
            self.tr("Relative: {}").format(relative.title),
            relative.reference or relative.preview_digest,
            partial(load_relative_thumbnail, relative, self._session.files),
        )
        return _Option(thumbnail, relative.reference, select_relative)

    def _create_entry_option(self, entry: LibraryEntry) -> _Option:
        tooltip = self.tr("Library: {}").format(entry.name)
        load_image = partial(QImage, str(entry.thumbnail_path))
        thumbnail = Thumbnail(entry.name, tooltip, entry.reference, load_image)
        select = partial(self._controller.select_entry, entry)
        return _Option(thumbnail, entry.reference, select, entry)

    def _rank_entry(self, entry: LibraryEntry) -> float:
        subject = self._session.subject
        return _assess_template(subject.face, entry.reference)[0] if subject else 0

    def _add_warnings(self, option: _Option) -> Thumbnail:
        thumbnail = option.thumbnail
        subject = self._session.subject
        if not (subject and option.reference):
            return thumbnail
        _, warnings = _assess_template(subject.face, option.reference)
        tooltip = "\n".join([thumbnail.tooltip, *warnings])
        return replace(thumbnail, tooltip=tooltip)


@lru_cache(_MAX_CACHED_ASSESSMENTS)
def _assess_template(face: Face, reference: FaceReference) -> tuple[float, list[str]]:
    """Return the pose difference in degrees and the warnings, with the better mirroring."""
    templates = (Template(reference, is_mirrored) for is_mirrored in (False, True))
    template = min(templates, key=partial(get_pose_difference_degrees, face))
    return get_pose_difference_degrees(face, template), get_template_warnings(face, template)
