"""A grid of thumbnails of the subject, which the worker thread renders incrementally."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import override

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QGridLayout

from engine.faces.alignment import FRAME_PX
from engine.faces.subject import Subject
from engine.render_parameters import RenderParameters
from engine.rendering.framing import create_canvas
from gui.session.session import Session
from gui.widgets.session_widget import SessionWidget
from gui.widgets.tile import Tile
from gui.workers.context import WorkerContext
from gui.workers.images import convert_to_qimage
from gui.workers.task import Priority, Task

_WRAPPED_COLUMN_COUNT = 2
_THUMBNAIL_SIZE = (176, 200)
_THUMBNAIL_SCALE = 0.8  # Thumbnail pixels per pixel of the aligned frame.


@dataclass(frozen=True)
class TileSpec:
    parameters: RenderParameters | None
    """None disables the tile; used for an age that the model does not support."""
    caption: str
    on_click: Callable[[], object]
    is_selected: bool = False
    empty_reason: str = ""
    """Shown in place of the thumbnail if `parameters` is None."""


type TileGroup = tuple[str, list[TileSpec]]
"""A title and its tiles. A titled group fills one column, and an untitled one wraps in two."""


class TileGrid(SessionWidget):
    def __init__(
        self,
        session: Session,
        create_groups: Callable[[RenderParameters], list[TileGroup]],
    ) -> None:
        """`create_groups` receives the session's base parameters."""
        super().__init__(session)
        self._create_groups = create_groups
        self._layout = QGridLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(4)
        self.tiles: list[Tile] = []
        self._specs: list[TileSpec] = []
        self._group_shapes: list[tuple[str, int]] = []
        self._requested_subject: Subject | None = None
        self._requested_parameters: list[RenderParameters] = []
        self._thumbnails: dict[RenderParameters, QImage] = {}

    def is_complete(self) -> bool:
        """Return whether at least one thumbnail was requested and all have been rendered."""
        return 0 < len(self._thumbnails) == len(set(self._requested_parameters))

    def get_selected_tile(self) -> Tile | None:
        pairs = zip(self.tiles, self._specs, strict=True)
        return next((tile for tile, spec in pairs if spec.is_selected), None)

    @override
    def update_widgets(self) -> None:
        subject = self.session.subject
        base_parameters = self.session.state.resolved.base_parameters
        groups = self._create_groups(base_parameters) if subject and base_parameters else []
        group_shapes = [(title, len(specs)) for title, specs in groups]
        if group_shapes != self._group_shapes or subject is not self._requested_subject:
            self._group_shapes = group_shapes
            self._rebuild_tiles()
        self._specs = [
            replace(spec, caption=f"{spec.caption} {title}") if title else spec
            for title, specs in groups
            for spec in specs
        ]
        requested = [spec.parameters for spec in self._specs if spec.parameters]
        if (subject, requested) != (self._requested_subject, self._requested_parameters):
            self._request_thumbnails(subject, requested)
        self._update_tiles()

    def _request_thumbnails(
        self, subject: Subject | None, requested: list[RenderParameters]
    ) -> None:
        cache = self._thumbnails if subject is self._requested_subject else {}
        self._thumbnails = {key: cache[key] for key in requested if key in cache}
        self._requested_subject = subject
        self._requested_parameters = requested
        missing = [parameters for parameters in requested if parameters not in cache]
        # Submit even if nothing is missing, because that cancels the channel's previous task.
        task = Task(
            partial(_render_thumbnails, subject, missing),
            on_step=self._store_thumbnail,
            priority=Priority.TILES,
            channel=self,
        )
        self.session.worker.submit_task(task)

    def _rebuild_tiles(self) -> None:
        while item := self._layout.takeAt(0):
            if widget := item.widget():
                widget.hide()
                widget.deleteLater()
        self.tiles = []
        for group_index, (title, tile_count) in enumerate(self._group_shapes):
            for index in range(tile_count):
                tile = Tile(keeps_aspect_ratio=bool(title))
                row, column = (
                    (index, group_index) if title else divmod(index, _WRAPPED_COLUMN_COUNT)
                )
                tile.clicked.connect(partial(self._activate_tile, len(self.tiles)))
                self._layout.addWidget(tile, row, column)
                self.tiles.append(tile)

    def _activate_tile(self, index: int, *_: object) -> None:
        self._specs[index].on_click()

    def _store_thumbnail(self, result: tuple[RenderParameters, QImage]) -> None:
        parameters, thumbnail = result
        self._thumbnails[parameters] = thumbnail
        self._update_tiles()

    def _update_tiles(self) -> None:
        for tile, spec in zip(self.tiles, self._specs, strict=True):
            thumbnail = self._thumbnails.get(spec.parameters) if spec.parameters else None
            tile.show_image(thumbnail, spec.caption, is_selected=spec.is_selected)
            tile.set_empty_reason(spec.empty_reason)
            tile.setEnabled(spec.parameters is not None)


def _render_thumbnails(
    subject: Subject | None, requested: list[RenderParameters], context: WorkerContext
) -> Generator[tuple[RenderParameters, QImage]]:
    if not (subject and requested):
        return
    photo_to_thumbnail = subject.face.to_frame * _THUMBNAIL_SCALE
    frame_size = _THUMBNAIL_SCALE * FRAME_PX
    photo_to_thumbnail[:, 2] += [(length - frame_size) / 2 for length in _THUMBNAIL_SIZE]
    canvas = create_canvas(subject, photo_to_thumbnail, _THUMBNAIL_SIZE, blur_other_faces=True)
    # Consecutive parameters that differ only in `to_age` are rendered as one batch.
    for _, group in groupby(requested, key=lambda parameters: replace(parameters, to_age=1)):
        batch = list(group)
        ages = [parameters.to_age for parameters in batch]
        images = context.pipeline.render_ages(subject, batch[0], ages, canvas)
        yield from zip(batch, map(convert_to_qimage, images), strict=True)
