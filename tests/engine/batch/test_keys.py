from dataclasses import fields, replace

import pytest

from engine.attributes import AttributeControls
from engine.batch.keys import RenderInputs, compute_format_1_render_key, compute_render_key
from engine.portrait_options import TemplateOptions
from engine.render_parameters import Presentation, RenderParameters
from engine.studio.parameters import Studio
from engine.templates.parameters import Template

PARAMETERS = RenderParameters(40.0, 70.0, "female", presentation=Presentation())
INPUTS = RenderInputs("0" * 64, 1, None, PARAMETERS, "portrait", False)
MODEL_DIGESTS = ["1" * 64, "2" * 64]
OTHER_VALUES = {
    "photo_digest": "f" * 64,
    "page": 2,
    "face": 1,
    "parameters": replace(PARAMETERS, to_age=30.0),
    "framing": "photo",
    "is_public": True,
    "from_age": 41.0,
    "to_age": 71.0,
    "sex": "male",
    "body_weight": 0.5,
    "aging_strength": 0.5,
    "presentation": None,
    "style": (1.0,) * 8,
    "strength": 0.5,
    "is_to_age_approximate": True,
    "attributes": AttributeControls(gray=0.5),
    "gray": 0.0,
    "hairline": 0.0,
    "beard": 0.0,
    "glasses": False,
    "template_digest": "e" * 64,
    "template_options": TemplateOptions(face_number=3),
    "languages": ("en", "es"),
    "face_number": 2,
    "is_mirrored": True,
    "keeps_hair_color": False,
    "studio": Studio("closed", "white"),
    "mouth": "closed",
    "backdrop": "grey",
}
# Models and templates are identified by their digests, and a job list cannot set the others.
UNHASHED_FIELDS = ("model", "template", "resemblance", "retouching")


def iter_single_field_changes(value):
    """A new field raises KeyError here. Add it to `OTHER_VALUES` and to both render keys."""
    for field in fields(value):
        if field.name not in UNHASHED_FIELDS:
            yield replace(value, **{field.name: OTHER_VALUES[field.name]})


@pytest.mark.parametrize("compute_key", [compute_render_key, compute_format_1_render_key])
def test_render_key_depends_on_every_input(compute_key):
    presentations = iter_single_field_changes(PARAMETERS.presentation)
    parameter_variants = [replace(PARAMETERS, presentation=value) for value in presentations]
    parameter_variants += iter_single_field_changes(PARAMETERS)
    controls = iter_single_field_changes(PARAMETERS.attributes)
    parameter_variants += [replace(PARAMETERS, attributes=value) for value in controls]
    studios = iter_single_field_changes(PARAMETERS.studio)
    parameter_variants += [replace(PARAMETERS, studio=value) for value in studios]
    inputs = replace(INPUTS, template_digest="d" * 64, template_options=TemplateOptions())
    variants = [INPUTS, inputs, *iter_single_field_changes(inputs)]
    variants += [replace(inputs, parameters=value) for value in parameter_variants]
    template_options = iter_single_field_changes(inputs.template_options)
    variants += [replace(inputs, template_options=value) for value in template_options]
    keys = [compute_key(variant, MODEL_DIGESTS) for variant in variants]
    keys.append(compute_key(INPUTS, MODEL_DIGESTS[::-1]))
    assert len(set(keys)) == len(keys)


def test_template_options_cover_every_template_parameter():
    option_names = {field.name for field in fields(TemplateOptions)}
    assert {field.name for field in fields(Template)} - option_names == {"reference"}


def test_render_keys_equal_values_in_saved_journals():
    assert compute_render_key(INPUTS, MODEL_DIGESTS) == (
        "437ee3ec06d3d6b2ec7c55fc350d825aca9c7c3c9a45f0a1b113cbbf4d0291e3"
    )
    assert compute_format_1_render_key(INPUTS, MODEL_DIGESTS) == (
        "9631b5cfbbe468192c0df994e28618cd93da88780a49200e44f07649055d9e69"
    )
