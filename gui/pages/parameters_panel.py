"""The side panel for the model, body weight, aging strength, attributes, framing and sex."""

from dataclasses import replace
from functools import partial
from typing import Any, override

from PySide6.QtWidgets import QCheckBox

from engine.attribute_text import describe_attribute
from engine.attributes import AttributeValues, apply_default_targets
from engine.cases.controls import DEFAULT_CONTROLS
from engine.render_parameters import AGING_STRENGTH_RANGE, BODY_WEIGHT_RANGE
from gui.controllers.pins import PinController
from gui.session.previews import PreviewRenderer
from gui.session.session import Session
from gui.widgets.attribute_fields import AutomaticCheckBox, AutomaticSlider
from gui.widgets.combos import create_framing_combo
from gui.widgets.factories import (
    STRETCH,
    create_button,
    create_column,
    create_combo,
    create_form,
    create_label,
    create_row,
    set_combo_items,
)
from gui.widgets.labeled_slider import LabeledSlider, format_signed
from gui.widgets.session_widget import SessionWidget

_BODY_WEIGHT_STEP = 0.1
_AGING_STRENGTH_STEP = 0.05


class ParametersPanel(SessionWidget):
    def __init__(
        self, session: Session, previews: PreviewRenderer, pin_controller: PinController
    ) -> None:
        super().__init__(session)
        self._previews = previews
        previews.changed.connect(self.update_if_visible)
        self.model_combo = create_combo({})
        self.model_combo.activated.connect(
            lambda: session.set_controls(model=self.model_combo.currentData())
        )
        self.framing_combo = create_framing_combo()
        self.framing_combo.activated.connect(
            lambda: session.set_controls(framing=self.framing_combo.currentData())
        )
        self._create_sliders()
        self._create_attribute_fields()
        self.translate_sex_checkbox = QCheckBox(self.tr("May live as another gender"))
        self.translate_sex_checkbox.setToolTip(
            self.tr("Publishing such a look can out them, so it is marked internal")
        )
        self.translate_sex_checkbox.clicked.connect(
            lambda is_checked: session.set_controls(translate_sex=is_checked)
        )
        self.reset_button = create_button(self.tr("Reset"), self._reset_sliders, role="link")
        self.suggest_button = create_button(
            self.tr("Suggest looks"),
            pin_controller.pin_suggestions,
            self.tr("Pin this look, and two that differ in what is least known"),
            role="link",
        )
        self._create_layout()

    @override
    def update_widgets(self) -> None:
        controls = self.session.controls
        model_titles = self.session.model_catalog.get_titles(translate_sex=False)
        set_combo_items(self.model_combo, model_titles, controls.model)
        self._update_framing_combo()
        self.body_weight_slider.set_value_silently(controls.body_weight)
        self.aging_strength_slider.set_value_silently(controls.aging_strength)
        self.translate_sex_checkbox.setChecked(controls.translate_sex)
        self.suggest_button.setEnabled(self.session.has_result)
        attributes, automatic = controls.attributes, self._get_automatic_values()
        self.gray_field.show_value(attributes.gray, automatic.gray)
        self.hairline_field.show_value(attributes.hairline, automatic.hairline)
        self.beard_field.show_value(attributes.beard, automatic.beard)
        self.glasses_field.show_value(attributes.glasses, bool(automatic.glasses))

    def _create_sliders(self) -> None:
        self.body_weight_slider = LabeledSlider(
            self.tr("&Weight"),
            (self.tr("Lighter"), self.tr("Heavier")),
            BODY_WEIGHT_RANGE,
            _BODY_WEIGHT_STEP,
            lambda value: self.session.set_controls(body_weight=value),
            format_signed,
        )
        self.aging_strength_slider = LabeledSlider(
            self.tr("A&geing"),
            (self.tr("Milder"), self.tr("Harder")),
            AGING_STRENGTH_RANGE,
            _AGING_STRENGTH_STEP,
            lambda value: self.session.set_controls(aging_strength=value),
            "{:g}×".format,
            DEFAULT_CONTROLS.aging_strength,
        )

    def _create_attribute_fields(self) -> None:
        def create_slider(
            field: str, name: str, minimum_label: str, maximum_label: str
        ) -> AutomaticSlider:
            return AutomaticSlider(
                name,
                (minimum_label, maximum_label),
                partial(self._set_attribute, field),
                lambda value: f"{describe_attribute(field, value).capitalize()}, {value:.0%}",
            )

        self.gray_field = create_slider(
            "gray", self.tr("Gre&y hair"), self.tr("No grey"), self.tr("All grey")
        )
        self.hairline_field = create_slider(
            "hairline", self.tr("Hairli&ne"), self.tr("Full hair"), self.tr("Bald on top")
        )
        self.beard_field = create_slider(
            "beard", self.tr("Bear&d"), self.tr("Clean-shaven"), self.tr("Full beard")
        )
        self.glasses_field = AutomaticCheckBox(
            self.tr("G&lasses"), partial(self._set_attribute, "glasses")
        )

    def _create_layout(self) -> None:
        heading = create_label(self.tr("Look"), "heading")
        form = create_form(
            {self.tr("&Model"): self.model_combo, self.tr("F&raming"): self.framing_combo}
        )
        layout = create_column(
            create_row(heading, STRETCH, self.suggest_button, self.reset_button, spacing=4),
            form,
            self.body_weight_slider,
            self.aging_strength_slider,
            self.gray_field,
            self.hairline_field,
            self.beard_field,
            self.glasses_field,
            self.translate_sex_checkbox,
            spacing=6,
        )
        self.setLayout(layout)

    def _update_framing_combo(self) -> None:
        controls = self.session.controls
        has_template = controls.template is not None
        framing = "portrait" if has_template else controls.framing
        self.framing_combo.setCurrentIndex(self.framing_combo.findData(framing))
        self.framing_combo.setEnabled(not has_template)
        self.framing_combo.setToolTip(
            self.tr("The template under Hair and clothes sets the framing")
            if has_template
            else self.tr("The whole photo also shows everyone else who is in it")
        )

    def _get_automatic_values(self) -> AttributeValues:
        """Return the attributes of the displayed preview, or zeros if there is none."""
        preview = self._previews.result
        if preview is None:
            return AttributeValues(0, 0, 0, 0)
        change = preview.attribute_change
        # A model that is not layered grays hair itself, which the default target approximates.
        default = apply_default_targets(change, preview.parameters.presented_sex).target
        return replace(change.target, gray=default.gray)

    def _set_attribute(self, field: str, value: Any) -> None:
        state = self.session.state
        attributes = replace(state.controls.attributes, **{field: value})
        state = replace(state, controls=replace(state.controls, attributes=attributes))
        # Only a slider's consecutive values merge into one undo step.
        self.session.apply_state(state, merge_key=field if isinstance(value, float) else None)

    def _reset_sliders(self) -> None:
        self.session.set_controls(
            body_weight=DEFAULT_CONTROLS.body_weight,
            aging_strength=DEFAULT_CONTROLS.aging_strength,
            attributes=DEFAULT_CONTROLS.attributes,
        )
