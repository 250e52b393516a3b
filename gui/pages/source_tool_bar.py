"""The Photo tab's tools that retouch the source: crop, heal and blur."""

from dataclasses import replace
from typing import Literal, override

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QHideEvent

from engine.cases.photo_geometry import crop_photo
from engine.errors import UserError
from engine.faces.alignment import invert_affine, transform_points
from engine.retouching.source_parameters import (
    SOURCE_RADIUS_RANGES,
    SOURCE_TOOL_LABELS,
    CropBox,
    SourceRetouching,
)
from engine.retouching.strokes import Stroke, clamp_radius, round_points
from gui.session.session import Session
from gui.widgets.brush_items import StrokesItem
from gui.widgets.crop_tool import CropTool
from gui.widgets.face_editor import FaceEditor, get_photo_rect
from gui.widgets.factories import STRETCH, create_button, create_row
from gui.widgets.session_widget import SessionWidget
from gui.widgets.tool_controls import ToolControls, ToolSettings

type _SourceTool = Literal["crop", "heal", "blur"]

_SLIDER_WIDTH_PX = 130


class SourceToolBar(SessionWidget):
    def __init__(self, session: Session, editor: FaceEditor) -> None:
        super().__init__(session)
        self._editor = editor
        self._stroke: Stroke | None = None
        """The stroke in progress, in pixels of the decoded photo."""
        self.strokes_item = StrokesItem()
        editor.scene().addItem(self.strokes_item)
        self.tools = ToolControls(editor, self, self._create_tool_settings())
        self.tools.tool_changed.connect(self._apply_tool)
        self.tools.brush.point_added.connect(self._extend_stroke)
        self.tools.brush.stroke_finished.connect(self._finish_stroke)
        self.tools.brush.stroke_canceled.connect(lambda: self._show_stroke(None))
        self.tools.show_checkbox.toggled.connect(self.update_if_visible)
        self.tools.size_slider.setFixedWidth(_SLIDER_WIDTH_PX)
        self.crop_tool = CropTool(editor)
        self.crop_tool.accepted.connect(self._apply_crop)
        self.crop_tool.dismissed.connect(lambda: self.tools.select_tool(None))
        self.apply_crop_button = create_button(self.tr("Apply crop"), self._apply_crop)
        self.remove_crop_button = create_button(
            self.tr("Remove crop"), lambda: self._set_crop(None), role="link"
        )
        self.clear_button = create_button(
            self.tr("Clear strokes"), self._clear_strokes, role="link"
        )
        self.setLayout(
            create_row(
                create_row(*self.tools.buttons.values(), spacing=2),
                self.tools.size_slider,
                self.apply_crop_button,
                STRETCH,
                self.tools.show_checkbox,
                self.clear_button,
                self.remove_crop_button,
                spacing=12,
            )
        )

    @override
    def update_widgets(self) -> None:
        retouching = self._get_retouching()
        self.setEnabled(retouching is not None)
        if retouching is None:
            self.tools.select_tool(None)
        is_cropping = self.tools.tool == "crop"
        self.apply_crop_button.setVisible(is_cropping)
        self.tools.size_slider.setVisible(not is_cropping)
        self.clear_button.setEnabled(bool(retouching and retouching.strokes))
        self.remove_crop_button.setEnabled(bool(retouching and retouching.crop))
        loaded_photo = self._editor.loaded_photo
        self.crop_tool.set_bounds(
            get_photo_rect(loaded_photo) if loaded_photo and is_cropping else None
        )
        self._show_stroke(self._stroke)

    @override
    def hideEvent(self, event: QHideEvent) -> None:
        self.tools.select_tool(None)

    def _create_tool_settings(self) -> dict[_SourceTool, ToolSettings]:
        crop_hint = self.tr("Drag round the part to keep, or drag its edges. Then press Enter.")
        heal_hint = self.tr("Paint over a scratch, a crease or dust, but not a real mole or scar.")
        blur_hint = self.tr("Paint over all of a bystander's face, or of anything else to hide.")
        return {
            "crop": ToolSettings(self.tr("Crop"), "crop", crop_hint, None),
            "heal": ToolSettings(self.tr(SOURCE_TOOL_LABELS["heal"]), "bandage", heal_hint, 10),
            "blur": ToolSettings(self.tr(SOURCE_TOOL_LABELS["blur"]), "blur", blur_hint, 50),
        }

    def _get_retouching(self) -> SourceRetouching | None:
        """Return the stored retouching, which the editor may not show yet. None: no photo."""
        loaded_photo, photo = self._editor.loaded_photo, self.session.state.photo
        if not (loaded_photo and photo):
            return None
        return photo.preprocessing.retouching or SourceRetouching(loaded_photo.source.size)

    def _apply_tool(self) -> None:
        tool = self.tools.tool
        self._editor.set_editable(tool is None)
        if tool and tool != "crop":
            self.tools.brush.radius_range = SOURCE_RADIUS_RANGES[tool]
        self.session.photo_decoder.is_brushing = tool in SOURCE_TOOL_LABELS
        self.session.changed.emit()

    def _extend_stroke(self, point: QPointF, radius: float) -> None:
        tool, loaded_photo = self.tools.tool, self._editor.loaded_photo
        retouching = self._get_retouching()
        if not (tool and tool != "crop" and loaded_photo and retouching):
            return
        to_source = invert_affine(loaded_photo.source_to_pixels)
        points = round_points(transform_points(to_source, np.array([point.toTuple()])))
        try:
            if self._stroke:
                stroke = replace(self._stroke, points=self._stroke.points + points)
            else:
                stroke = Stroke(tool, points, clamp_radius(radius, SOURCE_RADIUS_RANGES[tool]))
            retouching.add_stroke(stroke)
            self._show_stroke(stroke)
        except UserError as error:  # The stroke ends at the limit, and is kept.
            self.session.error_occurred.emit(str(error))

    def _show_stroke(self, stroke: Stroke | None) -> None:
        """Mark `stroke`, and the stored ones that are to be shown or are not yet applied."""
        self._stroke = stroke
        loaded_photo, retouching = self._editor.loaded_photo, self._get_retouching()
        if not (loaded_photo and retouching):
            self.strokes_item.set_strokes((), QRectF())
            return
        applied_count = 0 if self.tools.show_checkbox.isChecked() else len(loaded_photo.strokes)
        strokes = [
            each.transform(loaded_photo.source_to_pixels, SOURCE_RADIUS_RANGES[each.tool])
            for each in (*retouching.strokes[applied_count:], stroke)
            if each
        ]
        self.strokes_item.set_strokes(strokes, get_photo_rect(loaded_photo))

    def _finish_stroke(self) -> None:
        stroke, self._stroke = self._stroke, None
        if stroke and (retouching := self._get_retouching()):
            message = self.tr("Brushed with {}").format(SOURCE_TOOL_LABELS[stroke.tool])
            self._store_retouching(message, retouching.add_stroke(stroke))

    def _clear_strokes(self) -> None:
        if retouching := self._get_retouching():
            message = self.tr("Cleared the photo's strokes")
            self._store_retouching(message, replace(retouching, strokes=()))

    def _store_retouching(self, log_message: str, retouching: SourceRetouching) -> None:
        if photo := self.session.state.photo:
            preprocessing = photo.preprocessing.replace_retouching(retouching)
            self.session.update_photo(log_message, preprocessing=preprocessing)

    def _apply_crop(self) -> None:
        if loaded_photo := self._editor.loaded_photo:
            rect = self.crop_tool.selection
            corners = np.array([rect.topLeft().toTuple(), rect.bottomRight().toTuple()])
            corners = transform_points(invert_affine(loaded_photo.source_to_pixels), corners)
            # Pixel centers are at integers, so pixel edges are at halves.
            edges = np.sort(corners + 0.5, axis=0).round().astype(int)
            left, top, right, bottom = edges.ravel().tolist()
            self._set_crop((left, top, right, bottom))

    def _set_crop(self, box: CropBox | None) -> None:
        loaded_photo, photo = self._editor.loaded_photo, self.session.state.photo
        if not (loaded_photo and photo):
            return
        try:
            cropped = crop_photo(photo, loaded_photo.source.size, box)
        except UserError as error:
            self.session.error_occurred.emit(str(error))
            return
        self.tools.select_tool(None)
        self.session.update_photo(
            self.tr("Cropped") if box else self.tr("Removed the crop"),
            preprocessing=cropped.preprocessing,
            landmarks=cropped.landmarks,
        )
