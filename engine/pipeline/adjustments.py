"""The render parameters that modify an aging edit: strength, weight, presentation, attributes."""

from dataclasses import replace

import numpy as np

from engine.attributes import (
    AttributeChange,
    AttributeValues,
    apply_controls,
    apply_default_targets,
    apply_style,
    create_null_change,
)
from engine.grooming import StyleComponents
from engine.pipeline.subject_cache import SubjectCache
from engine.render_parameters import DEFAULT_PRESENTATION_STRENGTH, RenderParameters
from engine.rendering.body_weight import compute_body_weight_flow
from engine.rendering.edit import Edit
from engine.rendering.overlay import Overlay
from engine.templates.parameters import Template

# Ages, and the presentation's scale at each. Children's faces differ little by sex.
_PRESENTATION_SCALE_CURVE = ((8, 18), (0.3, 1))


def apply_adjustments(
    edit: Edit, cache: SubjectCache, parameters: RenderParameters, age: float
) -> Edit:
    """Return the single-sample `edit` for the target `age`, adjusted by `parameters`."""
    if parameters.aging_strength != 1:
        edit = replace(edit.scale(parameters.aging_strength), flow=edit.flow)
    if parameters.body_weight:
        body_weight_flow = compute_body_weight_flow(cache.subject.face, edit.flow.device)
        edit = replace(edit, flow=edit.flow + parameters.body_weight * body_weight_flow)
    if presentation := parameters.presentation:
        presentation_edit = cache.compute_presentation_edit(presentation, parameters.sex, age)
        age_scale = float(np.interp(age, *_PRESENTATION_SCALE_CURVE))
        edit += presentation_edit.scale(presentation.strength * age_scale)
    return edit


def resolve_attribute_change(
    cache: SubjectCache, parameters: RenderParameters, age: float
) -> AttributeChange:
    estimates = cache.attribute_editor.head.attributes
    change = create_null_change(estimates, parameters.from_age, age, parameters.sex)
    if cache.is_model_layered(parameters.model):
        change = apply_default_targets(change, parameters.presented_sex)
    if parameters.template:
        change = account_for_template_hair(change, estimates, parameters.template)
    presentation = parameters.presentation
    if presentation and cache.is_model_layered(presentation.model):
        style = StyleComponents(*presentation.style)
        strength = presentation.strength / DEFAULT_PRESENTATION_STRENGTH
        change = apply_style(change, style, parameters.presented_sex, strength)
    return apply_controls(change, parameters.attributes)


def account_for_template_hair(
    change: AttributeChange, estimates: AttributeValues, template: Template
) -> AttributeChange:
    """Return `change` from the template's hair, which may be gray or thin around a child's face."""
    source, target = change.source, change.target
    gray = source.gray if template.keeps_hair_color else estimates.gray
    if gray > source.gray:
        source, target = replace(source, gray=gray), replace(target, gray=max(gray, target.gray))
    if (hairline := estimates.hairline) > source.hairline:
        source = replace(source, hairline=hairline)
        target = replace(target, hairline=max(hairline, target.hairline))
    return replace(change, source=source, target=target)


def apply_attributes(
    edit: Edit, cache: SubjectCache, parameters: RenderParameters, age: float, overlay_scale: int
) -> tuple[Edit, list[Overlay]]:
    """Return `edit` as the attribute layers modify it, and their overlays."""
    has_layered_model = any(map(cache.is_model_layered, parameters.model_names))
    if not (has_layered_model or parameters.attributes.get_explicit_values()):
        return edit, []
    editor = cache.attribute_editor
    change = resolve_attribute_change(cache, parameters, age)
    skin_overlays = []
    if cache.is_model_layered(parameters.model):
        edit = editor.restrict_to_skin(edit)
        skin_overlays = editor.create_skin_detail(edit, change, overlay_scale)
    if parameters.attributes.gray is not None:
        edit = replace(edit, hair_tones=None)
    edit, attribute_overlays = editor.apply_change(edit, change, overlay_scale)
    return edit, skin_overlays + attribute_overlays
