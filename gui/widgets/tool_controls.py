"""The tool buttons and brush settings that both retouching panels have. Each lays them out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QToolButton, QWidget

from gui.widgets.brush import Brush
from gui.widgets.factories import create_tool_button
from gui.widgets.labeled_slider import LabeledSlider
from gui.widgets.zoom_view import ZoomView

_DIAMETER_RANGE_PX = (4, 200)


@dataclass(frozen=True)
class ToolSettings:
    label: str
    icon: str
    hint: str
    diameter_px: float | None
    """None for a tool that is not a brush."""
    strength: float = 1.0
    spacing: float = 0.3
    """As in `Brush`."""


class ToolControls[Name: str](QObject):
    """At most one tool is selected. Each remembers its own size and strength."""

    tool_changed = Signal()

    def __init__(
        self, view: ZoomView, panel: QWidget, settings: Mapping[Name, ToolSettings]
    ) -> None:
        super().__init__(panel)
        self._view = view
        self._settings = dict(settings)
        self.tool: Name | None = None
        self.brush = Brush(view, panel)
        self.brush.dismissed.connect(lambda: self.select_tool(None))
        self.brush.resize_requested.connect(self._scale_diameter)
        self.buttons = {name: self._create_button(name) for name in settings}
        self.size_slider = LabeledSlider(
            self.tr("Brush size"),
            (self.tr("Fine"), self.tr("Broad")),
            _DIAMETER_RANGE_PX,
            1,
            self._set_diameter,
            format_value=lambda value: self.tr("{:g} px").format(value),
        )
        self.size_slider.setToolTip(self.tr("Or press [ and ]. Zoom in for a finer brush."))
        self.show_checkbox = QCheckBox(self.tr("Show strokes"))
        self.size_slider.set_value_silently(self.brush.diameter_px)
        self.size_slider.setEnabled(False)

    @property
    def settings(self) -> ToolSettings | None:
        """Those of the selected tool."""
        return self._settings[self.tool] if self.tool else None

    def select_tool(self, tool: Name | None) -> None:
        if tool == self.tool:
            return
        self.brush.set_active(False)
        self.tool = tool
        for name, button in self.buttons.items():
            button.setChecked(name == tool)
        settings = self.settings
        self.size_slider.setEnabled(bool(settings and settings.diameter_px))
        if settings and settings.diameter_px:
            self.brush.set_active(True)
            self.brush.spacing = settings.spacing
            self.brush.diameter_px = settings.diameter_px
            self.size_slider.set_value_silently(settings.diameter_px)
        self.tool_changed.emit()
        if tool:
            self._view.setFocus()

    def set_strength(self, strength: float) -> None:
        if self.tool:
            self._settings[self.tool] = replace(self._settings[self.tool], strength=strength)

    def _create_button(self, name: Name) -> QToolButton:
        settings = self._settings[name]
        on_click = partial(self._toggle_tool, name)
        button = create_tool_button(settings.label, settings.icon, on_click, settings.hint)
        button.setCheckable(True)
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        return button

    def _toggle_tool(self, name: Name) -> None:
        self.select_tool(None if name == self.tool else name)

    def _scale_diameter(self, factor: float) -> None:
        self.size_slider.set_value(self.brush.diameter_px * factor)

    def _set_diameter(self, diameter_px: float) -> None:
        if self.tool:
            self._settings[self.tool] = replace(self._settings[self.tool], diameter_px=diameter_px)
            self.brush.diameter_px = diameter_px
            self.brush.update_cursor()
