import dataclasses

import pytest

from engine.errors import UserError
from engine.pipeline.validation import require_aging_generator
from engine.render_parameters import Presentation


def test_sex_translator_is_rejected_as_aging_model(render_age):
    with pytest.raises(UserError, match=r"munit\.safetensors .* cannot change age"):
        render_age(60, model="munit")


def test_aging_model_is_rejected_as_sex_translator(render_age):
    with pytest.raises(UserError, match=r"aem\.safetensors .* cannot change presentation"):
        render_age(60, presentation=Presentation(model="aem"))


@pytest.mark.parametrize("age", [19, 60.5])
def test_age_outside_model_range_is_rejected(pipeline, age):
    model = pipeline.get_model("cain")
    header = model.header.model_copy(update={"age_range": (20, 60)})
    model = dataclasses.replace(model, header=header)
    assert require_aging_generator(model, [20, 60]) is model.generator
    with pytest.raises(UserError, match=f"supports ages 20 to 60, not {age}"):
        require_aging_generator(model, [40, age])
