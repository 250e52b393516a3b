"""The inspector's panel for retouching the result: brushes, and sliders for the features."""

from dataclasses import replace
from functools import partial
from typing import override

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy

from engine.retouching.parameters import (
    FEATURE_LABELS,
    FEATURE_RANGE,
    RESULT_TOOL_LABELS,
    FeatureShapes,
    describe_feature,
)
from engine.retouching.strokes import Tool
from gui.controllers.result_retouching import ResultRetoucher
from gui.session.previews import PreviewRenderer
from gui.session.session import Session
from gui.widgets.factories import (
    STRETCH,
    create_button,
    create_column,
    create_label,
    create_row,
    create_separator,
)
from gui.widgets.labeled_slider import LabeledSlider
from gui.widgets.session_widget import SessionWidget
from gui.widgets.tool_controls import ToolControls, ToolSettings
from gui.widgets.zoom_view import ZoomView

_SLIDER_STEP = 0.05
_HINT_LINE_COUNT = 2
_TOOL_COLUMN_COUNT = 2


class RetouchPanel(SessionWidget):
    def __init__(self, session: Session, previews: PreviewRenderer, view: ZoomView) -> None:
        super().__init__(session)
        self._previews = previews
        self.retoucher = ResultRetoucher(session, previews, view)
        self.tools = ToolControls(view, self, self._create_tool_settings())
        self.tools.tool_changed.connect(self._apply_tool)
        self.tools.brush.point_added.connect(self._extend_stroke)
        self.tools.brush.stroke_finished.connect(self.retoucher.finish_stroke)
        self.tools.brush.stroke_canceled.connect(self.retoucher.cancel_edit)
        self.tools.show_checkbox.toggled.connect(self.retoucher.set_strokes_visible)
        self.hint_label = create_label(role="hint", wrap=True)
        self.hint_label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.hint_label.ensurePolished()
        self.hint_label.setMinimumHeight(_HINT_LINE_COUNT * self.hint_label.fontMetrics().height())
        self.strength_slider = LabeledSlider(
            self.tr("Strength"),
            (self.tr("Gentle"), self.tr("Full")),
            (_SLIDER_STEP, 1),
            _SLIDER_STEP,
            self.tools.set_strength,
        )
        self.strength_slider.set_value_silently(1)
        self.clear_button = create_button(
            self.tr("Clear strokes"), self._clear_strokes, role="link"
        )
        self.reset_button = create_button(self.tr("Reset"), self._reset_features, role="link")
        self.feature_sliders = {name: self._create_feature_slider(name) for name in FEATURE_LABELS}
        self.setLayout(
            create_column(
                self._create_tool_grid(),
                self.hint_label,
                create_row(self.tools.size_slider, self.strength_slider, spacing=16),
                create_row(self.tools.show_checkbox, STRETCH, self.clear_button),
                create_separator(),
                create_row(
                    create_label(self.tr("Features"), "heading"), STRETCH, self.reset_button
                ),
                *self.feature_sliders.values(),
                STRETCH,
                spacing=6,
            )
        )
        previews.changed.connect(self.update_if_visible)

    @override
    def update_widgets(self) -> None:
        has_result = self._previews.result is not None
        if not has_result:
            self.tools.select_tool(None)
        self.setEnabled(has_result)
        retouching = self.retoucher.retouching
        for name, slider in self.feature_sliders.items():
            if not slider.slider.isSliderDown():
                slider.set_value_silently(getattr(retouching.features, name))
        self.clear_button.setEnabled(bool(retouching.strokes))
        self.reset_button.setEnabled(retouching.features != FeatureShapes())
        self.tools.brush.radius_range = self.retoucher.get_scene_radius_range()
        self.strength_slider.setEnabled(self.tools.tool is not None)
        self.hint_label.setText(self._get_hint())

    @override
    def hideEvent(self, event: QHideEvent) -> None:
        self.tools.select_tool(None)
        self.tools.show_checkbox.setChecked(False)

    def _get_hint(self) -> str:
        tool, settings, result = self.tools.tool, self.tools.settings, self._previews.result
        if not (tool and settings and result):
            return self.tr("Choose a brush and drag on the result. Strokes apply at every age.")
        is_ready = result.layers.has_brush_images({tool})
        return settings.hint if is_ready else self.tr("Getting the brush ready…")

    def _create_tool_settings(self) -> dict[Tool, ToolSettings]:
        labels = {tool: self.tr(label) for tool, label in RESULT_TOOL_LABELS.items()}
        liquify_hint = self.tr("Drag to push the picture. Hold Space to move the view.")
        keep_hint = self.tr(
            "Paint to bring back a part of the photo, such as a mole, a scar or a hat."
        )
        weaken_hint = self.tr("Paint to soften the wrinkles and shading that the ageing added.")
        erase_hint = self.tr("Paint to take back the other brushes' work.")
        return {
            "liquify": ToolSettings(
                labels["liquify"], "gesture-swipe", liquify_hint, 80, 0.5, 0.08
            ),
            "keep": ToolSettings(labels["keep"], "brush-outline", keep_hint, 20),
            "weaken": ToolSettings(labels["weaken"], "water-minus-outline", weaken_hint, 50, 0.5),
            "erase": ToolSettings(labels["erase"], "eraser", erase_hint, 50),
        }

    def _create_tool_grid(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setSpacing(2)
        for index, button in enumerate(self.tools.buttons.values()):
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            grid.addWidget(button, *divmod(index, _TOOL_COLUMN_COUNT))
        return grid

    def _create_feature_slider(self, name: str) -> LabeledSlider:
        labels = FEATURE_LABELS[name]
        slider = LabeledSlider(
            self.tr(labels.title),
            (self.tr(labels.minimum), self.tr(labels.maximum)),
            FEATURE_RANGE,
            _SLIDER_STEP,
            partial(self._change_feature, name),
            format_value=partial(describe_feature, name),
        )
        slider.slider.sliderPressed.connect(self.session.history.end_merging)
        slider.slider.sliderReleased.connect(
            lambda: self.retoucher.set_feature(name, slider.get_value())
        )
        return slider

    def _change_feature(self, name: str, value: float) -> None:
        if self.feature_sliders[name].slider.isSliderDown():
            self.retoucher.preview_feature(name, value)
        else:
            self.retoucher.set_feature(name, value)

    def _apply_tool(self) -> None:
        self._previews.set_active_tool(self.tools.tool)
        if settings := self.tools.settings:
            self.strength_slider.set_value_silently(settings.strength)
        self.update_if_visible()

    def _extend_stroke(self, point: QPointF, radius: float) -> None:
        if self.tools.tool and (settings := self.tools.settings):
            self.retoucher.extend_stroke(self.tools.tool, settings.strength, point, radius)

    def _clear_strokes(self) -> None:
        retouching = replace(self.retoucher.retouching, strokes=())
        self.session.update_photo(self.tr("Cleared the result's strokes"), retouching=retouching)

    def _reset_features(self) -> None:
        retouching = replace(self.retoucher.retouching, features=FeatureShapes())
        self.session.update_photo(self.tr("Reset the features"), retouching=retouching)
