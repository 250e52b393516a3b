"""Style controls for sex translation: seeded styles, a reference photo, and a blend of two."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtWidgets import QRadioButton

from engine.ages import Sex
from engine.cases.descriptions import STYLE_NAMES
from engine.images.decoding import read_photo
from engine.render_parameters import (
    PRESENTATION_STRENGTH_RANGE,
    Presentation,
    RenderParameters,
    Style,
)
from gui.session.session import Session
from gui.widgets.factories import (
    create_button,
    create_column,
    create_combo,
    create_row,
    set_combo_items,
)
from gui.widgets.labeled_slider import LabeledSlider
from gui.widgets.prompts import prompt_open_photo
from gui.widgets.session_widget import SessionWidget
from gui.widgets.tile_grid import TileGrid, TileGroup, TileSpec
from gui.workers.context import WorkerContext
from gui.workers.task import Task, create_single_step

_SLIDER_STEP = 0.05


class StylePanel(SessionWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tile_grid = TileGrid(session, self._build_tile_groups)
        self.first_style_radio = QRadioButton(self.tr("Style A"))
        self.second_style_radio = QRadioButton(self.tr("Style B"))
        self.first_style_radio.setChecked(True)
        self.first_style_radio.toggled.connect(self.tile_grid.update_if_visible)
        for radio in (self.first_style_radio, self.second_style_radio):
            radio.setToolTip(self.tr("The style that a click on a tile, or a photo, sets"))
        self.blend_slider = LabeledSlider(
            self.tr("Blend"),
            (self.tr("Style A"), self.tr("Style B")),
            (0, 1),
            _SLIDER_STEP,
            lambda value: session.set_controls(blend_fraction=value),
        )
        self.strength_slider = LabeledSlider(
            self.tr("Strength"),
            (self.tr("None"), self.tr("Strong")),
            PRESENTATION_STRENGTH_RANGE,
            _SLIDER_STEP,
            lambda value: session.set_controls(presentation_strength=value),
        )
        self.model_combo = create_combo({}, self.tr("Presentation model"))
        self.model_combo.activated.connect(
            lambda: session.set_controls(translator_model=self.model_combo.currentData())
        )
        dialog_title = self.tr("Reference photo")
        self.reference_button = create_button(
            f"{dialog_title}…",
            lambda: prompt_open_photo(self, dialog_title, self._load_reference_style),
        )
        controls = create_column(
            create_row(self.first_style_radio, self.second_style_radio),
            self.blend_slider,
            self.strength_slider,
            self.reference_button,
            self.model_combo,
            margin=4,
            spacing=4,
        )
        self.setLayout(create_column(self.tile_grid, controls, grow=self.tile_grid, spacing=0))

    @override
    def update_widgets(self) -> None:
        controls = self.session.controls
        self.blend_slider.set_value_silently(controls.blend_fraction)
        self.strength_slider.set_value_silently(controls.presentation_strength)
        model_titles = self.session.model_catalog.get_titles(translate_sex=True)
        set_combo_items(self.model_combo, model_titles, controls.translator_model)
        self.model_combo.setVisible(len(model_titles) > 1)
        self.reference_button.setEnabled(self.session.case.person.sex is not None)

    def _load_reference_style(self, path: Path) -> None:
        target_sex: Sex = "female" if self.session.case.person.sex == "male" else "male"
        model_name = self.session.controls.translator_model

        def extract_style(context: WorkerContext) -> Style:
            reference = context.detector.detect_reference_face(read_photo(path), path.name)
            return context.pipeline.extract_style(reference, target_sex, model_name)

        self.session.submit_for_case(
            Task(
                create_single_step(extract_style),
                self._set_style,
                title=self.tr("Reading the style"),
            )
        )

    def _build_tile_groups(self, _base_parameters: RenderParameters) -> list[TileGroup]:
        controls = self.session.controls
        current = self.session.state.resolved.parameters
        is_first_active = self.first_style_radio.isChecked()
        active_style = controls.first_style if is_first_active else controls.second_style
        specs = []
        for style, caption in STYLE_NAMES.items():
            presentation = Presentation(
                style, controls.presentation_strength, controls.translator_model
            )
            parameters = replace(current, presentation=presentation) if current else None
            on_click = partial(self._set_style, style)
            specs.append(TileSpec(parameters, self.tr(caption), on_click, style == active_style))
        return [("", specs)]

    def _set_style(self, style: Style) -> None:
        """Assign `style` to the checked slot, and move the blend fully to that slot."""
        if self.first_style_radio.isChecked():
            self.session.set_controls(first_style=style, blend_fraction=0.0)
        else:
            self.session.set_controls(second_style=style, blend_fraction=1.0)
