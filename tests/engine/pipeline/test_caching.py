import dataclasses
import gc
import weakref
from unittest.mock import Mock

import pytest

from engine.devices import get_cpu_device
from engine.pipeline import AgingPipeline
from engine.render_parameters import Presentation, create_seeded_style


@pytest.fixture
def pipeline():
    """A pipeline with empty caches."""
    return AgingPipeline(get_cpu_device())


@pytest.fixture
def disabled_garbage_collector():
    gc.disable()
    yield
    gc.enable()


def spy_on_method(pipeline, model_name, method_name):
    generator = pipeline.get_model(model_name).generator
    spy = Mock(wraps=getattr(generator, method_name))
    setattr(generator, method_name, spy)
    return spy


def test_subject_is_encoded_once_and_each_age_is_decoded_once(render_age, pipeline):
    encode_spy = spy_on_method(pipeline, "cain", "encode_extended_frames")
    decode_spy = spy_on_method(pipeline, "cain", "decode")
    render_age(60)
    render_age(70)
    render_age(70, body_weight=0.5, aging_strength=1.2)
    assert encode_spy.call_count == 1
    assert decode_spy.call_count == 2


def test_content_code_is_extracted_once_for_all_styles_and_ages(render_age, pipeline):
    content_spy = spy_on_method(pipeline, "munit", "extract_content")
    render_age(60, presentation=Presentation(create_seeded_style(1)))
    render_age(70, presentation=Presentation(create_seeded_style(2)))
    assert content_spy.call_count == 1


@pytest.mark.usefixtures("disabled_garbage_collector")
def test_new_subject_releases_previous_subject(render_age, subject):
    previous_subject = dataclasses.replace(subject)
    reference = weakref.ref(previous_subject)
    render_age(60, subject=previous_subject, presentation=Presentation())
    del previous_subject
    render_age(60)
    assert reference() is None


@pytest.mark.usefixtures("disabled_garbage_collector")
def test_set_device_releases_loaded_models(render_age, pipeline):
    render_age(60)
    reference = weakref.ref(pipeline.get_model("cain"))
    pipeline.set_device(get_cpu_device())
    assert reference() is None
