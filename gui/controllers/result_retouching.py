"""Edits of the result's retouching: shown live during a drag, and stored as one undo step."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF, QTimer

from engine.errors import UserError
from engine.faces.alignment import get_affine_scale
from engine.retouching.parameters import (
    FEATURE_LABELS,
    RESULT_RADIUS_RANGE,
    RESULT_TOOL_LABELS,
    Retouching,
)
from engine.retouching.strokes import Stroke, Tool, clamp_radius, round_points
from gui.session.previews import PreviewRenderer
from gui.session.session import Session
from gui.widgets.brush_items import StrokesItem
from gui.widgets.live_retouch_item import LiveRetouchItem
from gui.widgets.zoom_view import ZoomView

_PIXEL_CENTER = 0.5  # In the view's scene, pixel edges are at integers.


class ResultRetoucher(QObject):
    def __init__(self, session: Session, previews: PreviewRenderer, view: ZoomView) -> None:
        super().__init__(view)
        self._session = session
        self._previews = previews
        self._view = view
        self.live_item = LiveRetouchItem(view)
        self.strokes_item = StrokesItem()
        view.scene().addItem(self.strokes_item)
        self._shows_strokes = False
        self._stroke: Stroke | None = None
        self._uncommitted: Retouching | None = None
        self._live: Retouching | None = None
        """`_uncommitted`, which stays on screen after its commit until the preview has it."""
        # Mouse events that queue up during one frame are drawn together in the next.
        self._frame_timer = QTimer(self, singleShot=True, interval=0)
        self._frame_timer.timeout.connect(self._update_live_item)
        view.zoom_state.changed.connect(self._update_live_item)
        session.changed.connect(self._update_live_item)
        previews.changed.connect(self._update_live_item)
        previews.changed.connect(self._update_strokes_item)

    @property
    def retouching(self) -> Retouching:
        """The stored retouching of the current photo."""
        photo = self._session.state.photo
        return photo.retouching if photo else Retouching()

    def get_scene_radius_range(self) -> tuple[float, float]:
        result = self._previews.result
        scale = get_affine_scale(result.layers.to_frame) if result else 1
        return RESULT_RADIUS_RANGE[0] / scale, RESULT_RADIUS_RANGE[1] / scale

    def set_strokes_visible(self, is_visible: bool) -> None:
        self._shows_strokes = is_visible
        self._update_strokes_item()

    def extend_stroke(self, tool: Tool, strength: float, point: QPointF, radius: float) -> None:
        """Add `point` to the current stroke, or start one. It and `radius` are in the scene."""
        if not (result := self._previews.result):
            return
        layers = result.layers.update_features(self.retouching.features)
        points = round_points(layers.map_to_strokes(np.array([point.toTuple()]) - _PIXEL_CENTER))
        radius = clamp_radius(radius * get_affine_scale(layers.to_frame), RESULT_RADIUS_RANGE)
        try:
            if self._stroke:
                stroke = replace(self._stroke, points=self._stroke.points + points)
            else:
                stroke = Stroke(tool, points, radius, strength)
            self._show_edit(replace(self.retouching, strokes=(*self.retouching.strokes, stroke)))
            self._stroke = stroke
        except UserError as error:  # The stroke ends at the limit, and is kept.
            self._session.error_occurred.emit(str(error))

    def finish_stroke(self) -> None:
        stroke = self._stroke
        if stroke and (stroke.tool != "liquify" or stroke.length):
            self._commit_edit(self.tr("Brushed with {}").format(RESULT_TOOL_LABELS[stroke.tool]))
        else:
            self.cancel_edit()

    def preview_feature(self, name: str, value: float) -> None:
        features = replace(self.retouching.features, **{name: value})
        self._show_edit(replace(self.retouching, features=features))

    def set_feature(self, name: str, value: float) -> None:
        self.preview_feature(name, value)
        message = self.tr("Reshaped the {}").format(FEATURE_LABELS[name].title.lower())
        self._commit_edit(message, merge_key=message)

    def cancel_edit(self) -> None:
        self._stroke = self._uncommitted = None
        # An earlier stroke may be stored but not yet rendered.
        self._live = self._live and self.retouching
        self._update_live_item()

    def _show_edit(self, retouching: Retouching) -> None:
        self._live = self._uncommitted = retouching
        self._frame_timer.start()

    def _commit_edit(self, log_message: str, merge_key: object = None) -> None:
        retouching = self._uncommitted
        self._stroke = self._uncommitted = None
        self._session.update_photo(log_message, merge_key, retouching=retouching)

    def _update_live_item(self) -> None:
        self._frame_timer.stop()
        result = self._previews.result
        if not self._uncommitted and (
            self._live != self.retouching or (result and result.parameters.retouching == self._live)
        ):
            self._live = None
        if result is None:
            self.live_item.release_layers()
        elif self._live and self._view.isVisible():
            self.live_item.show_retouching(result.layers, self._live)
        else:
            self.live_item.hide()

    def _update_strokes_item(self) -> None:
        result = self._previews.result
        if not (self._shows_strokes and result):
            self.strokes_item.set_strokes((), QRectF())
            return
        layers = result.layers
        strokes = [
            replace(
                stroke,
                points=round_points(layers.map_to_image(np.array(stroke.points)) + _PIXEL_CENTER),
                radius=stroke.radius / get_affine_scale(layers.to_frame),
            )
            for stroke in result.parameters.retouching.strokes
        ]
        self.strokes_item.set_strokes(strokes, QRectF(result.image.rect()))
